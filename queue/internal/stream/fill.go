package stream

import (
	"bytes"
	"fmt"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Fill enqueues setting each element of b to the given bytes.
func (h *Handle) Fill(b pool.Ref, element []byte) error {
	dst, err := h.hold(b, writing)
	if err != nil {
		return fmt.Errorf("fill: %w", err)
	}
	defer dst.Drop()
	if dst.Size() == 0 {
		return nil
	}
	pattern := shortestPeriod(element)
	if h.merges(dst) {
		done, err := h.merge(dst, bytes.Repeat(pattern, dst.Size()/len(pattern)), writing)
		if done {
			return err
		}
	}
	if !h.fillsNatively(dst, pattern) {
		return h.fillByDoubling(dst, pattern)
	}
	d, err := h.begin()
	if err != nil {
		return err
	}
	// The copy keeps the caller's value on its stack.
	d.pattern = append(d.pattern[:0], pattern...)
	span, err := dst.Use(&d.access)
	return h.end(&command{op: opFill, dst: span.Ptr, n: span.Size, pattern: d.pattern}, err)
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
func (h *Handle) fillsNatively(dst pool.Ref, pattern []byte) bool {
	n := len(pattern)
	return n&(n-1) == 0 && n <= h.scope.dev.Traits.MaxFill && dst.Span().Addr%uintptr(n) == 0 && !h.hostCopies(dst)
}

// fillSeed is about how many bytes of a pattern are uploaded, to be doubled on the device.
const fillSeed = 64 << 10

func (h *Handle) fillByDoubling(dst pool.Ref, pattern []byte) error {
	seed := bytes.Repeat(pattern, max(1, min(dst.Size(), fillSeed)/len(pattern)))
	upload := h.upload
	if h.recorder != nil {
		upload = h.recordUpload
	}
	err := upload(dst.Slice(0, len(seed)), seed)
	for filled := len(seed); err == nil && filled < dst.Size(); filled *= 2 {
		n := min(filled, dst.Size()-filled)
		err = h.copy(dst.Slice(filled, n), dst.Slice(0, n))
	}
	return err
}

// recordUpload records a copy from a pinned buffer, which the graph then holds.
func (h *Handle) recordUpload(dst pool.Ref, data []byte) error {
	dev := h.scope.dev
	if err := dev.Enter(); err != nil {
		return err
	}
	defer dev.Leave()
	pinned, err := pool.Alloc[byte](dev, driver.PinnedMemory, len(data), nil)
	if err != nil {
		return err
	}
	src := pinned.Ref()
	defer src.Close()
	copy(src.Span().Bytes(len(data)), data)
	return h.copy(dst, src)
}
