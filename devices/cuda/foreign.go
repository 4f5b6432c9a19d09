package cuda

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Lend makes the device's context the thread's, which is where libraries look for it.
func (s *stream) Lend() (driver.Handles, error) {
	context := s.api.PreludeArg
	s.submit[0] = context
	err := s.dev.bare.CallBlock(&s.submit, &cu.Fn.CtxSetCurrent).Err(&cu.Fn.CtxSetCurrent)
	return driver.Handles{Context: context, Device: s.dev.handle, Stream: s.handle, InOrder: true}, err
}

var errCaptured = fmt.Errorf("%w: it left the stream capturing a graph, so what it enqueued since the capture began has not run", devices.ErrBadArgument)

// TakeBack ends a capture that the other code left open, since that would swallow
// every later command. Asking about one also puts the device's context back on the thread.
func (s *stream) TakeBack() error {
	if err := s.do(&cu.Fn.StreamIsCapturing, s.handle, s.captureAddr); err != nil {
		return err
	}
	if s.capture == cu.CaptureNone {
		return nil
	}
	// A capture that has gone wrong also ends, but with an error and no graph.
	var graph uintptr
	if s.api.Call(&cu.Fn.StreamEndCapture, s.handle, uintptr(unsafe.Pointer(&graph))) != cu.Success {
		return errCaptured
	}
	return errors.Join(errCaptured, s.api.Do(&cu.Fn.GraphDestroy, graph))
}

// allocation is what the driver knows about an address. Its memoryType is zero if that is nothing.
type allocation struct {
	context, start, size uintptr
	memoryType, managed  uint32
	ordinal              int32
}

func allocationAt(api *cu.Caller, addr uintptr) (*allocation, error) {
	var pins ffi.Pins
	defer pins.Unpin()
	a := new(allocation)
	asked := [...]uint32{cu.PointerContext, cu.PointerRangeStart, cu.PointerRangeSize, cu.PointerMemoryType, cu.PointerIsManaged, cu.PointerOrdinal}
	answers := [len(asked)]uintptr{
		ffi.Pin(&pins, &a.context), ffi.Pin(&pins, &a.start), ffi.Pin(&pins, &a.size),
		ffi.Pin(&pins, &a.memoryType), ffi.Pin(&pins, &a.managed), ffi.Pin(&pins, &a.ordinal),
	}
	return a, api.Do(&cu.Fn.PointerGetAttributes, uintptr(len(asked)), ffi.Pin(&pins, &asked), ffi.Pin(&pins, &answers), addr)
}

func (d *device) Import(addr uintptr, size int) (release func(), err error) {
	api, err := d.context()
	if err != nil {
		return nil, err
	}
	a, err := allocationAt(api, addr)
	switch {
	case err != nil:
		return nil, err
	case a.memoryType == 0:
		return nil, driver.ErrUnknownAddress
	case a.managed != 0:
		// Every context on every device reaches managed memory.
	case a.memoryType != cu.MemoryDevice:
		return nil, driver.ErrHostAddress
	case int(a.ordinal) != d.ordinal:
		return nil, driver.ErrOtherDevice
	case a.context != 0 && a.context != api.PreludeArg:
		return nil, fmt.Errorf("%w: the memory belongs to another context than the device's primary one", devices.ErrBadArgument)
	}
	end, err := mappedUpTo(api, addr, min(addr+uintptr(size), a.start+a.size))
	if err != nil {
		return nil, err
	}
	return func() {}, driver.CheckFits(addr, size, end)
}

// mappedUpTo returns where the memory from addr on ends, or limit if that comes first.
// A library that manages virtual memory itself may have backed only parts of an allocation.
func mappedUpTo(api *cu.Caller, addr, limit uintptr) (uintptr, error) {
	for addr < limit {
		var base, size uintptr
		result := api.Call(&cu.Fn.MemGetAddressRange, uintptr(unsafe.Pointer(&base)), uintptr(unsafe.Pointer(&size)), addr)
		if result == cu.ErrorNotFound || result == cu.ErrorInvalidValue {
			return addr, nil
		}
		if result != cu.Success {
			return 0, result.Err(&cu.Fn.MemGetAddressRange)
		}
		addr = base + size
	}
	return limit, nil
}

// RegisterUnit is a byte: the driver pins whole pages, but lets registrations share them.
func (d *device) RegisterUnit() int { return 1 }

func (d *device) Register(data []byte, readOnly bool) (driver.Ptr, func() error, error) {
	api, err := d.context()
	if err != nil {
		return driver.Ptr{}, nil, err
	}
	var flags uintptr = cu.HostRegisterPortable | cu.HostRegisterDeviceMap
	if readOnly {
		flags |= cu.HostRegisterReadOnly
	}
	host := driver.GoPtr(data)
	if result := api.Call(&cu.Fn.MemHostRegister, host.Addr, uintptr(len(data)), flags); result != cu.Success {
		return driver.Ptr{}, nil, whyNotRegistered(api, host.Addr, result)
	}
	unregister := func() error { return api.Do(&cu.Fn.MemHostUnregister, host.Addr) }
	// Some systems give the device another address for it.
	p := driver.Ptr{Host: host.Host}
	if err := api.Do(&cu.Fn.MemHostGetDevicePointer, uintptr(unsafe.Pointer(&p.Addr)), host.Addr, 0); err != nil {
		return driver.Ptr{}, nil, errors.Join(err, unregister())
	}
	return p, unregister, nil
}

// whyNotRegistered explains a refusal. The driver has the same result for memory
// that it allocated itself, and for memory that the system does not let it pin.
func whyNotRegistered(api *cu.Caller, addr uintptr, result cu.Result) error {
	refusal := result.Err(&cu.Fn.MemHostRegister)
	if errors.Is(refusal, devices.ErrOutOfMemory) || errors.Is(refusal, devices.ErrDeviceLost) {
		return refusal
	}
	if a, err := allocationAt(api, addr); result == cu.ErrorAlreadyRegistered || err == nil && a.memoryType != 0 {
		return driver.ErrAlreadyPinned
	}
	failure := &devices.DriverError{Call: cu.Fn.MemHostRegister.Name, Code: uint32(result), Name: result.String(), Kind: devices.ErrUnsupported}
	return driver.CannotPin(failure)
}
