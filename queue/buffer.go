package queue

import (
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

func refOf[T any](b memory.Buffer[T]) pool.Ref { return pool.Typed[T](b).Ref() }

// Alloc is [memory.Alloc] in stream order: it may return memory that closed
// buffers' commands on s still use. A loop that allocates, launches and closes
// without waiting then reuses one block. Any stream may use the buffer.
//
// On a job's stream, the memory counts towards the queue's until the job ends.
// That may hold other jobs back, but Alloc is never refused for it.
func Alloc[T any](s *Stream, n int) (memory.Buffer[T], error) {
	b, err := stream.Alloc[T](s.handle(), n)
	return memory.Buffer[T](b), err
}

// Upload enqueues a copy of src to dst, which has its length. It has read src
// when it returns. The copy goes through pinned staging, so Upload waits while
// the stream's share of that, 64 MiB by default, is taken by earlier uploads.
func Upload[T any](s *Stream, dst memory.Buffer[T], src []T) error {
	return s.handle().Transfer(&stream.Transfer{Buffer: refOf(dst), BufferLen: dst.Len(), Slice: layout.Bytes(src), SliceLen: len(src), Upload: true})
}

// Download enqueues a copy of src to dst, which has its length. It has filled
// dst once a later Sync or event reports done. Until then leave dst alone, even
// if a wait was cancelled.
func Download[T any](s *Stream, dst []T, src memory.Buffer[T]) error {
	return s.handle().Transfer(&stream.Transfer{Buffer: refOf(src), BufferLen: src.Len(), Slice: layout.Bytes(dst), SliceLen: len(dst)})
}

// Copy enqueues a copy of src to dst. They are of the stream's device, in any
// kind of memory. They have one length, and do not overlap.
func Copy[T any](s *Stream, dst, src memory.Buffer[T]) error {
	return s.handle().Copy(&stream.Copy{Dst: refOf(dst), DstLen: dst.Len(), Src: refOf(src), SrcLen: src.Len()})
}

// CopyPeer is [Copy] where one of the buffers may be of another device of the
// same engine. The copy is direct if the driver can do that, and otherwise goes
// through the host. Either way it runs in the order of s alone, so use an event
// to order it with work on the other device.
func CopyPeer[T any](s *Stream, dst, src memory.Buffer[T]) error {
	return s.handle().Copy(&stream.Copy{Dst: refOf(dst), DstLen: dst.Len(), Src: refOf(src), SrcLen: src.Len(), Peer: true})
}

// Fill enqueues setting every element of dst to value.
func Fill[T any](s *Stream, dst memory.Buffer[T], value T) error {
	one := [1]T{value}
	return s.handle().Fill(refOf(dst), layout.Bytes(one[:]))
}

// Prefetch enqueues a hint to move a shared buffer to the stream's device.
// It does nothing where shared memory stays on the host.
func Prefetch[T any](s *Stream, b memory.Buffer[T]) error { return s.handle().Prefetch(refOf(b)) }
