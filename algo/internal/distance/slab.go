package distance

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels"
)

// A tile's vectors and queries pass through the group's memory in slabs. For each lane, a slab has the next
// four columns that scoreOne's lane would add. It has each column as a line: the vectors, and then the queries.

const (
	slabCols = 4 * lanes
	// An item fetches from so many vectors, and then from one query.
	fetchedVectors = tileWidth / Block
	fetchedRows    = fetchedVectors + 1
)

// lineQuads, laneQuads and slabQuads are sizes in the group's memory. Padding puts the lanes in different banks.
func lineQuads(height int) int { return (tileWidth + height) / 4 }
func laneQuads(height int) int { return 4*lineQuads(height) + 1 }
func slabQuads(height int) int { return lanes * laneQuads(height) }

// lineStart returns where one of a lane's four lines starts. Slabs take turns in two places.
func lineStart(height int, slab uint32, lane, line int) int {
	return int(slab%2)*slabQuads(height) + lane*laneQuads(height) + line*lineQuads(height)
}

// slabsOf returns the number of slabs that hold so many columns.
func slabsOf(cols int) uint32 { return uint32(uint(cols+slabCols-1) / slabCols) }

// vectorAt returns the tile's vector that is at a place in a line. Those of one quad are itemCols apart.
func vectorAt(place int) int { return place/Block*Block + place%4*itemCols + place%Block/4 }

// rowsOf returns the rows from which an item fetches, as cut takes them from where
// they start. Beyond the end of a matrix, its last row stands in.
func rowsOf[T float](it kernels.Item, t tile, queries, vectors []T, p shape, cut func(all []T, start int) []T) (rows [fetchedRows][]T) {
	place := it.Local() / lanes
	for i := range fetchedVectors {
		rows[i] = cut(vectors, min(t.vector+vectorAt(i*Block+place), p.Vectors-1)*p.VectorStride)
	}
	rows[fetchedVectors] = cut(queries, min(t.query+place%t.height, p.Queries-1)*p.QueryStride)
	return rows
}

// part is what an item fetches of a slab, which is one lane's columns of its rows.
type part[T float] [fetchedRows][4]T

// padding is what lies beyond the end of the rows. Its products are -0, since only adding that changes no sum.
func padding[T float]() part[T] {
	minusZero := T(math.Float32frombits(1 << 31))
	return part[T]{fetchedVectors: {minusZero, minusZero, minusZero, minusZero}}
}

// fetchQuads loads a part from rows of whole quads. The lengths are tested, and not checked, which keeps
// the loop free of votes. With a branch for each row, NVIDIA's driver would wait for the loads at once.
func fetchQuads[T float](it kernels.Item, rows *[fetchedRows][]T, slab uint32) part[T] {
	fetched := padding[T]()
	first := int(slab)*slabCols + 4*(it.Local()%lanes)
	if first+4 <= len(rows[0]) && first+4 <= len(rows[1]) && first+4 <= len(rows[2]) {
		for i, row := range rows {
			fetched[i] = [4]T(row[first:])
		}
	}
	return fetched
}

// fetchSingles loads a part from the columns that the lanes take one at a time.
func fetchSingles[T float](it kernels.Item, rows *[fetchedRows][]T, slab uint32) part[T] {
	fetched := padding[T]()
	for line := range 4 {
		col := int(slab)*slabCols + line*lanes + it.Local()%lanes
		for i, row := range rows {
			if col < len(row) {
				fetched[i][line] = row[col]
			}
		}
	}
	return fetched
}

// put stores a part in its slab, and adds its squares to those of its rows.
func (f *part[T]) put(it kernels.Item, held [][4]T, squares *[fetchedRows]T, height int, slab uint32) {
	lane, place := it.Local()%lanes, it.Local()/lanes
	for line := range 4 {
		start := lineStart(height, slab, lane, line)
		for i := range fetchedVectors {
			held[start+i*Block/4+place/4][place%4] = f[i][line]
		}
		if place < height {
			held[start+tileWidth/4+place%height/4][place%4] = f[fetchedVectors][line]
		}
		for i, quad := range f {
			squares[i] = fma(quad[line], quad[line], squares[i])
		}
	}
}
