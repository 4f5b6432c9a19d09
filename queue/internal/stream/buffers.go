package stream

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Alloc returns device memory that earlier commands of h's stream may still be using.
func Alloc[T any](h *Handle, n int) (pool.Typed[T], error) {
	if err := h.Err(); err != nil {
		return pool.Typed[T]{}, err
	}
	var order *device.Timeline
	// The work of a native function that allocates comes before commands that the stream already has.
	if h.stream != nil && !h.stream.inNativeFunc.Load() {
		order = &h.stream.Timeline
	}
	b, err := pool.Alloc[T](h.scope.dev, driver.DeviceMemory, n, order)
	if err == nil && h.scope.borrower != nil {
		h.scope.borrower.Allocated(b.Ref())
	}
	return b, err
}

// use says what a command does with a buffer.
type use bool

const (
	reading use = false
	writing use = true
)

// hold checks a buffer for commands of h, and keeps it open until its Drop.
func (h *Handle) hold(r pool.Ref, u use) (pool.Ref, error) {
	if err := h.Err(); err != nil {
		return pool.Ref{}, err
	}
	if !r.IsZero() && r.Device() != h.scope.dev {
		return pool.Ref{}, r.Foreign(h.scope.dev)
	}
	return holdOnAnyDevice(r, u)
}

func holdOnAnyDevice(r pool.Ref, u use) (pool.Ref, error) {
	if u == writing && !r.IsZero() && r.ReadOnly() {
		return pool.Ref{}, r.WhyReadOnly()
	}
	return r.Hold()
}

// hostCopies reports whether the host, and not the driver, copies between r and
// other host memory. CUDA's driver would block the caller to do so.
func (h *Handle) hostCopies(r pool.Ref) bool {
	traits := &h.scope.dev.Traits
	if r.Kind() == driver.SharedMemory {
		// A graph takes no work for the host, and must take on this device what it takes on others.
		return traits.SharedIsPinned && h.recorder == nil
	}
	return r.Kind() == driver.PinnedMemory && !traits.GoMemory
}

// Prefetch enqueues a hint to move shared memory to the device.
func (h *Handle) Prefetch(b pool.Ref) error {
	r, err := h.hold(b, reading)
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
	d, err := h.begin()
	if err != nil {
		return err
	}
	span, err := r.Use(&d.access)
	return h.end(&command{op: opPrefetch, dst: span.Ptr, n: span.Size}, err)
}
