// Package distance scores vectors for queries.
package distance

//go:generate go tool hoist gen

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/memory"
)

// Metric has the values of algo.Metric.
type Metric int32

// These are the metrics.
const (
	Dot Metric = iota + 1
	Cosine
	L2
)

type float interface{ float32 | float64 }

// shape is the sizes of the matrices, and a kernel's argument.
type shape struct {
	Queries, Vectors, Cols               int
	DstStride, QueryStride, VectorStride int
	// Quads is how often a GPU can load four columns at once.
	Quads int
}

// Scores enqueues setting each element of dst to the metric of a query and a vector. Their shapes fit one another.
func Scores[T ~float32 | ~float64](c *call.Call, dst, queries, vectors call.Matrix[T], metric Metric) {
	scores(c, dst, queries, vectors, metric, nil)
}

// ScoresAndBests is [Scores] on a GPU. It also sets each of bests to the nearest score of a [Block]
// of vectors, which is NaN only if all are. Those of each query follow those of the one before.
func ScoresAndBests[T ~float32 | ~float64](c *call.Call, dst, queries, vectors call.Matrix[T], metric Metric, bests memory.Buffer[T]) {
	scores(c, dst, queries, vectors, metric, call.AsAddends(c, bests))
}

func scores[T ~float32 | ~float64](c *call.Call, dst, queries, vectors call.Matrix[T], metric Metric, bests any) {
	switch {
	case !c.OK() || dst.Rows == 0 || dst.Cols == 0:
	case call.Size[T]() == 4:
		scoresAs[float32](c, dst, queries, vectors, metric, bests)
	default:
		scoresAs[float64](c, dst, queries, vectors, metric, bests)
	}
}

func shapeOf[T any](dst, queries, vectors call.Matrix[T]) shape {
	p := shape{Queries: queries.Rows, Vectors: vectors.Rows, Cols: vectors.Cols, DstStride: dst.Stride}
	// Rows of no elements have no data for a stride to lead into.
	if p.Cols > 0 {
		p.QueryStride, p.VectorStride = queries.Stride, vectors.Stride
	}
	if p.QueryStride%4 == 0 && p.VectorStride%4 == 0 {
		p.Quads = p.Cols / 4
	}
	return p
}

func scoresAs[F float, T any](c *call.Call, dst, queries, vectors call.Matrix[T], metric Metric, bests any) {
	p := shapeOf(dst, queries, vectors)
	d, q, v := call.Cast[F](c, dst.Data), call.Cast[F](c, queries.Data), call.Cast[F](c, vectors.Data)
	if c.CPU {
		steps := min(float64(p.Queries)*float64(p.Vectors)*float64(p.Cols+1), math.MaxInt32)
		call.Run(c, "scoreShare", scoreShare[F], c.Parts(int(steps)), d, q, v, p, metric)
		return
	}
	scoreOnGPU(c, planFor[F](p, c.Units), d, q, v, p, metric, bests)
}
