package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/segments"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// SumSegments sets dst[i] to the [Sum] of src[offsets[i]:offsets[i+1]], which is 0 if that is empty.
// dst has one element fewer than offsets. The segments may be of any lengths, and need not cover src.
//
// If a segment's offsets decrease or are out of range, Sync reports it, and dst is unspecified.
func SumSegments[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	return reduceSegments(call.Begin(s, "SumSegments"), fold.Values(fold.Sum, dst), src, offsets)
}

// MinSegments sets dst[i] to the [Min] of segment i of src. An empty segment gives
// the greatest value of T, or +Inf. [SumSegments] describes the offsets.
func MinSegments[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	return reduceSegments(call.Begin(s, "MinSegments"), fold.Values(fold.Min, dst), src, offsets)
}

// MaxSegments sets dst[i] to the [Max] of segment i of src. An empty segment gives
// the least value of T, or -Inf. [SumSegments] describes the offsets.
func MaxSegments[T kernels.Number](s *queue.Stream, dst, src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	return reduceSegments(call.Begin(s, "MaxSegments"), fold.Values(fold.Max, dst), src, offsets)
}

// ArgMinSegments sets positions[i] to the index in src of the least element of
// segment i, or to -1 if that segment is empty. [SumSegments] describes the
// offsets, and [ArgMin] ties and NaNs.
func ArgMinSegments[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	return reduceSegments(call.Begin(s, "ArgMinSegments"), fold.Positions[T](fold.ArgMin, positions), src, offsets)
}

// ArgMaxSegments sets positions[i] to the index in src of the greatest element of
// segment i, or to -1 if that segment is empty. [SumSegments] describes the
// offsets, and [ArgMax] ties and NaNs.
func ArgMaxSegments[T kernels.Number](s *queue.Stream, positions memory.Buffer[int32], src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	return reduceSegments(call.Begin(s, "ArgMaxSegments"), fold.Positions[T](fold.ArgMax, positions), src, offsets)
}

func reduceSegments[T kernels.Number](c *call.Call, dst fold.Results[T], src memory.Buffer[T], offsets memory.Buffer[int32]) error {
	name := writesResults(c, dst, "positions")
	call.Reads(c, "src", src)
	call.Reads(c, "offsets", offsets)
	if offsets.Len() == 0 {
		c.Refuse("offsets is empty, and needs one more element than there are segments")
	}
	c.Length(name, dst.Len(), offsets.Len()-1, "one fewer than offsets")
	c.Countable("src", src.Len())
	c.Countable(name, dst.Len())
	segments.Reduce(c, dst, src, offsets)
	return c.End()
}
