// Package gather moves elements from, or to, the places that a list of indices gives.
package gather

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Gather enqueues setting dst[i] to src[indices[i]].
func Gather[T any](c *call.Call, dst, src memory.Buffer[T], indices memory.Buffer[int32]) {
	switch n := indices.Len(); {
	case !c.OK() || n == 0:
	case c.CPU:
		call.Run(c, "gather", gatherPart[T], c.Parts(n), dst, src, indices)
	default:
		call.Launch(c, LoadKernels, "gatherTiles"+call.BitsName[T](), kernels.Groups(call.Ceil(n, Tile)), call.AsBits(c, dst), call.AsBits(c, src), indices)
	}
}

// Scatter enqueues setting dst[indices[i]] to src[i].
func Scatter[T any](c *call.Call, dst, src memory.Buffer[T], indices memory.Buffer[int32]) {
	switch n := indices.Len(); {
	case !c.OK() || n == 0:
	case c.CPU:
		scatterOnCPU(c, dst, src, indices)
	default:
		call.Launch(c, LoadKernels, "scatterTiles"+call.BitsName[T](), kernels.Groups(call.Ceil(n, Tile)), call.AsBits(c, dst), call.AsBits(c, src), indices)
	}
}
