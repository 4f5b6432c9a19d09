package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/reduce"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Sum overwrites the one element of dst with the sum of src, which is 0 if src is empty.
// Integers wrap around. Floats are added in an order that is the same on every run, but not from left to right.
func Sum[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T]) error {
	return reduceAll(call.Begin(s, "Sum"), fold.Values(fold.Sum, dst), src)
}

// Min sets the one element of dst to the least of src, which must not be empty.
// As for the built-in min, any NaN makes the result a NaN, and -0 is less than +0.
func Min[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T]) error {
	return reduceAll(call.Begin(s, "Min"), fold.Values(fold.Min, dst), src)
}

// Max sets the one element of dst to the greatest of src, and is otherwise as [Min].
func Max[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T]) error {
	return reduceAll(call.Begin(s, "Max"), fold.Values(fold.Max, dst), src)
}

// ArgMin sets the one element of position to the index of the least element of src,
// as [Min] finds it. Among equal elements it takes the first, and if src has NaNs,
// the first NaN. src must not be empty.
func ArgMin[T kernels.Number](s *queue.Stream, position memory.Buffer[int32], src memory.Buffer[T]) error {
	return reduceAll(call.Begin(s, "ArgMin"), fold.Positions[T](fold.ArgMin, position), src)
}

// ArgMax sets the one element of position to the index of the greatest element of
// src, as [Max] finds it. It is otherwise like [ArgMin].
func ArgMax[T kernels.Number](s *queue.Stream, position memory.Buffer[int32], src memory.Buffer[T]) error {
	return reduceAll(call.Begin(s, "ArgMax"), fold.Positions[T](fold.ArgMax, position), src)
}

func reduceAll[T kernels.Number](c *call.Call, dst fold.Results[T], src memory.Buffer[T]) error {
	name := writesResults(c, dst, "position")
	call.Reads(c, "src", src)
	c.Length(name, dst.Len(), 1, "there is one result")
	if dst.Kind != fold.Sum && src.Len() == 0 {
		c.Refuse("src is empty, so it has no least or greatest element")
	}
	if dst.Kind.IsArg() {
		c.Countable("src", src.Len())
	}
	reduce.Rows(c, dst, call.Matrix[T]{Data: src, Rows: 1, Cols: src.Len(), Stride: src.Len()})
	return c.End()
}

// writesResults checks the buffer that a reduction writes, and returns its name: the given one for positions, or else dst.
func writesResults[T kernels.Number](c *call.Call, dst fold.Results[T], positions string) string {
	if dst.Kind.IsArg() {
		call.Writes(c, positions, dst.Positions)
		return positions
	}
	call.Writes(c, "dst", dst.Values)
	return "dst"
}
