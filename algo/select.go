package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/compact"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Select copies the elements of src whose flag is true to the start of dst, in their
// order, and sets the one element of count to their number. dst is at least as
// long as src, and its other elements are left alone.
func Select[T Element](s *queue.Stream, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T], flags memory.Buffer[bool]) error {
	return keepFlagged(call.Begin(s, "Select"), dst, count, src, flags, false)
}

// Partition is like [Select], but also copies the elements whose flag is false.
// They follow the others in dst, and keep their order too.
func Partition[T Element](s *queue.Stream, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T], flags memory.Buffer[bool]) error {
	return keepFlagged(call.Begin(s, "Partition"), dst, count, src, flags, true)
}

func keepFlagged[T Element](c *call.Call, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T], flags memory.Buffer[bool], partition bool) error {
	checkKept(c, dst, count, src)
	call.Reads(c, "flags", flags)
	c.Length("flags", flags.Len(), src.Len(), "as many as src")
	compact.Flagged(c, dst, count, src, flags, partition)
	return c.End()
}

// Unique copies the first element of each run of equal neighbours in src to dst.
// dst and count are as for [Select]. To get each value once, sort src first. As for
// [Sort], NaNs are equal, and so are -0 and +0.
func Unique[T kernels.Number](s *queue.Stream, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T]) error {
	c := call.Begin(s, "Unique")
	checkKept(c, dst, count, src)
	compact.Unique(c, dst, count, src)
	return c.End()
}

func checkKept[T any](c *call.Call, dst memory.Buffer[T], count memory.Buffer[int32], src memory.Buffer[T]) {
	call.Writes(c, "dst", dst)
	call.Writes(c, "count", count)
	call.Reads(c, "src", src)
	c.Length("count", count.Len(), 1, "the number of elements that are kept")
	c.Countable("src", src.Len())
	if dst.Len() < src.Len() {
		c.Refuse("dst has %d elements, and needs at least %d: all of src may be kept", dst.Len(), src.Len())
	}
}
