package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/distance"
	"github.com/hoist-gpu/hoist/algo/internal/topk"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Metric is a way to compare two vectors. The zero value is none, and is refused.
type Metric int

const (
	// Dot is the dot product. Greater is nearer.
	Dot Metric = iota + 1
	// Cosine is the cosine of the angle between the vectors, from -1 to 1, or 0 if either is zero. Greater is nearer.
	Cosine
	// L2 is the Euclidean distance. Less is nearer.
	L2
)

// Distances sets the element of dst in row i and column j to the metric of row i of queries and
// row j of vectors. No matrix may be column-major, and dst must overlap neither of the others.
//
// Sums are computed as T, in an order that is the same on every run, and for any number of
// queries and vectors. L2 adds the squares of the differences, so it is as accurate far from the
// origin as near it, is 0 for equal vectors, and is never NaN for finite ones. Nothing is
// rescaled: where squares overflow, L2 is +Inf and Cosine is meaningless, and a vector whose
// squares all underflow counts as zero. For float32 that is beyond about 1e19 and below 1e-23.
func Distances[T Float](s *queue.Stream, dst, queries, vectors Matrix[T], metric Metric) error {
	c := call.Begin(s, "Distances")
	scores := dst.byRows(c, "dst", call.Writes)
	q, v := checkSearch(c, queries, vectors, metric)
	sameShape(c, "dst", scores, q.Rows, v.Rows, "a row for each query, and a column for each vector")
	distance.Scores(c, scores, q, v, distance.Metric(metric))
	return c.End()
}

// Nearest finds the k nearest vectors for each query, by comparing the query with
// every vector. Each row of queries and of vectors is one vector. scores and
// positions have a row for each query, and k columns, where k is at most
// vectors.Rows. A query's row of scores gets the metrics, as [Distances] gives
// them, and its row of positions gets the row numbers in vectors.
//
// The nearest comes first, and a NaN last. Of equal scores, the one with the lower position comes first.
// Queries are taken in batches, so that temporaries stay within 256 MiB, unless one query needs more.
func Nearest[T Float](s *queue.Stream, scores Matrix[T], positions Matrix[int32], queries, vectors Matrix[T], metric Metric) error {
	c := call.Begin(s, "Nearest")
	best := scores.byRows(c, "scores", call.Writes)
	where := positions.byRows(c, "positions", call.Writes)
	q, v := checkSearch(c, queries, vectors, metric)
	c.Countable("a column of vectors", v.Rows)
	sameShape(c, "scores", best, q.Rows, best.Cols, "a row for each query")
	sameShape(c, "positions", where, best.Rows, best.Cols, "as scores is")
	if best.Cols > v.Rows {
		c.Refuse("scores has %d columns, and there are only %d vectors to choose from", best.Cols, v.Rows)
	}
	if c.OK() && best.Rows > 0 && best.Cols > 0 {
		nearestInBatches(c, best, where, q, v, metric)
	}
	return c.End()
}

// The two packages agree on the size of a block, or else this does not compile.
var _ [distance.Block]struct{} = [topk.Block]struct{}{}

func nearestInBatches[T Float](c *call.Call, best call.Matrix[T], where call.Matrix[int32], q, v call.Matrix[T], metric Metric) {
	const budget = 256 << 20
	batch := min(q.Rows, max(1, budget/(call.Size[T]()+topk.BytesPerElement[T](best.Cols))/v.Rows))
	all := call.Matrix[T]{Data: call.Temp[T](c, batch*v.Rows), Rows: batch, Cols: v.Rows, Stride: v.Rows}
	// The best scores of the blocks take the place of a selector, and less than the byte an element that it may.
	var bests memory.Buffer[T]
	var selector *topk.Selector[T]
	if topk.SuitsBlocks(c, v.Rows, best.Cols) {
		bests = call.Temp[T](c, batch*call.Ceil(v.Rows, topk.Block))
	} else {
		selector = topk.New[T](c, batch, v.Rows, best.Cols, metric == L2)
	}
	for first := 0; first < q.Rows && c.OK(); first += all.Rows {
		all.Rows = min(batch, q.Rows-first)
		queries, scores, positions := someRows(c, q, first, all.Rows), someRows(c, best, first, all.Rows), someRows(c, where, first, all.Rows)
		if selector == nil {
			distance.ScoresAndBests(c, all, queries, v, distance.Metric(metric), bests)
			topk.SelectByBlocks(c, scores, positions, all, bests, metric == L2)
		} else {
			distance.Scores(c, all, queries, v, distance.Metric(metric))
			selector.Select(scores, positions, all)
		}
	}
}

// checkSearch checks that the metric can compare the queries with the vectors.
func checkSearch[T Float](c *call.Call, queries, vectors Matrix[T], metric Metric) (q, v call.Matrix[T]) {
	q = queries.byRows(c, "queries", call.Reads)
	v = vectors.byRows(c, "vectors", call.Reads)
	sameShape(c, "queries", q, q.Rows, v.Cols, "a query is as long as a vector")
	if metric < Dot || metric > L2 {
		c.Refuse("the metric is %d, and must be Dot, Cosine or L2", metric)
	}
	return q, v
}

// someRows returns n rows of m, where n is not zero.
func someRows[T any](c *call.Call, m call.Matrix[T], first, n int) call.Matrix[T] {
	if n < m.Rows && m.Cols > 0 {
		m.Data = call.View(c, m.Data, first*m.Stride, (first+n-1)*m.Stride+m.Cols)
	}
	m.Rows = n
	return m
}
