package distance

import "github.com/hoist-gpu/hoist/kernels"

// For several queries, a group scores a tile of queries by vectors, much as it would multiply matrices.
// The sums must have the bits of scoreOne's. So each of its lanes becomes laneItems items, which make
// that lane's sums for the whole tile, and the lanes' sums are then added in the same order.

const (
	// tileWidth is the number of a tile's vectors.
	tileWidth  = tileBlocks * Block
	tileBlocks = 2
	// The items of a lane stand in rows and columns.
	laneItems = items / lanes
	itemRows  = 4
	itemCols  = laneItems / itemRows
	// An item has sums for itemWidth vectors, and for at most itemHeight queries.
	itemWidth  = tileWidth / itemCols
	itemHeight = tallTile / itemRows
)

// tile is a group's part of the scores: height queries by tileWidth vectors, from the given ones on.
type tile struct{ query, vector, height int }

// tileOf gives neighbouring groups the same vectors, so that all but one find them in a cache.
func tileOf(g kernels.Group, p shape, from, height int) tile {
	id, down := uint32(g.ID()), uint32(uint(p.Queries-from+height-1)/uint(height))
	return tile{query: from + int(id%down)*height, vector: int(id/down) * tileWidth, height: height}
}

// heldQuads returns the size of the group's memory, which holds two slabs, and later a strip.
func heldQuads(height int) int { return max(2*slabQuads(height), stripQuads(height)) }

// placeOf returns the item's lane, and its column and row among the lane's items.
// Each four neighbours form a square, whose quads an NVIDIA GPU reads together.
func placeOf(it kernels.Item) (lane, x, y int) {
	t := it.Local()
	return t / laneItems, t&1 | t>>1&6, t>>1&1 | t>>3&2
}

// sums is an item's sums for its queries and vectors.
type sums[T float] [itemHeight][itemWidth]T

// addLine adds one of the four columns that a slab has for the item's lane.
func (s *sums[T]) addLine(it kernels.Item, held [][4]T, height int, slab uint32, line int, add func(sum, q, v T) T) {
	lane, x, y := placeOf(it)
	start, n := lineStart(height, slab, lane, line), height/itemRows
	v := [2][4]T{held[start+x], held[start+x+itemCols]}
	var q [2][4]T
	first := start + tileWidth/4 + y*n/4
	if n == 2 {
		q[0][0], q[0][1] = held[first][y%2*2], held[first][y%2*2+1]
	}
	for i := range n / 4 {
		q[i] = held[first+i]
	}
	// Going to and fro lets each product share a factor with the one before.
	for j := range itemWidth {
		for i := range n {
			if j%2 == 1 {
				i = n - 1 - i
			}
			s[i][j] = add(s[i][j], q[i/4][i%4], v[j/4][j%4])
		}
	}
}

func addProduct[T float](sum, q, v T) T { return fma(q, v, sum) }

func addSquaredDifference[T float](sum, q, v T) T { return fma(q-v, q-v, sum) }

// tileSums is a tile in the making.
type tileSums[T float] struct {
	tile
	held  [][4]T
	pairs kernels.ItemVar[sums[T]]
	// squares is for the rows that each item fetches.
	squares kernels.ItemVar[[fetchedRows]T]
}

// addQuads adds the columns that can be loaded four at a time. The arithmetic on one slab hides the wait for the next.
func (t *tileSums[T]) addQuads(g kernels.Group, queries, vectors []T, p shape, add func(sum, q, v T) T) {
	rows := kernels.PerItem[[fetchedRows][]T](g)
	for it := range g.Items() {
		*rows.Of(it) = rowsOf(it, t.tile, queries, vectors, p, func(all []T, start int) []T { return quads(all, start, p.Quads) })
		first := fetchQuads(it, rows.Of(it), 0)
		first.put(it, t.held, t.squares.Of(it), t.height, 0)
	}
	slabs := slabsOf(4 * p.Quads)
	for slab := range slabs {
		for it := range g.Items() {
			next := fetchQuads(it, rows.Of(it), slab+1)
			//hoist:unroll
			for line := range 4 {
				t.pairs.Of(it).addLine(it, t.held, t.height, slab, line, add)
			}
			// Without this branch, NVIDIA's driver adds the squares first, and so waits for the loads before the arithmetic.
			if slab+1 < slabs {
				next.put(it, t.held, t.squares.Of(it), t.height, slab+1)
			}
		}
	}
}

// addSingles adds the other columns.
func (t *tileSums[T]) addSingles(g kernels.Group, queries, vectors []T, p shape, metric Metric) {
	cols := p.Cols - 4*p.Quads
	for slab := range slabsOf(cols) {
		for it := range g.Items() {
			rows := rowsOf(it, t.tile, queries, vectors, p, func(all []T, start int) []T { return all[start+4*p.Quads:][:cols] })
			fetched := fetchSingles(it, &rows, slab)
			fetched.put(it, t.held, t.squares.Of(it), t.height, 0)
		}
		for it := range g.Items() {
			//hoist:unroll 1
			for line := range 4 {
				if metric == L2 {
					t.pairs.Of(it).addLine(it, t.held, t.height, 0, line, addSquaredDifference[T])
				} else {
					t.pairs.Of(it).addLine(it, t.held, t.height, 0, line, addProduct[T])
				}
			}
		}
	}
}

// scoreTile sets a tile of dst, among those from the given query on.
// Unless bests is empty, it also notes there the best of each block for each query.
func scoreTile[T float](g kernels.Group, dst, queries, vectors []T, p shape, metric Metric, bests []T, from, height int) {
	t := tileSums[T]{
		tile:    tileOf(g, p, from, height),
		held:    make([][4]T, heldQuads(height)),
		pairs:   kernels.PerItem[sums[T]](g),
		squares: kernels.PerItem[[fetchedRows]T](g),
	}
	if metric == L2 {
		t.addQuads(g, queries, vectors, p, addSquaredDifference[T])
	} else {
		t.addQuads(g, queries, vectors, p, addProduct[T])
	}
	t.addSingles(g, queries, vectors, p, metric)
	scores := kernels.PerItem[share[T]](g)
	t.addLanes(g, scores)
	t.finish(g, scores, metric)
	t.store(g, dst, bests, scores, p, metric)
}

// The limits on registers let a compute unit run four, three and two groups of float32 at once.

//hoist:kernel separate group=256 registers=64
func scoreLowFloat32(g kernels.Group, dst []float32, queries, vectors kernels.ReadOnly[float32], p shape, metric Metric, bests []float32, from int) {
	scoreTile(g, dst, queries, vectors, p, metric, bests, from, lowTile)
}

//hoist:kernel separate group=256 registers=80
func scoreMiddleFloat32(g kernels.Group, dst []float32, queries, vectors kernels.ReadOnly[float32], p shape, metric Metric, bests []float32, from int) {
	scoreTile(g, dst, queries, vectors, p, metric, bests, from, middleTile)
}

//hoist:kernel separate group=256 registers=128
func scoreTallFloat32(g kernels.Group, dst []float32, queries, vectors kernels.ReadOnly[float32], p shape, metric Metric, bests []float32, from int) {
	scoreTile(g, dst, queries, vectors, p, metric, bests, from, tallTile)
}

//hoist:kernel separate group=256 registers=128
func scoreLowFloat64(g kernels.Group, dst []float64, queries, vectors kernels.ReadOnly[float64], p shape, metric Metric, bests []float64, from int) {
	scoreTile(g, dst, queries, vectors, p, metric, bests, from, lowTile)
}
