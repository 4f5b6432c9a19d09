package distance

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// items is the size of a group.
	items = 256
	// lanes is the size of a team, whose items share the columns of some vectors. Each
	// takes four at a time. All kernels add in the same order, so they give the same bits.
	lanes = 8
	// Block is the number of vectors that a group of scoreOne scores.
	Block = items / lanes
	// depth is the number of loads from its vector that an item makes at a time in scoreOne.
	depth = 4
)

// blocks returns the number of blocks of vectors.
func (p shape) blocks() int { return int(uint(p.Vectors+Block-1) / Block) }

// quads returns the whole quads of a row that starts at one, in a way that
// shows the compiler that they are aligned if the buffer is.
func quads[T float](all []T, start, count int) []T { return all[start&^3:][:4*count] }

// scoreOne gives a group one query and a block of vectors, whose scores it sets in dst. Unless bests is empty,
// it notes their best there. Neighbouring groups have the same block, and blocks go from the last to the first if backwards.
//
//hoist:kernel separate group=256 types=float32,float64
func scoreOne[T float](g kernels.Group, dst []T, queries, vectors kernels.ReadOnly[T], p shape, metric Metric, bests []T, backwards bool) {
	query, block := 0, g.ID()
	if backwards {
		block = g.Count() - 1 - block
	}
	if count := uint32(p.Queries); count > 1 {
		query, block = int(uint32(block)%count), int(uint32(block)/count)
	}
	sums := kernels.PerItem[[3]T](g)
	vectorOf := func(it kernels.Item) int { return block*Block + it.Local()/lanes }
	for it := range g.Items() {
		start, lane, own := min(vectorOf(it), p.Vectors-1)*p.VectorStride, it.Local()%lanes, sums.Of(it)
		add := func(q, v *[depth][4]T, n int) {
			if metric == L2 {
				for j := range n {
					difference := q[j/4][j%4] - v[j/4][j%4]
					own[0] = fma(difference, difference, own[0])
				}
				return
			}
			// The squares cost nothing beside the loads, even if Dot has no use for them.
			for j := range n {
				a, b := q[j/4][j%4], v[j/4][j%4]
				*own = [3]T{fma(a, b, own[0]), fma(a, a, own[1]), fma(b, b, own[2])}
			}
		}
		var q, v [depth][4]T
		qs, vs := quads(queries, query*p.QueryStride, p.Quads), quads(vectors, start, p.Quads)
		i := 4 * lane
		//hoist:unroll 1
		for ; i < len(qs)-4*lanes*(depth-1); i += 4 * lanes * depth {
			for d := range depth {
				v[d], q[d] = [4]T(vs[i+4*lanes*d:]), [4]T(qs[i+4*lanes*d:])
			}
			add(&q, &v, 4*depth)
		}
		//hoist:unroll 1
		for ; i < len(qs); i += 4 * lanes {
			v[0], q[0] = [4]T(vs[i:]), [4]T(qs[i:])
			add(&q, &v, 4)
		}
		//hoist:unroll 1
		for i := len(qs) + lane; i < p.Cols; i += lanes {
			v[0][0], q[0][0] = vectors[start+i], queries[query*p.QueryStride+i]
			add(&q, &v, 1)
		}
	}
	subgroup.Reduce(subgroup.OfSize(g, lanes), sums, addThree[T])
	// A team beyond the end has repeated the last vector, which leaves the best as it is.
	var scores [Block]T
	for it := range g.Items() {
		if own := sums.Of(it); it.Local()%lanes == 0 {
			scores[it.Local()/lanes] = finish(metric, own[0], own[1], own[2])
		}
	}
	best := kernels.PerItem[T](g)
	for it := range g.Items() {
		*best.Of(it) = scores[it.Local()%Block]
	}
	subgroup.Reduce(subgroup.OfSize(g, Block), best, func(a, b T) T { return nearer(metric, a, b) })
	for it := range g.Items() {
		if vector := block*Block + it.Local(); it.Local() < Block && vector < p.Vectors {
			dst[query*p.DstStride+vector] = scores[it.Local()]
		}
		if it.Local() == 0 && len(bests) > 0 {
			bests[query*p.blocks()+block] = *best.Of(it)
		}
	}
}
