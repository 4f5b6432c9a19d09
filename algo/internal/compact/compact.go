// Package compact keeps some of a buffer's elements, in their order.
package compact

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/chain"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Flagged enqueues copying the elements of src whose flag is set to the start of dst,
// and setting count[0] to their number. With partition, the others follow them.
func Flagged[T any](c *call.Call, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T], flags memory.Buffer[bool], partition bool) {
	// As bytes, flags that are neither 0 nor 1 do no harm.
	bytes := call.Cast[uint8](c, flags)
	switch {
	case !c.OK():
	case src.Len() == 0:
		zero.Out(c, count)
	case c.CPU:
		flaggedOnCPU(c, dst, count, src, bytes, partition)
	default:
		tiles := call.Ceil(src.Len(), Tile)
		state := chain.State(c, tiles, 4)
		if partition && tiles > 1 {
			zero.Out(c, count)
			call.Launch(c, LoadKernels, "countFlags", kernels.Groups(min(tiles, 8*c.Units)), count, bytes)
		}
		kernel := "keepNarrow" + call.BitsName[T]()
		if call.Size[T]() == 8 {
			kernel = "keepWide"
		}
		call.Launch(c, LoadKernels, kernel, kernels.Groups(tiles),
			call.AsBits(c, dst), count, call.AsBits(c, src), bytes, state, partition)
	}
}

// Unique enqueues copying the first of each run of equal keys to the start of dst,
// and setting count[0] to the number of runs.
func Unique[K kernels.Number](c *call.Call, dst memory.Buffer[K], count memory.Buffer[int32], keys memory.Buffer[K]) {
	switch {
	case !c.OK():
	case keys.Len() == 0:
		zero.Out(c, count)
	case c.CPU:
		uniqueOnCPU(c, dst, count, keys)
	default:
		Runs(c, dst, call.View(c, count, 0, 0), count, keys)
	}
}

// Runs is [Unique] on a GPU, for keys that are not empty. It also sets offsets to where each
// run starts, and then to the number of keys. offsets has one more element than keys, or none.
func Runs[K kernels.Number](c *call.Call, dstKeys memory.Buffer[K], offsets, count memory.Buffer[int32], keys memory.Buffer[K]) {
	tiles := call.Ceil(keys.Len(), Tile)
	state := chain.State(c, tiles, 4)
	call.Launch(c, LoadKernels, "keepFirsts"+call.BitsName[K](), kernels.Groups(tiles),
		call.AsBits(c, dstKeys), offsets, count, call.AsBits(c, keys), state, order.Of[K]())
}
