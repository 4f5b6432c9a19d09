package levelzero

import (
	"errors"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// alignment suits the widest vector type and fill pattern.
const alignment = 128

var indirectFlags = [driver.MemoryKinds]uint32{ze.IndirectDevice, ze.IndirectHost, ze.IndirectShared}

func (d *device) Alloc(kind driver.MemoryKind, size int) (driver.Ptr, error) {
	if err := d.acquire(); err != nil {
		return driver.Ptr{}, err
	}
	// Intel's driver takes every page of shared memory from the host at each launch.
	// A system call on such a page fails, and a write at that moment is lost.
	if kind == driver.SharedMemory && !d.platform.config.SharedMigration {
		kind = driver.PinnedMemory
	}
	var pins ffi.Pins
	defer pins.Unpin()
	relaxed := d.relaxLimits(&pins, size, 0)
	onDevice := ffi.Pin(&pins, &ze.DeviceAllocDesc{Header: ze.Header{Type: ze.TypeDeviceAllocDesc, Next: relaxed}})
	onHost := ffi.Pin(&pins, &ze.HostAllocDesc{Header: ze.Header{Type: ze.TypeHostAllocDesc, Next: relaxed}})

	var p driver.Ptr
	var err error
	switch kind {
	case driver.DeviceMemory:
		err = d.api.Do(&ze.Fn.MemAllocDevice, d.context, onDevice, uintptr(size), alignment, d.handle, uintptr(unsafe.Pointer(&p.Addr)))
		if err == nil {
			err = d.makeResident(p, size)
		}
	case driver.PinnedMemory:
		err = d.api.Do(&ze.Fn.MemAllocHost, d.context, onHost, uintptr(size), alignment, uintptr(unsafe.Pointer(&p.Host)))
		p.Addr = uintptr(p.Host)
	default:
		ffi.AdmitFaultHandler(func() {
			err = d.api.Do(&ze.Fn.MemAllocShared, d.context, onDevice, onHost, uintptr(size), alignment, d.handle, uintptr(unsafe.Pointer(&p.Host)))
		})
		p.Addr = uintptr(p.Host)
	}
	if err != nil {
		return driver.Ptr{}, err
	}
	d.platform.indirect.Or(indirectFlags[kind])
	return p, nil
}

// relaxLimits returns the chain of extensions next, behind one that allows the size if it needs that.
func (d *device) relaxLimits(pins *ffi.Pins, size int, next uintptr) uintptr {
	if uint64(size) <= d.properties.MaxAlloc || !d.platform.extensions[ze.ExtRelaxedLimits] {
		return next
	}
	return ffi.Pin(pins, &ze.RelaxedLimitsDesc{Header: ze.Header{Type: ze.TypeRelaxedLimitsDesc, Next: next}, Flags: ze.RelaxedMaxSize})
}

// makeResident reports a lack of memory now, and not at some later launch:
// drivers allocate lazily. One that cannot do it loses nothing else.
func (d *device) makeResident(p driver.Ptr, size int) error {
	err := d.api.Do(&ze.Fn.ContextMakeMemoryResident, d.context, d.handle, p.Addr, uintptr(size))
	if !errors.Is(err, devices.ErrOutOfMemory) && !errors.Is(err, devices.ErrDeviceLost) {
		return nil
	}
	return errors.Join(err, d.Free(driver.DeviceMemory, p, size))
}

func (d *device) Free(_ driver.MemoryKind, p driver.Ptr, _ int) error {
	d.platform.frees.Add(1)
	return d.api.Do(&ze.Fn.MemFree, d.context, p.Addr)
}
