package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/reduce"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// SumRows sets dst[i] to the [Sum] of row i of src. dst has an element for each row, and src is not column-major.
func SumRows[T kernels.Number](s *queue.Stream, dst memory.Buffer[T], src Matrix[T]) error {
	return reduceRows(call.Begin(s, "SumRows"), fold.Values(fold.Sum, dst), src)
}

// MinRows sets dst[i] to the [Min] of row i of src. No row may be empty. The shapes
// are as for [SumRows].
func MinRows[T kernels.Number](s *queue.Stream, dst memory.Buffer[T], src Matrix[T]) error {
	return reduceRows(call.Begin(s, "MinRows"), fold.Values(fold.Min, dst), src)
}

// MaxRows sets dst[i] to the [Max] of row i of src. No row may be empty. The shapes
// are as for [SumRows].
func MaxRows[T kernels.Number](s *queue.Stream, dst memory.Buffer[T], src Matrix[T]) error {
	return reduceRows(call.Begin(s, "MaxRows"), fold.Values(fold.Max, dst), src)
}

// ArgMinRows sets positions[i] to the column of the least element in row i of src,
// as [ArgMin] finds it. No row may be empty. The shapes are as for [SumRows].
func ArgMinRows[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], src Matrix[T]) error {
	return reduceRows(call.Begin(s, "ArgMinRows"), fold.Positions[T](fold.ArgMin, positions), src)
}

// ArgMaxRows sets positions[i] to the column of the greatest element in row i of
// src, as [ArgMax] finds it. No row may be empty. The shapes are as for [SumRows].
func ArgMaxRows[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], src Matrix[T]) error {
	return reduceRows(call.Begin(s, "ArgMaxRows"), fold.Positions[T](fold.ArgMax, positions), src)
}

func reduceRows[T kernels.Number](c *call.Call, dst fold.Results[T], src Matrix[T]) error {
	name := writesResults(c, dst, "positions")
	m := src.byRows(c, "src", call.Reads)
	c.Length(name, dst.Len(), m.Rows, "one for each row of src")
	if dst.Kind != fold.Sum && m.Rows > 0 && m.Cols == 0 {
		c.Refuse("the rows of src are empty, so they have no least or greatest element")
	}
	if dst.Kind.IsArg() {
		c.Countable("a row of src", m.Cols)
	}
	reduce.Rows(c, dst, m)
	return c.End()
}
