package distance

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// The lanes' sums become scores by way of strips in the group's memory. A strip has,
// for each lane, a row for each of the tile's queries, with the sums of one block of vectors.

// rowItems is the number of quads in a row of a strip, and of the items that share it.
const rowItems = Block / 4

func stripQuads(height int) int { return lanes * height * rowItems }

// stripQuad returns where a quad is that the items in row y of a lane have for their ith query.
// Each y has the quads in another order, which puts them in different banks.
func stripQuad(height, lane, i, y, quad int) int {
	return (lane*height+i*itemRows+y)*rowItems + (quad^(2*y))&(rowItems-1)
}

// share is an item's part of a tile's scores: four neighbours in each block, for one query.
type share[T float] [tileBlocks][4]T

// shareOf returns the item's row of a strip, that row's query in the tile, and the item's first vector in a block.
// In a tile that is not the tallest, some items have no share, and only repeat another's place.
func (t tile) shareOf(it kernels.Item) (row, query, vector int, ok bool) {
	row = it.Local() / rowItems % t.height
	query = row%itemRows*(t.height/itemRows) + row/itemRows
	return row, query, it.Local() % rowItems * 4, it.Local() < t.height*rowItems
}

// addLanes adds the lanes' sums in the order of subgroup.Reduce.
func (t *tileSums[T]) addLanes(g kernels.Group, totals kernels.ItemVar[share[T]]) {
	//hoist:unroll
	for block := range tileBlocks {
		// An item's sums are not neighbours in the strip. Wide stores would tie
		// them to registers that are slow to read together with the factors'.
		for it := range g.Items() {
			lane, x, y := placeOf(it)
			for i := range t.height / itemRows {
				for j := range 4 {
					t.held[stripQuad(t.height, lane, i, y, j*itemCols/4+x/4)][x%4] = t.pairs.Of(it)[i][4*block+j]
				}
			}
		}
		for it := range g.Items() {
			if row, _, vector, ok := t.shareOf(it); ok {
				var s [lanes][4]T
				for lane := range s {
					s[lane] = t.held[stripQuad(t.height, lane, row/itemRows, row%itemRows, vector/4)]
				}
				for j := range 4 {
					totals.Of(it)[block][j] = ((s[0][j] + s[1][j]) + (s[2][j] + s[3][j])) + ((s[4][j] + s[5][j]) + (s[6][j] + s[7][j]))
				}
			}
		}
	}
}

// finish turns the totals into scores.
func (t *tileSums[T]) finish(g kernels.Group, scores kernels.ItemVar[share[T]], metric Metric) {
	switch metric {
	case L2:
		for it := range g.Items() {
			if _, _, _, ok := t.shareOf(it); ok {
				for i := range 4 * tileBlocks {
					scores.Of(it)[i/4][i%4] = sqrt(scores.Of(it)[i/4][i%4])
				}
			}
		}
	case Cosine:
		t.putLengths(g)
		for it := range g.Items() {
			if _, query, vector, ok := t.shareOf(it); ok {
				queryLength := t.held[tileWidth/4+query/4][query%4]
				for block := range tileBlocks {
					for j, length := range t.held[(block*Block+vector)/4] {
						scores.Of(it)[block][j] = cosine(scores.Of(it)[block][j], queryLength, length)
					}
				}
			}
		}
	}
}

// putLengths leaves the lengths of the vectors, and then of the queries, at the start of the group's memory.
func (t *tileSums[T]) putLengths(g kernels.Group) {
	subgroup.Reduce(subgroup.OfSize(g, lanes), t.squares, addThree[T])
	for it := range g.Items() {
		// Each of the first lanes takes the root for one row.
		lane, place := it.Local()%lanes, it.Local()/lanes
		at, squares := tileWidth+place, t.squares.Of(it)[fetchedVectors]
		for i := range fetchedVectors {
			if lane == i {
				at, squares = vectorAt(i*Block+place), t.squares.Of(it)[i]
			}
		}
		if lane < fetchedRows {
			t.held[at/4][at%4] = sqrt(squares)
		}
	}
}

// store writes the scores to dst and, unless bests is empty, the best of each block there.
func (t *tileSums[T]) store(g kernels.Group, dst, bests []T, scores kernels.ItemVar[share[T]], p shape, metric Metric) {
	// Beyond the end the last vector is repeated, which leaves the best as it is.
	best := kernels.PerItem[[tileBlocks]T](g)
	for it := range g.Items() {
		for block, s := range scores.Of(it) {
			best.Of(it)[block] = nearer(metric, nearer(metric, s[0], s[1]), nearer(metric, s[2], s[3]))
		}
	}
	subgroup.Reduce(subgroup.OfSize(g, rowItems), best, func(a, b [tileBlocks]T) [tileBlocks]T {
		return [tileBlocks]T{nearer(metric, a[0], b[0]), nearer(metric, a[1], b[1])}
	})
	for it := range g.Items() {
		_, query, vector, ok := t.shareOf(it)
		query += t.query
		if !ok || query >= p.Queries {
			continue
		}
		row := dst[query*p.DstStride:][:p.Vectors]
		for block, quad := range scores.Of(it) {
			first := t.vector + block*Block + vector
			storeQuad(row, first, quad)
			if vector == 0 && first < len(row) && len(bests) > 0 {
				bests[query*p.blocks()+first/Block] = best.Of(it)[block]
			}
		}
	}
}

// storeQuad stores as much of a quad as the row has room for.
func storeQuad[T float](row []T, first int, quad [4]T) {
	if first+4 <= len(row) {
		*(*[4]T)(row[first:]) = quad
		return
	}
	for j, v := range quad {
		if first+j < len(row) {
			row[first+j] = v
		}
	}
}
