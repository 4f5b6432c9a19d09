package queue

import (
	"bytes"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// Copy enqueues a copy of src to dst. They are of the stream's device, in any
// kind of memory. They have one length, and do not overlap.
func Copy[T any](s *Stream, dst, src memory.Buffer[T]) error {
	to, err := s.hold(refOf(dst), true)
	if err != nil {
		return fmt.Errorf("copy's destination: %w", err)
	}
	defer to.Drop()
	from, err := s.hold(refOf(src), false)
	if err != nil {
		return fmt.Errorf("copy's source: %w", err)
	}
	defer from.Drop()
	if err := checkCopy(dst, src); err != nil {
		return err
	}
	return s.copy(to, from)
}

func checkCopy[T any](dst, src memory.Buffer[T]) error {
	if dst.Len() != src.Len() {
		return fmt.Errorf("copy: %w: the source has %d elements, and the destination %d", devices.ErrBadArgument, src.Len(), dst.Len())
	}
	if refOf(dst).Overlaps(refOf(src)) {
		return fmt.Errorf("copy: %w: the source and the destination overlap", devices.ErrBadArgument)
	}
	return nil
}

// copy takes held buffers that the stream's device can reach.
func (s *Stream) copy(dst, src pool.Ref) error {
	if dst.Size() == 0 {
		return nil
	}
	op := opCopy
	if s.core.hostCopies(dst) && s.core.hostCopies(src) {
		op = opHostCopy
	}
	return s.copyAs(op, dst, src)
}

func (s *Stream) copyAs(op op, dst, src pool.Ref) error {
	if err := s.begin(); err != nil {
		return err
	}
	c := command{op: op, n: dst.Size()}
	to, err := dst.UsePeer(&s.core.access)
	if c.dst = to.Ptr; err == nil {
		var from driver.Span
		from, err = src.UsePeer(&s.core.access)
		c.src = from.Ptr
	}
	return s.end(&c, err)
}

// Fill enqueues setting every element of dst to value.
func Fill[T any](s *Stream, dst memory.Buffer[T], value T) error {
	r, err := s.hold(refOf(dst), true)
	if err != nil {
		return fmt.Errorf("fill: %w", err)
	}
	defer r.Drop()
	if r.Size() == 0 {
		return nil
	}
	one := [1]T{value}
	return s.fill(r, shortestPeriod(layout.Bytes(one[:])))
}

// shortestPeriod returns the start of pattern, a power of two long, that
// repeats to make all of it, or else pattern itself.
func shortestPeriod(pattern []byte) []byte {
	for n := 1; n < len(pattern) && len(pattern)%n == 0; n *= 2 {
		if bytes.Equal(pattern[n:], pattern[:len(pattern)-n]) {
			return pattern[:n]
		}
	}
	return pattern
}

// fillsNatively reports whether the driver can repeat pattern over dst.
func (s *stream) fillsNatively(dst pool.Ref, pattern []byte) bool {
	n := len(pattern)
	return n&(n-1) == 0 && n <= s.dev.Traits.MaxFill && dst.Span().Addr%uintptr(n) == 0 && !s.hostCopies(dst)
}

// fillSeed is about how many bytes of a pattern are uploaded, to be doubled on the device.
const fillSeed = 64 << 10

func (s *Stream) fill(dst pool.Ref, pattern []byte) error {
	core := s.core
	if s.merges(dst) {
		if done, err := s.mergeTransfer(dst, true, bytes.Repeat(pattern, dst.Size()/len(pattern))); done || err != nil {
			return err
		}
	}
	if core.fillsNatively(dst, pattern) {
		if err := s.begin(); err != nil {
			return err
		}
		core.pattern = append(core.pattern[:0], pattern...)
		span, err := dst.Use(&core.access)
		return s.end(&command{op: opFill, dst: span.Ptr, n: span.Size, pattern: core.pattern}, err)
	}
	seed := bytes.Repeat(pattern, max(1, min(dst.Size(), fillSeed)/len(pattern)))
	err := s.seed(dst.Slice(0, len(seed)), seed)
	for filled := len(seed); err == nil && filled < dst.Size(); filled *= 2 {
		n := min(filled, dst.Size()-filled)
		err = s.copy(dst.Slice(filled, n), dst.Slice(0, n))
	}
	return err
}

// seed is an upload that a graph can record too, from a pinned buffer that it then holds.
func (s *Stream) seed(dst pool.Ref, data []byte) error {
	if s.core.recording == nil {
		return s.upload(dst, data)
	}
	pinned, err := memory.AllocPinned[byte](s.core.dev, len(data))
	if err != nil {
		return err
	}
	defer pinned.Close()
	if err := pinned.Write(data); err != nil {
		return err
	}
	return s.copy(dst, refOf(pinned))
}

// Prefetch enqueues a hint to move a shared buffer to the stream's device.
func Prefetch[T any](s *Stream, b memory.Buffer[T]) error {
	r, err := s.hold(refOf(b), false)
	if err != nil {
		return fmt.Errorf("prefetch: %w", err)
	}
	defer r.Drop()
	if r.Kind() != driver.SharedMemory {
		return fmt.Errorf("prefetch: %w: the buffer is %s memory, not shared", devices.ErrBadArgument, r.Kind())
	}
	if r.Size() == 0 {
		return nil
	}
	if err := s.begin(); err != nil {
		return err
	}
	span, err := r.Use(&s.core.access)
	return s.end(&command{op: opPrefetch, dst: span.Ptr, n: span.Size}, err)
}
