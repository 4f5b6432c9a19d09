package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/scan"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// InclusiveScan sets dst[i] to the sum of src[:i+1]. They have one length, and may be the same buffer.
// Integers wrap around. Floats are added in an order that is the same on every run, but not from left to right.
// So on a GPU, the sums of floats that are not negative may still fall by a rounding error. For sums that never fall, scan integers.
func InclusiveScan[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T]) error {
	return scanSums(call.Begin(s, "InclusiveScan"), dst, src, true)
}

// ExclusiveScan sets dst[i] to the sum of src[:i], and is otherwise as [InclusiveScan].
func ExclusiveScan[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T]) error {
	return scanSums(call.Begin(s, "ExclusiveScan"), dst, src, false)
}

func scanSums[T kernels.Number](c *call.Call, dst, src memory.Buffer[T], inclusive bool) error {
	call.Writes(c, "dst", dst)
	call.ReadsInPlace(c, "src", src)
	c.Length("dst", dst.Len(), src.Len(), "as many as src")
	scan.Sums(c, dst, src, inclusive)
	return c.End()
}
