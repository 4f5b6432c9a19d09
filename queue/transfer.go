package queue

import (
	"context"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

func refOf[T any](b memory.Buffer[T]) pool.Ref { return pool.Typed[T](b).Ref() }

// Alloc is [memory.Alloc] in stream order: it may return memory that closed
// buffers' commands on s still use. A loop that allocates, launches and closes
// without waiting then reuses one block. Any stream may use the buffer.
func Alloc[T any](s *Stream, n int) (memory.Buffer[T], error) {
	if err := s.err(); err != nil {
		return memory.Buffer[T]{}, err
	}
	b, err := pool.Alloc[T](s.core.dev, driver.DeviceMemory, n, s.core.access.Point.Timeline)
	return memory.Buffer[T](b), err
}

// Upload enqueues a copy of src to dst, which has its length. It has read src
// when it returns. The copy goes through pinned staging, so Upload waits while
// the stream's share of that, 64 MiB by default, is taken by earlier uploads.
func Upload[T any](s *Stream, dst memory.Buffer[T], src []T) error {
	return s.transfer("upload", refOf(dst), true, len(src), dst.Len(), layout.Bytes(src))
}

// Download enqueues a copy of src to dst, which has its length. It has filled
// dst once a later Sync or event reports done. Until then leave dst alone, even
// if a wait was cancelled.
func Download[T any](s *Stream, dst []T, src memory.Buffer[T]) error {
	return s.transfer("download", refOf(src), false, len(dst), src.Len(), layout.Bytes(dst))
}

func (s *Stream) transfer(what string, r pool.Ref, up bool, sliceLen, bufferLen int, data []byte) error {
	if s.err() == nil && sliceLen == bufferLen && s.merges(r) {
		if done, err := s.mergeTransfer(r, up, data); done || err != nil {
			return err
		}
	}
	r, err := s.hold(r, up)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	defer r.Drop()
	if sliceLen != bufferLen {
		return fmt.Errorf("%s: %w: the slice has %d elements, and the buffer %d: take a View of the buffer",
			what, devices.ErrBadArgument, sliceLen, bufferLen)
	}
	if s.core.recording != nil {
		return errRecording
	}
	if up {
		return s.upload(r, data)
	}
	return s.download(data, r)
}

// hold checks a buffer for commands of s, and keeps it open until its Drop.
func (s *Stream) hold(r pool.Ref, write bool) (pool.Ref, error) {
	if err := s.err(); err != nil {
		return pool.Ref{}, err
	}
	if !r.IsZero() && r.Device() != s.core.dev {
		return pool.Ref{}, r.Foreign(s.core.dev)
	}
	return holdAny(r, write)
}

func holdAny(r pool.Ref, write bool) (pool.Ref, error) {
	if write && !r.IsZero() && r.ReadOnly() {
		return pool.Ref{}, fmt.Errorf("%w: the buffer is a constant of its program", devices.ErrBadArgument)
	}
	return r.Hold()
}

// pieces calls f on the parts of n bytes that are staged one at a time.
func (s *stream) pieces(n int, f func(offset, size int) error) error {
	chunk := s.dev.Config.StagingChunk
	for offset := 0; offset < n; offset += chunk {
		if err := f(offset, min(chunk, n-offset)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) upload(dst pool.Ref, src []byte) error {
	core := s.core
	// Staging must outlive the copy into it, whatever happens to the stream.
	if err := core.dev.Enter(); err != nil {
		return err
	}
	defer core.dev.Leave()
	// The timeline shows only commands.
	if core.dev.Traits.GoMemory && len(src) > 0 && core.dev.Engine.Timeline == nil {
		if done, err := s.uploadIfIdle(dst, src); done {
			return err
		}
	}
	return core.pieces(len(src), func(offset, n int) error {
		staging, err := core.stageUpload(n)
		if err != nil {
			return fmt.Errorf("staging an upload: %w", err)
		}
		core.dev.CopyBytes(staging.Ptr.Bytes(n), src[offset:][:n])
		c := command{op: opUpload, src: staging.Ptr, n: n, staging: staging}
		if err := s.begin(); err != nil {
			core.releaseStaging(&c)
			return err
		}
		span, err := dst.Slice(offset, n).Use(&core.access)
		if c.dst = span.Ptr; core.hostCopies(dst) {
			c.op = opHostCopy
		}
		return s.end(&c, err)
	})
}

// uploadIfIdle spares the CPU a second copy, when there is nothing to overtake.
func (s *Stream) uploadIfIdle(dst pool.Ref, src []byte) (done bool, err error) {
	core := s.core
	if core.Poll(); !core.Tail().Done() {
		return false, nil
	}
	if err := s.begin(); err != nil {
		return true, err
	}
	span, err := dst.Use(&core.access)
	seq := core.access.Point.Seq
	if done = err != nil || core.Completed.Load() == seq-1 && len(core.access.After) == 0; done && err == nil {
		core.dev.CopyBytes(span.Bytes(len(src)), src)
	}
	err = s.end(&command{op: opNothing}, err)
	return done || err != nil, err
}

// stageUpload returns n bytes of staging, once the stream is within its limit.
func (s *stream) stageUpload(n int) (*pool.Block, error) {
	for {
		completed := s.Completed.Load()
		if !s.overBudget(s.uploading.Load(), n) || completed == s.Accepted.Load() {
			break
		}
		_ = s.await(context.Background(), completed+1) // only a context fails it
	}
	if n >= markedCopy {
		s.poll(false) // staging that is back is reused while it is in the cache
	}
	staging, err := pool.Of(s.dev).Get(driver.PinnedMemory, n, nil)
	if err == nil {
		s.uploading.Add(int64(n))
	}
	return staging, err
}

// hostCopies reports whether the host, and not the driver, copies between r and
// other host memory. CUDA's driver would block the caller to do so.
func (s *stream) hostCopies(r pool.Ref) bool {
	return r.Kind() == driver.PinnedMemory && !s.dev.Traits.GoMemory
}

func (s *Stream) download(dst []byte, src pool.Ref) error {
	core := s.core
	enqueue := func(op op, offset, n int) error {
		if err := s.begin(); err != nil {
			return err
		}
		span, err := src.Slice(offset, n).Use(&core.access)
		return s.end(&command{op: op, dst: driver.GoPtr(dst[offset:]), src: span.Ptr, n: n}, err)
	}
	switch {
	case len(dst) == 0:
		return nil
	case core.dev.Traits.GoMemory:
		return enqueue(opCopy, 0, len(dst))
	case core.hostCopies(src):
		return enqueue(opHostCopy, 0, len(dst))
	}
	return core.pieces(len(dst), func(offset, n int) error { return enqueue(opDownload, offset, n) })
}
