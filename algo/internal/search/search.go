// Package search finds many keys in sorted data.
//
// A search halves a range whose length does not depend on the data, so all
// take the same steps with no branch, and end in range whatever the data is.
package search

//go:generate go tool hoist gen

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Bounds enqueues counting, for each key, the elements of sorted that are less, and those that are equal if upper.
func Bounds[T kernels.Number](c *call.Call, positions memory.Buffer[int32], sorted, keys memory.Buffer[T], upper bool) {
	switch n := keys.Len(); {
	case !c.OK() || n == 0:
	case sorted.Len() == 0:
		zero.Out(c, positions)
	case c.CPU:
		const steps = 16 // about as many nanoseconds as a search takes
		call.Run(c, "search", searchPart[T], c.Parts(steps*min(n, math.MaxInt/steps)), positions, sorted, keys, upper)
	default:
		call.Launch(c, LoadKernels, "searchKeys"+call.BitsName[T](), kernels.Groups(call.Ceil(n, items)),
			positions, call.AsBits(c, sorted), call.AsBits(c, keys), order.Of[T](), upper)
	}
}
