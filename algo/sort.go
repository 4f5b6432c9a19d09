package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/algo/internal/radix"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Sort sorts keys in place, in the order of [cmp.Compare]: NaNs come first, and
// -0 equals +0. It is stable, and keeps every key's bits.
func Sort[K kernels.Number](s *queue.Stream, keys memory.Buffer[K]) error {
	c := call.Begin(s, "Sort")
	call.Writes(c, "keys", keys)
	c.Countable("keys", keys.Len())
	radix.Sort(c, keys)
	return c.End()
}

// SortPairs is like [Sort], and moves values[i] along with keys[i]. Values whose
// keys are equal keep their order.
func SortPairs[K kernels.Number, V Element](s *queue.Stream, keys memory.Buffer[K], values memory.Buffer[V]) error {
	c := call.Begin(s, "SortPairs")
	call.Writes(c, "keys", keys)
	call.Writes(c, "values", values)
	c.Length("values", values.Len(), keys.Len(), "as many as keys")
	c.Countable("keys", keys.Len())
	radix.SortPairs(c, keys, values)
	return c.End()
}

// ArgSort sets positions[i] to the position of the key that [Sort] would put at i.
// It leaves keys alone. [Gather] then puts any column in that order.
func ArgSort[K kernels.Number](s *queue.Stream, positions memory.Buffer[int32], keys memory.Buffer[K]) error {
	c := call.Begin(s, "ArgSort")
	call.Writes(c, "positions", positions)
	call.Reads(c, "keys", keys)
	c.Length("positions", positions.Len(), keys.Len(), "as many as keys")
	c.Countable("keys", keys.Len())
	radix.Permutation(c, order.Of[K](), positions, keys)
	return c.End()
}
