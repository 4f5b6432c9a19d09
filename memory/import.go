package memory

import (
	"fmt"
	"reflect"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Import returns a buffer of the n elements at address, in device memory that
// another library has allocated. The driver must know them as one allocation on
// dev. On Level Zero that is in the engine's context, which queue.Stream.Native
// gives. The CPU has no such memory, and takes a slice through [Register].
//
// The memory is Hoist's to use until it calls release, which may be nil. It does
// so once, on another goroutine, when the buffer is closed or unreachable and its
// last command has finished, or else when the engine closes. If no command or
// graph uses the buffer, Close waits for release. If Import fails, release is
// never called. release must not close the engine.
//
// Import is unsafe: freeing the memory before release corrupts memory or loses
// the device. Hoist orders its commands only with work that went through Native.
func Import[T any](dev devices.Device, address uintptr, n int, release func()) (Buffer[T], error) {
	size, err := pool.SizeOf[T](n)
	if err != nil {
		return Buffer[T]{}, err
	}
	if t := reflect.TypeFor[T](); address%uintptr(t.Align()) != 0 {
		return Buffer[T]{}, fmt.Errorf("%w: the address %#x is not aligned to the %d bytes that %s needs", devices.ErrBadArgument, address, t.Align(), t)
	}
	return adopt[T](dev, release, func(d *device.Device) (*pool.External, error) {
		external, err := importBytes(d, address, size)
		if err != nil {
			return nil, fmt.Errorf("importing %d bytes at %#x on %s: %w", size, address, d.Props.ID, err)
		}
		return external, nil
	})
}

func importBytes(d *device.Device, address uintptr, size int) (*pool.External, error) {
	importer, ok := d.Driver.(driver.Importer)
	if !ok {
		return nil, fmt.Errorf("%w: other libraries cannot allocate on this device: for a slice, use Register", devices.ErrUnsupported)
	}
	// Libraries give any address, or none, for an empty array.
	if size == 0 {
		return &pool.External{Kind: driver.DeviceMemory}, nil
	}
	if address == 0 {
		return nil, driver.ErrUnknownAddress
	}
	forget, err := importer.Import(address, size)
	if err != nil {
		return nil, d.Check(err)
	}
	undo := func() error {
		forget()
		return nil
	}
	return &pool.External{Span: driver.Span{Ptr: driver.Ptr{Addr: address}, Size: size}, Kind: driver.DeviceMemory, Undo: undo}, nil
}

// adopt makes a buffer of the memory that take has made known to the driver.
func adopt[T any](dev devices.Device, release func(), take func(*device.Device) (*pool.External, error)) (Buffer[T], error) {
	d, err := device.Of(dev)
	if err != nil {
		return Buffer[T]{}, err
	}
	if err := d.Enter(); err != nil {
		return Buffer[T]{}, err
	}
	defer d.Leave()
	external, err := take(d)
	if err != nil {
		return Buffer[T]{}, err
	}
	external.Release = release
	return Buffer[T](pool.As[T](pool.Adopt(d, external))), nil
}
