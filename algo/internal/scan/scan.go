// Package scan computes running sums.
package scan

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/chain"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Sums enqueues setting each element of dst to the sum of those of src before it,
// and of its own if inclusive. They have one length, and may be the same.
func Sums[T kernels.Number](c *call.Call, dst, src memory.Buffer[T], inclusive bool) {
	switch {
	case !c.OK() || src.Len() == 0:
	case c.CPU:
		sumsOnCPU(c, dst, src, inclusive)
	default:
		tiles := call.Ceil(src.Len(), Tile)
		state := chain.State(c, tiles, call.Size[T]())
		kernel := "scanNarrow"
		if call.Size[T]() == 8 {
			kernel = "scanWide"
		}
		call.Launch(c, LoadKernels, kernel+call.AddendName[T](), kernels.Groups(tiles),
			call.AsAddends(c, dst), call.AsAddends(c, src), state, inclusive)
	}
}
