// Package histogram counts numbers into bins of equal width.
package histogram

//go:generate go tool hoist gen

import (
	"slices"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Count enqueues overwriting counts with the histogram of src over [low, high), which is finite and not empty.
func Count[T kernels.Number](c *call.Call, counts memory.Buffer[int32], src memory.Buffer[T], low, high float64) {
	switch {
	case !c.OK() || counts.Len() == 0:
	case !call.IsFloat[T]():
		countIntegersOf(c, counts, src, low, high)
	case call.Size[T]() == 4:
		countFloatsOf(c, counts, call.Cast[float32](c, src), low, high)
	default:
		countFloatsOf(c, counts, call.Cast[float64](c, src), low, high)
	}
}

func countIntegersOf[T kernels.Number](c *call.Call, counts memory.Buffer[int32], src memory.Buffer[T], low, high float64) {
	bins, reachable := newIntegerBins(8*call.Size[T](), call.IsSigned[T](), counts.Len(), low, high)
	switch {
	case !reachable || src.Len() == 0:
		zero.Out(c, counts)
	case c.CPU:
		onCPU(c, "tallyIntegers", integerTally(call.Size[T]()), counts, call.AsBits(c, src), src.Len(), bins)
	case call.Size[T]() == 1:
		head, words, tail := asWords(c, call.Cast[uint8](c, src))
		onGPU(c, "countBytes", counts, src.Len()/4, head, words, tail, bins)
	default:
		onGPU(c, "countIntegers"+call.BitsName[T](), counts, src.Len(), call.AsBits(c, src), bins)
	}
}

func countFloatsOf[F float](c *call.Call, counts memory.Buffer[int32], src memory.Buffer[F], low, high float64) {
	bins, reachable := newFloatBins[F](counts.Len(), low, high)
	switch {
	case !reachable || src.Len() == 0:
		zero.Out(c, counts)
	case c.CPU:
		onCPU(c, "tallyFloats", floatTally(call.Size[F]()), counts, src, src.Len(), bins)
	default:
		onGPU(c, "countFloats"+call.AddendName[F](), counts, src.Len(), src, bins)
	}
}

// asWords cuts bytes into aligned words, which are nil if there are none, and what lies before and after them.
func asWords(c *call.Call, bytes memory.Buffer[uint8]) (head memory.Buffer[uint8], words any, tail memory.Buffer[uint8]) {
	from := 0
	for from < min(3, bytes.Len()) && !startsWord(bytes, from) {
		from++
	}
	to := from + (bytes.Len()-from)&^3
	if from < to {
		words = call.Cast[uint32](c, call.View(c, bytes, from, to))
	}
	return call.View(c, bytes, 0, from), words, call.View(c, bytes, to, bytes.Len())
}

// startsWord reports whether there is an aligned word at bytes[at]. A placeholder has none.
func startsWord(bytes memory.Buffer[uint8], at int) bool {
	four, err := bytes.View(at, at+4)
	if err != nil {
		return false
	}
	_, err = memory.Cast[uint32](four)
	return err == nil
}

// onGPU launches a kernel over n elements. Its arguments are counts, args, and whether it is to clear counts.
func onGPU(c *call.Call, kernel string, counts memory.Buffer[int32], n int, args ...any) {
	// Each group ends by adding to every bin, so there are no more than run at once.
	const groupsPerUnit = 4
	tiles := call.Ceil(n, Tile)
	groups := max(1, min(tiles, c.Units*groupsPerUnit))
	// A lone group clears the counts itself, which saves a command, and is worth a few more steps.
	alone := tiles <= LoneTiles && counts.Len() <= Counters
	if alone {
		groups = 1
	} else {
		zero.Out(c, counts)
	}
	call.Launch(c, LoadKernels, kernel, kernels.Groups(groups), slices.Concat([]any{counts}, args, []any{alone})...)
}
