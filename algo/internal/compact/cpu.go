package compact

import (
	"encoding/binary"
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// With several workers, each first counts what its part keeps, so that all know where to write.
// Flags are tested eight at a time, so that long stretches of equal ones cost little.

func flaggedOnCPU[T any](c *call.Call, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T], flags memory.Buffer[uint8], partition bool) {
	parts := c.Parts(src.Len())
	var counts any
	if parts > 1 || partition {
		counts = call.Temp[int](c, parts)
		call.Run(c, "countFlagsOfParts", countFlagsOfParts, parts, counts, flags)
	}
	if partition {
		call.Run(c, "partitionParts", partitionParts[T], parts, dst, count, src, flags, counts)
	} else {
		call.Run(c, "selectParts", selectParts[T], parts, dst, count, src, flags, counts)
	}
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// isSet returns 1 or 0 with no branch, which random flags would mislead. It is generic
// because the loops are compiled in the user's package, where Go would not inline a plain function.
func isSet[F uint8](flag F) int { return (int(flag) + 255) >> 8 }

func countFlagsOfParts(g kernels.Group, counts []int, flags []uint8) {
	from, to := call.Share(g, len(flags))
	set := 0
	for flags = flags[from:to]; len(flags) >= 8; flags = flags[8:] {
		// The sum carries into the top bit of each byte that has any other bit.
		const lower = 0x7f7f7f7f7f7f7f7f
		word := binary.LittleEndian.Uint64(flags)
		set += bits.OnesCount64((word&lower + lower | word) &^ lower)
	}
	for _, flag := range flags {
		set += isSet(flag)
	}
	counts[g.ID()] = set
}

func selectParts[T any](g kernels.Group, dst []T, count []int32, src []T, flags []uint8, counts []int) {
	from, to := call.Share(g, len(src))
	// Every element is stored, and the next replaces it unless it is kept. So the last must be one that is.
	for to > from && flags[to-1] == 0 {
		to--
	}
	at := sum(counts[:g.ID()])
	for ; to-from >= 8; from += 8 {
		if some := (*[8]uint8)(flags[from:]); *some != [8]uint8{} {
			at = keep(dst, src[from:][:8], some[:], at)
		}
	}
	at = keep(dst, src[from:to], flags[from:to], at)
	if g.ID() == g.Count()-1 {
		count[0] = int32(at)
	}
}

// keep writes the flagged elements from dst[at] on, and returns where they end.
func keep[T any](dst, src []T, flags []uint8, at int) int {
	for i, v := range src {
		dst[at] = v
		at += isSet(flags[i])
	}
	return at
}

func partitionParts[T any](g kernels.Group, dst []T, count []int32, src []T, flags []uint8, counts []int) {
	from, to := call.Share(g, len(src))
	kept := sum(counts[:g.ID()])
	other := sum(counts) + from - kept
	for ; to-from >= 8; from += 8 {
		switch some := [8]T(src[from:]); [8]uint8(flags[from:]) {
		case [8]uint8{}:
			*(*[8]T)(dst[other:]) = some
			other += 8
		case [8]uint8{1, 1, 1, 1, 1, 1, 1, 1}:
			*(*[8]T)(dst[kept:]) = some
			kept += 8
		default:
			kept, other = divide(dst, src[from:from+8], flags[from:], kept, other)
		}
	}
	kept, _ = divide(dst, src[from:to], flags[from:], kept, other)
	if g.ID() == g.Count()-1 {
		count[0] = int32(kept)
	}
}

// divide writes the flagged elements from dst[kept] on, and the rest from dst[other] on, and returns where each end.
func divide[T any](dst, src []T, flags []uint8, kept, other int) (keptEnd, otherEnd int) {
	for i, flag := range flags[:len(src)] {
		set := isSet(flag)
		dst[other+(kept-other)&-set] = src[i]
		kept += set
		other += 1 - set
	}
	return kept, other
}

func uniqueOnCPU[K kernels.Number](c *call.Call, dst memory.Buffer[K], count memory.Buffer[int32], keys memory.Buffer[K]) {
	parts := c.Parts(keys.Len())
	var counts any
	if parts > 1 {
		counts = call.Temp[int](c, parts)
		call.Run(c, "countChanges", countChanges[K], parts, counts, keys)
	}
	call.Run(c, "keepChanges", keepChanges[K], parts, dst, count, keys, counts)
}

// The first key is always kept. The workers share the others, and keep each that differs from the one before.

func countChanges[K kernels.Number](g kernels.Group, counts []int, keys []K) {
	from, to := call.Share(g, len(keys)-1)
	changes, last := 0, keys[from]
	for _, key := range keys[1+from : 1+to] {
		if order.Differ(last, key) {
			changes++
		}
		last = key
	}
	counts[g.ID()] = changes
}

func keepChanges[K kernels.Number](g kernels.Group, dst []K, count []int32, keys []K, counts []int) {
	if g.ID() == 0 {
		dst[0] = keys[0]
	}
	from, to := call.Share(g, len(keys)-1)
	at, last := 1+sum(counts[:g.ID()]), keys[from]
	for _, key := range keys[1+from : 1+to] {
		if order.Differ(last, key) {
			dst[at] = key
			at++
		}
		last = key
	}
	if g.ID() == g.Count()-1 {
		count[0] = int32(at)
	}
}
