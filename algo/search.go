package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/search"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// LowerBound sets positions[i] to the number of elements of sorted that are less than keys[i], which is the position
// that slices.BinarySearch gives. positions has as many elements as keys, and overlaps neither input.
//
// The order is that of cmp.Compare: NaNs are equal and come first, and -0 equals +0. If sorted
// is not in that order, each position is some number from 0 to its length.
func LowerBound[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], sorted, keys memory.Buffer[T]) error {
	return searchBounds(call.Begin(s, "LowerBound"), positions, sorted, keys, false)
}

// UpperBound sets positions[i] to the number of elements of sorted that are less
// than or equal to keys[i]. It is otherwise like [LowerBound].
func UpperBound[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], sorted, keys memory.Buffer[T]) error {
	return searchBounds(call.Begin(s, "UpperBound"), positions, sorted, keys, true)
}

func searchBounds[T kernels.Number](c *call.Call, positions memory.Buffer[int32], sorted, keys memory.Buffer[T], upper bool) error {
	call.Writes(c, "positions", positions)
	call.Reads(c, "sorted", sorted)
	call.Reads(c, "keys", keys)
	c.Length("positions", positions.Len(), keys.Len(), "as many as keys")
	c.Countable("sorted", sorted.Len())
	search.Bounds(c, positions, sorted, keys, upper)
	return c.End()
}
