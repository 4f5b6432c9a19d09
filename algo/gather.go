package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/gather"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Gather sets dst[i] to src[indices[i]]. dst has as many elements as indices, and overlaps neither input.
// An index that is out of range fails at Sync with its number, and leaves dst incomplete.
func Gather[T Element](s *queue.Stream, dst, src memory.Buffer[T], indices memory.Buffer[int32]) error {
	c := call.Begin(s, "Gather")
	call.Writes(c, "dst", dst)
	call.Reads(c, "src", src)
	call.Reads(c, "indices", indices)
	c.Length("dst", dst.Len(), indices.Len(), "as many as indices")
	c.Countable("src", src.Len())
	gather.Gather(c, dst, src, indices)
	return c.End()
}

// Scatter sets dst[indices[i]] to src[i], and leaves the rest of dst alone. src has as many elements as indices, and
// dst overlaps neither. An index that is out of range fails at Sync with its number, and leaves dst incomplete.
//
// Where an index repeats, one of its values is stored whole, and which one may differ from run to run. That is
// no data race on the CPU, but the kerneltest device reports it as a race.
func Scatter[T Element](s *queue.Stream, dst, src memory.Buffer[T], indices memory.Buffer[int32]) error {
	c := call.Begin(s, "Scatter")
	call.Writes(c, "dst", dst)
	call.Reads(c, "src", src)
	call.Reads(c, "indices", indices)
	c.Length("src", src.Len(), indices.Len(), "as many as indices")
	c.Countable("dst", dst.Len())
	gather.Scatter(c, dst, src, indices)
	return c.End()
}
