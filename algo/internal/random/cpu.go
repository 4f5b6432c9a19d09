package random

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/philox"
)

// uniformOnCPU returns the function that takes a buffer of T as call.AsAddends gives it.
func uniformOnCPU[T kernels.Number]() any {
	switch size := call.Size[T](); {
	case call.IsFloat[T]() && size == 4:
		return uniformPart[float32]
	case call.IsFloat[T]():
		return uniformPart[float64]
	case size == 1:
		return uniformPart[uint8]
	case size == 2:
		return uniformPart[uint16]
	case size == 4:
		return uniformPart[uint32]
	}
	return uniformPart[uint64]
}

func normalOnCPU[T ~float32 | ~float64]() any {
	if call.Size[T]() == 4 {
		return normalPart[float32]
	}
	return normalPart[float64]
}

func uniformPart[T call.Addend](g kernels.Group, dst []T, seed, offset uint64) {
	from, to := call.Share(g, quads(len(dst), offset))
	for quad := from; quad < to; quad++ {
		store(dst, 4*quad-int(offset%4), philox.Uniform4[T](seed, offset/4+uint64(quad)))
	}
}

func normalPart[T float](g kernels.Group, dst []T, seed, offset uint64) {
	from, to := call.Share(g, quads(len(dst), offset))
	for quad := from; quad < to; quad++ {
		store(dst, 4*quad-int(offset%4), philox.Normal4[T](seed, offset/4+uint64(quad)))
	}
}
