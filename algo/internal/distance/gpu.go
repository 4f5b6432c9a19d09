package distance

import (
	"math"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// items is the size of a group.
	items = 256
	// lanes is the size of a team, whose items share the columns of some vectors. Each
	// takes four at a time. Both kernels add in the same order, so they give the same bits.
	lanes = 8
	// Block is the number of vectors that a group scores for a lone query.
	Block = items / lanes
	// A squad is the teams that the hardware runs as one. They have the same queries.
	squadItems = 32
	squadTeams = squadItems / lanes
	// In a batch, a team scores this many vectors for this many queries.
	teamVectors = 4
	teamQueries = 4
	// depth is the number of loads from its vector that an item makes at a time for a lone query.
	depth = 4
)

// quads returns the whole quads of a row that starts at one, in a way that
// shows the compiler that they are aligned if the buffer is.
func quads[T float](all []T, start, count int) []T { return all[start&^3:][:4*count] }

// scoreOne sets dst to the score of each vector for one query. Unless bests is empty, each group notes its best there.
// Groups take blocks from the last to the first if backwards.
//
//hoist:kernel separate group=256 types=float32,float64
func scoreOne[T float](g kernels.Group, dst []T, query, vectors kernels.ReadOnly[T], p shape, metric Metric, bests []T, backwards bool) {
	block := g.ID()
	if backwards {
		block = g.Count() - 1 - block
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
		qs, vs := quads(query, 0, p.Quads), quads(vectors, start, p.Quads)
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
			v[0][0], q[0][0] = vectors[start+i], query[i]
			add(&q, &v, 1)
		}
	}
	subgroup.Reduce(subgroup.OfSize(g, lanes), sums, func(a, b [3]T) [3]T { return [3]T{a[0] + b[0], a[1] + b[1], a[2] + b[2]} })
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
	subgroup.Reduce(subgroup.OfSize(g, Block), best, func(a, b T) T {
		if a != a || metric == L2 && b < a || metric != L2 && b > a {
			return b
		}
		return a
	})
	for it := range g.Items() {
		if vector := block*Block + it.Local(); it.Local() < Block && vector < p.Vectors {
			dst[vector] = scores[it.Local()]
		}
		if it.Local() == 0 && len(bests) > 0 {
			bests[block] = *best.Of(it)
		}
	}
}

// block is an item's sums for a team's queries and vectors, and those of their squares.
type block[T float] struct {
	pairs   [teamQueries][teamVectors]T
	queries [teamQueries]T
	vectors [teamVectors]T
}

// add takes the first n columns of q and v.
func (b *block[T]) add(metric Metric, q *[teamQueries][4]T, v *[teamVectors][4]T, n int) {
	if metric == L2 {
		for i := range teamQueries {
			for j := range teamVectors {
				for col := range n {
					difference := q[i][col] - v[j][col]
					b.pairs[i][j] = fma(difference, difference, b.pairs[i][j])
				}
			}
		}
		return
	}
	for i := range teamQueries {
		for j := range teamVectors {
			for col := range n {
				b.pairs[i][j] = fma(q[i][col], v[j][col], b.pairs[i][j])
			}
		}
	}
	if metric == Cosine {
		for col := range n {
			for i := range teamQueries {
				b.queries[i] = fma(q[i][col], q[i][col], b.queries[i])
			}
			for j := range teamVectors {
				b.vectors[j] = fma(v[j][col], v[j][col], b.vectors[j])
			}
		}
	}
}

func addBlocks[T float](a, b block[T]) block[T] {
	for i := range teamQueries {
		for j := range teamVectors {
			a.pairs[i][j] += b.pairs[i][j]
		}
		a.queries[i] += b.queries[i]
	}
	for j := range teamVectors {
		a.vectors[j] += b.vectors[j]
	}
	return a
}

// scoreBatch gives neighbouring squads the same vectors and other queries, so that
// all but one find the vectors in a cache.
//
//hoist:kernel separate group=256 types=float32,float64
func scoreBatch[T float](g kernels.Group, dst []T, queries, vectors kernels.ReadOnly[T], p shape, metric Metric) {
	sums := kernels.PerItem[block[T]](g)
	corner := func(it kernels.Item) (query, vector int) {
		squad, across := uint32(g.ID()*(items/squadItems)+it.Local()/squadItems), uint32((p.Queries+teamQueries-1)/teamQueries)
		return int(squad%across) * teamQueries, (int(squad/across)*squadTeams + it.Local()/lanes%squadTeams) * teamVectors
	}
	for it := range g.Items() {
		query, vector := corner(it)
		// Repeating the last row spares the loops a test for each.
		queryStart := func(i int) int { return min(query+i, p.Queries-1) * p.QueryStride }
		vectorStart := func(j int) int { return min(vector+j, p.Vectors-1) * p.VectorStride }
		var qs [teamQueries][]T
		var vs [teamVectors][]T
		for i := range qs {
			qs[i] = quads(queries, queryStart(i), p.Quads)
		}
		for j := range vs {
			vs[j] = quads(vectors, vectorStart(j), p.Quads)
		}
		var q [teamQueries][4]T
		var v [teamVectors][4]T
		//hoist:unroll 1
		for col := 4 * (it.Local() % lanes); col <= len(qs[0])-4; col += 4 * lanes {
			for j := range vs {
				v[j] = [4]T(vs[j][col:])
			}
			for i := range qs {
				q[i] = [4]T(qs[i][col:])
			}
			sums.Of(it).add(metric, &q, &v, 4)
		}
		//hoist:unroll 1
		for col := 4*p.Quads + it.Local()%lanes; col < p.Cols; col += lanes {
			for j := range vs {
				v[j][0] = vectors[vectorStart(j)+col]
			}
			for i := range qs {
				q[i][0] = queries[queryStart(i)+col]
			}
			sums.Of(it).add(metric, &q, &v, 1)
		}
	}
	subgroup.Reduce(subgroup.OfSize(g, lanes), sums, addBlocks)
	for it := range g.Items() {
		// Each lane finishes two scores of one query. Constant indices keep the sums in registers.
		own, row, second := sums.Of(it), it.Local()%lanes/2, it.Local()%2
		var pairs [teamVectors]T
		var squares T
		for i := range teamQueries {
			if i == row {
				pairs, squares = own.pairs[i], own.queries[i]
			}
		}
		query, vector := corner(it)
		for j := 0; j < teamVectors; j += 2 {
			sum, vectorSquares := pairs[j], own.vectors[j]
			if second == 1 {
				sum, vectorSquares = pairs[j+1], own.vectors[j+1]
			}
			if col := vector + j + second; query+row < p.Queries && col < p.Vectors {
				dst[(query+row)*p.DstStride+col] = finish(metric, sum, squares, vectorSquares)
			}
		}
	}
}

// finish turns the sum over a pair's columns into its score. Only Cosine uses the sums of their squares.
func finish[T float](metric Metric, sum, querySquares, vectorSquares T) T {
	switch {
	case metric == Dot:
		return sum
	case metric == L2:
		return sqrt(sum)
	case querySquares == 0 || vectorSquares == 0:
		return 0
	}
	return max(-1, min(1, sum/(sqrt(querySquares)*sqrt(vectorSquares))))
}

func sqrt[T float](v T) T {
	if single, ok := any(v).(float32); ok {
		return T(math32.Sqrt(single))
	}
	return T(math.Sqrt(float64(v)))
}

// fma leaves a GPU's compiler no choice of rounding, in which two kernels might differ.
// It asserts types, since a conversion of a float costs an instruction that rounds.
func fma[T float](a, b, c T) T {
	if _, ok := any(a).(float32); ok {
		return any(math32.FMA(any(a).(float32), any(b).(float32), any(c).(float32))).(T)
	}
	return any(math.FMA(any(a).(float64), any(b).(float64), any(c).(float64))).(T)
}
