// Package random fills buffers with the draws of package philox.
//
// Draws are made four at a time. A buffer's first quad starts offset%4 elements before the buffer does.
package random

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

type float interface{ float32 | float64 }

// Uniform enqueues filling dst with a seed's uniform draws from offset on.
func Uniform[T kernels.Number](c *call.Call, dst memory.Buffer[T], seed, offset uint64) {
	switch n := dst.Len(); {
	case !c.OK() || n == 0:
	case c.CPU:
		call.Run(c, "uniform", uniformOnCPU[T](), c.Parts(n), call.AsAddends(c, dst), seed, offset)
	default:
		call.Launch(c, LoadKernels, "uniformTiles"+call.AddendName[T](), grid(n, offset), call.AsAddends(c, dst), seed, offset)
	}
}

// Normal enqueues filling dst with a seed's normal draws from offset on.
func Normal[T ~float32 | ~float64](c *call.Call, dst memory.Buffer[T], seed, offset uint64) {
	switch n := dst.Len(); {
	case !c.OK() || n == 0:
	case c.CPU:
		call.Run(c, "normal", normalOnCPU[T](), c.Parts(n), call.AsAddends(c, dst), seed, offset)
	default:
		call.Launch(c, LoadKernels, "normalTiles"+call.AddendName[T](), grid(n, offset), call.AsAddends(c, dst), seed, offset)
	}
}

// quads returns the number that n draws are in.
func quads(n int, offset uint64) int { return n/4 + call.Ceil(n%4+int(offset%4), 4) }

func grid(n int, offset uint64) kernels.Grid {
	return kernels.Groups(call.Ceil(quads(n, offset), Tile/4))
}

// store writes those of four draws that fall within dst, if the first is at the given index.
func store[T any](dst []T, at int, draws [4]T) {
	if at >= 0 && at <= len(dst)-4 {
		*(*[4]T)(dst[at:]) = draws
		return
	}
	for i, v := range draws {
		if uint(at+i) < uint(len(dst)) {
			dst[at+i] = v
		}
	}
}
