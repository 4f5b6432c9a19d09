// Package memory allocates typed buffers for a device.
//
// Buffers come from a pool, which keeps a closed buffer's memory until the
// last command that uses it has finished, and then reuses it. The contents of
// a new buffer are unspecified. Package queue moves data in and out.
//
// [Import] and [Register] make buffers of memory that is not Hoist's: that of
// another GPU library, a Go slice, or a mapped file.
package memory

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Buffer is an array of T that one device can use. T holds no Go pointers.
//
// Like a slice, a Buffer is a small value whose copies refer to the same
// memory. It is safe for concurrent use. Using the zero Buffer, or one that
// was closed, is an error. A buffer that becomes unreachable is closed.
type Buffer[T any] pool.Typed[T]

// Alloc returns n elements of the device's own memory, the fastest for kernels.
//
// Before it reports [devices.ErrOutOfMemory], it empties the pool, and waits
// up to two seconds for closed buffers that commands still use.
func Alloc[T any](dev devices.Device, n int) (Buffer[T], error) {
	return alloc[T](dev, driver.DeviceMemory, n)
}

// AllocPinned returns n elements of host memory that the device can reach.
// Copies from and to it need no staging.
func AllocPinned[T any](dev devices.Device, n int) (Buffer[T], error) {
	return alloc[T](dev, driver.PinnedMemory, n)
}

// AllocShared returns n elements that both the host and the device reach. Where
// that is safe, the driver moves them to whichever touches them. Elsewhere they
// stay in host memory: on Level Zero, unless engine.Options.UnsafeSharedMigration
// is set, and on CUDA under Windows, WSL and Tegra. Intel's Data Center GPU Max
// has no atomics in host memory, so a launch that needs them is refused there.
func AllocShared[T any](dev devices.Device, n int) (Buffer[T], error) {
	return alloc[T](dev, driver.SharedMemory, n)
}

func alloc[T any](dev devices.Device, kind driver.MemoryKind, n int) (Buffer[T], error) {
	d, err := device.Of(dev)
	if err != nil {
		return Buffer[T]{}, err
	}
	b, err := pool.Alloc[T](d, kind, n, nil)
	return Buffer[T](b), err
}

func (b Buffer[T]) bytes() pool.Ref { return pool.Typed[T](b).Ref() }

// Len returns the number of elements.
func (b Buffer[T]) Len() int { return b.bytes().Size() / max(1, layout.Size[T]()) }

// Device returns the device that b belongs to, or nil for the zero Buffer.
func (b Buffer[T]) Device() devices.Device {
	if b.bytes().IsZero() {
		return nil
	}
	return b.bytes().Device()
}

// Close ends the buffer and its views. It does not wait for commands: those that
// were already enqueued still run. A second Close does nothing. A view cannot be
// closed. For a buffer from [Import] or [Register] that no command uses, Close
// waits until the memory has been released.
func (b Buffer[T]) Close() error { return b.bytes().Close() }

// View returns the elements from index from up to index to, as b[from:to] would.
func (b Buffer[T]) View(from, to int) (Buffer[T], error) {
	if err := b.bytes().Err(); err != nil {
		return Buffer[T]{}, err
	}
	if from < 0 || from > to || to > b.Len() {
		return Buffer[T]{}, fmt.Errorf("%w: view [%d:%d] of a buffer of %d elements", devices.ErrBadArgument, from, to, b.Len())
	}
	size := layout.Size[T]()
	return Buffer[T](pool.As[T](b.bytes().Slice(from*size, (to-from)*size))), nil
}

// Cast returns a view of b's bytes as elements of another type.
func Cast[To, From any](b Buffer[From]) (Buffer[To], error) {
	r := b.bytes()
	if err := r.Err(); err != nil {
		return Buffer[To]{}, err
	}
	size, err := pool.SizeOf[To](1)
	if err != nil {
		return Buffer[To]{}, err
	}
	t := reflect.TypeFor[To]()
	if r.Size()%size != 0 {
		return Buffer[To]{}, fmt.Errorf("%w: %d bytes are not a whole number of %s", devices.ErrBadArgument, r.Size(), t)
	}
	if span := r.Span(); (span.Addr|uintptr(span.Host))%uintptr(t.Align()) != 0 {
		return Buffer[To]{}, fmt.Errorf("%w: the view is not aligned to the %d bytes that %s needs", devices.ErrBadArgument, t.Align(), t)
	}
	return Buffer[To](pool.As[To](r.Slice(0, r.Size()))), nil
}

// Overlap reports whether two buffers share a byte, as views and casts of one buffer may.
func Overlap[A, B any](a Buffer[A], b Buffer[B]) bool {
	x, y := a.bytes(), b.bytes()
	if x.Err() != nil || y.Err() != nil || x.Device() != y.Device() {
		return false
	}
	return x.Span().Overlaps(y.Span())
}

// Read copies a pinned or shared buffer to dst, which has its length. It does
// so at once, so wait first for the commands that write those elements.
func (b Buffer[T]) Read(dst []T) error { return b.access(dst, false) }

// Write copies src to a pinned or shared buffer of its length. It does so at
// once, so wait first for the commands that use those elements.
func (b Buffer[T]) Write(src []T) error { return b.access(src, true) }

func (b Buffer[T]) access(slice []T, writes bool) error {
	r, err := b.bytes().Hold()
	if err != nil {
		return err
	}
	defer r.Drop()
	if err := onHost(r); err != nil {
		return err
	}
	switch {
	case len(slice) != b.Len():
		return fmt.Errorf("%w: the slice has %d elements, and the buffer %d", devices.ErrBadArgument, len(slice), b.Len())
	case writes && r.ReadOnly():
		return r.WhyReadOnly()
	case r.SharesWith(driver.GoSpan(layout.Bytes(slice))):
		return fmt.Errorf("%w: the slice and the registered buffer overlap", devices.ErrBadArgument)
	}
	if err := r.Device().Enter(); err != nil {
		return err
	}
	defer r.Device().Leave()
	dst, src := layout.Bytes(slice), r.Span().Bytes(r.Size())
	if writes {
		dst, src = src, dst
	}
	r.Device().CopyBytes(dst, src)
	return nil
}

// onHost refuses the CPU's device memory too, so that a program that works there works on a GPU.
func onHost(r pool.Ref) error {
	if r.Kind() == driver.DeviceMemory {
		return fmt.Errorf("%w: the host cannot reach device memory: use queue.Upload and queue.Download, or a pinned or shared buffer",
			devices.ErrBadArgument)
	}
	return nil
}

// UnsafeSlice returns the memory of a pinned or shared buffer, with no copy.
//
// Nothing checks its use. Touching it once the buffer or its engine is closed
// corrupts memory or crashes the process. The buffer is no longer closed when
// it becomes unreachable.
func (b Buffer[T]) UnsafeSlice() ([]T, error) {
	r := b.bytes()
	if err := r.Err(); err != nil {
		return nil, err
	}
	if err := onHost(r); err != nil {
		return nil, err
	}
	span, err := r.Expose()
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(span.Host), b.Len()), nil
}

// Address returns the device's address of the first element, to be stored in
// a struct or another buffer. Hoist does not see a kernel follow it, so keep
// the buffer open until that kernel has finished. The buffer is no longer
// closed when it becomes unreachable.
func (b Buffer[T]) Address() (uint64, error) {
	span, err := b.bytes().Expose()
	if err != nil {
		return 0, err
	}
	return uint64(span.Addr), nil
}
