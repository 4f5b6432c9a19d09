// Package radix sorts stably, by one digit of the keys at a time.
package radix

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

const (
	digitBits   = 8
	digitValues = 1 << digitBits
)

// Sort enqueues sorting keys, of which there are at most math.MaxInt32.
func Sort[K kernels.Number](c *call.Call, keys memory.Buffer[K]) {
	switch {
	case !c.OK() || keys.Len() < 2:
	case c.CPU:
		sortOnCPU(c, order.Of[K](), keys, call.View(c, keys, 0, 0))
	default:
		sortOnGPU(c, order.Of[K](), keys.Len(), columnOf(c, keys), nil)
	}
}

// SortPairs is [Sort] that moves a value with each key.
func SortPairs[K kernels.Number, V any](c *call.Call, keys memory.Buffer[K], values memory.Buffer[V]) {
	switch {
	case !c.OK() || keys.Len() < 2:
	case c.CPU:
		sortOnCPU(c, order.Of[K](), keys, values)
	default:
		sortOnGPU(c, order.Of[K](), keys.Len(), columnOf(c, keys), columnOf(c, values))
	}
}

// Permutation enqueues setting positions to those of the keys, as a stable sort by o would arrange them.
func Permutation[K kernels.Number](c *call.Call, o order.Order, positions memory.Buffer[int32], keys memory.Buffer[K]) {
	switch {
	case !c.OK() || keys.Len() == 0:
	case c.CPU:
		permutationOnCPU(c, o, positions, keys)
	default:
		sortOnGPU(c, o, keys.Len(), copyOf(c, keys), positionsIn(c, positions))
	}
}
