package gather

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// SharedBytes is the size of the least destination of a scatter that the CPU's workers share.
const SharedBytes = 64 << 20

func gatherPart[T any](g kernels.Group, dst, src []T, indices []int32) {
	from, to := call.Share(g, len(indices))
	indices = indices[from:to]
	dst = dst[from:][:len(indices)]
	for i, index := range indices {
		dst[i] = src[index]
	}
}

// scatterOnCPU gives each worker a part of dst, so that no two write one element. Each
// must then read all indices, which pays only where stores miss the caches, and only up to a point.
func scatterOnCPU[T any](c *call.Call, dst, src memory.Buffer[T], indices memory.Buffer[int32]) {
	const fewestWorkers, mostWorkers = 3, 16
	if parts := min(c.Parts(src.Len()), mostWorkers); parts >= fewestWorkers && dst.Len() >= SharedBytes/call.Size[T]() {
		call.Run(c, "scatterPart", scatterPart[T], parts, dst, src, indices)
	} else {
		call.Run(c, "scatterAll", scatterAll[T], 1, dst, src, indices)
	}
}

func scatterAll[T any](_ kernels.Group, dst, src []T, indices []int32) {
	src = src[:len(indices)]
	for i, index := range indices {
		dst[index] = src[i]
	}
}

func scatterPart[T any](g kernels.Group, dst, src []T, indices []int32) {
	from, to := call.Share(g, len(dst))
	first, owned := uint32(from), uint32(to-from)
	if g.ID() == g.Count()-1 {
		// The last worker also takes the indices that are out of range, and fails on them.
		owned = -first
	}
	var picked [256]uint8
	for start := 0; start < len(indices); start += len(picked) {
		batch := indices[start:min(start+len(picked), len(indices))]
		// Picking has no branch, which random indices would make the processor mispredict.
		n := 0
		for i, index := range batch {
			picked[uint8(n)] = uint8(i)
			n += int((uint64(uint32(index)-first) - uint64(owned)) >> 63)
		}
		for _, i := range picked[:n] {
			dst[batch[i]] = src[start+int(i)]
		}
	}
}
