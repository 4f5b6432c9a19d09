package memory

import (
	"errors"
	"fmt"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory/internal/hostrange"
)

// Register pins data, a Go slice or a mapped file, and returns a pinned buffer
// that is that very memory. queue.Copy from and to the buffer needs no staging,
// and kernels can take it. Pinning takes longer than one queue.Upload, so it pays
// for memory that is copied many times. A driver that cannot do it gives
// [devices.ErrUnsupported].
//
// Commands use data when they run, so leave those elements alone until they have
// finished. If data is mapped read-only, commands may only read the buffer.
//
// Memory that is registered cannot be registered again, even for another GPU of
// the same back end. On Level Zero two registered slices cannot share a page
// either. So register a whole slice, and take views of it.
//
// release, which may be nil, is called as for [Import], once the driver has been
// told to unpin data, even if it has refused. It is the place to unmap a file:
// doing that any earlier is unsafe. Since data may still be in use, a buffer that
// has a release is not closed when it becomes unreachable. On CUDA, unpinning
// waits for running kernels, and so may Close.
func Register[T any](dev devices.Device, data []T, release func()) (Buffer[T], error) {
	size, err := pool.SizeOf[T](len(data))
	if err != nil {
		return Buffer[T]{}, err
	}
	return adopt[T](dev, release, func(d *device.Device) (*pool.External, error) {
		external, err := registerBytes(d, layout.Bytes(data))
		if err != nil {
			return nil, fmt.Errorf("registering %d bytes on %s: %w", size, d.Props.ID, err)
		}
		external.OutlivesHandles = release != nil
		return external, nil
	})
}

// registered has the memory that each back end has pinned, for all engines, since they share the drivers.
var registered hostrange.Claims[*pool.External]

// stillPinned has the slices that a driver refused to unpin, by their first bytes. If Go
// collected one, it would give the pages to other slices, which could then not be registered.
var stillPinned sync.Map

func registerBytes(d *device.Device, data []byte) (*pool.External, error) {
	registrar, ok := d.Driver.(driver.Registrar)
	switch {
	case !ok:
		return nil, fmt.Errorf("%w: the device cannot pin memory: use queue.Upload and queue.Download instead", devices.ErrUnsupported)
	case len(data) == 0:
		return &pool.External{Kind: driver.PinnedMemory}, nil
	case int64(len(data)) > d.Props.MaxAlloc:
		return nil, fmt.Errorf("%w: one buffer may have only %d bytes", devices.ErrOutOfMemory, d.Props.MaxAlloc)
	}
	exact := hostrange.Of(data)
	writable, err := exact.Writable()
	if errors.Is(err, hostrange.ErrUnreadable) {
		return nil, fmt.Errorf("%w: %w", devices.ErrBadArgument, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: the system does not say whether the memory is writable: %w", devices.ErrUnsupported, err)
	}
	external := &pool.External{Kind: driver.PinnedMemory, ReadOnly: !writable}
	backend, claimed := d.Props.Backend, exact.RoundedOut(registrar.RegisterUnit())
	if !claim(backend, claimed, external) {
		return nil, errRegistered(registrar.RegisterUnit())
	}
	p, unregister, err := registrar.Register(data, !writable)
	if err != nil {
		registered.Free(backend, claimed)
		return nil, d.Check(err)
	}
	external.Span = driver.Span{Ptr: p, Size: len(data)}
	external.Undo = func() error {
		defer registered.Free(backend, claimed)
		err := unregister()
		if err != nil {
			stillPinned.Store(&data[0], nil)
		}
		return err
	}
	return external, nil
}

// claim waits for earlier registrations of r that have ended, and reports false if one has not.
func claim(backend string, r hostrange.Range, external *pool.External) bool {
	for {
		holder, claimed := registered.Claim(backend, r, external)
		if claimed || !holder.AwaitUndo() {
			return claimed
		}
	}
}

func errRegistered(unit int) error {
	what := "overlaps"
	if unit > 1 {
		what = fmt.Sprintf("shares a page of %d bytes with", unit)
	}
	return fmt.Errorf("%w: the slice %s memory that is still registered: register the whole once, and take views of it", devices.ErrBadArgument, what)
}
