package levelzero

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Lend hands out the compute lane's list. The stream stays locked until TakeBack,
// because a list is for one thread at a time, even to ask whether it is idle.
func (s *stream) Lend() (driver.Handles, error) {
	d := s.dev
	s.mu.Lock()
	err := s.enterLocked(&s.compute)
	if err == nil && s.unordered {
		err = s.barrierLocked(0)
	}
	if err != nil {
		s.mu.Unlock()
		return driver.Handles{}, err
	}
	if d.platform.createsAlone {
		d.platform.loans.RLock()
	}
	return driver.Handles{
		Driver: d.platform.handle, Context: d.context, Device: d.handle, Stream: s.compute.list, InOrder: d.platform.inOrder,
	}, nil
}

// TakeBack counts whatever the other code has appended as one command.
func (s *stream) TakeBack() error {
	platform := s.dev.platform
	if platform.createsAlone {
		platform.loans.RUnlock()
	}
	s.sent++
	s.unordered = !platform.inOrder
	s.patterns++ // It may have been a fill.
	s.mu.Unlock()
	return nil
}

// awaitLoans locks p.loans. It never queues for the lock, since one slow loan would then hold up all later ones.
func (p *platform) awaitLoans() {
	for !p.loans.TryLock() {
		time.Sleep(20 * time.Microsecond)
	}
}

func (d *device) Import(addr uintptr, size int) (release func(), err error) {
	if err := d.acquire(); err != nil {
		return nil, err
	}
	memoryType, owner, err := d.allocationAt(addr)
	switch {
	case err != nil:
		return nil, err
	case memoryType == ze.MemoryUnknown:
		return nil, fmt.Errorf("%w in the context that Stream.Native gives", driver.ErrUnknownAddress)
	case memoryType != ze.MemoryDevice && memoryType != ze.MemoryShared:
		return nil, driver.ErrHostAddress
	case owner != 0 && owner != d.handle:
		return nil, driver.ErrOtherDevice
	}
	var base, whole uintptr
	if err := d.api.Do(&ze.Fn.MemGetAddressRange, d.context, addr, uintptr(unsafe.Pointer(&base)), uintptr(unsafe.Pointer(&whole))); err != nil {
		return nil, err
	}
	if err := driver.CheckFits(addr, size, base+whole); err != nil {
		return nil, err
	}
	kind := driver.DeviceMemory
	if memoryType == ze.MemoryShared {
		kind = driver.SharedMemory
	}
	d.platform.indirect.Or(indirectFlags[kind])
	// Its owner may free the memory next, and another allocation may then get its address.
	return func() { d.platform.frees.Add(1) }, nil
}

// allocationAt returns the type of the memory at addr, and the device that it is of, if any.
func (d *device) allocationAt(addr uintptr) (memoryType uint32, owner uintptr, err error) {
	props := ze.AllocationProperties{Header: ze.Header{Type: ze.TypeAllocationProperties}}
	err = d.api.Do(&ze.Fn.MemGetAllocProperties, d.context, addr, uintptr(unsafe.Pointer(&props)), uintptr(unsafe.Pointer(&owner)))
	return props.MemoryType, owner, err
}

// RegisterUnit is a page, since the driver maps nothing less.
func (d *device) RegisterUnit() int { return os.Getpagesize() }

func (d *device) Register(data []byte, readOnly bool) (driver.Ptr, func() error, error) {
	if err := d.checkRegisters(readOnly); err != nil {
		return driver.Ptr{}, nil, err
	}
	if err := d.acquire(); err != nil {
		return driver.Ptr{}, nil, err
	}
	p := driver.GoPtr(data)
	// Intel's driver does not look for this itself, and would lose track of the first allocation.
	memoryType, _, err := d.allocationAt(p.Addr)
	if err != nil {
		return driver.Ptr{}, nil, err
	}
	if memoryType != ze.MemoryUnknown {
		return driver.Ptr{}, nil, driver.ErrAlreadyPinned
	}
	page := uintptr(d.RegisterUnit())
	skipped := p.Addr % page
	size := (skipped + uintptr(len(data)) + page - 1) / page * page
	mapped, err := d.mapPages(p.Addr-skipped, size, readOnly)
	if err != nil {
		return driver.Ptr{}, nil, err
	}
	d.platform.indirect.Or(ze.IndirectHost)
	p.Addr = mapped + skipped
	return p, func() error { return d.Free(driver.PinnedMemory, driver.Ptr{Addr: mapped}, int(size)) }, nil
}

func (d *device) checkRegisters(readOnly bool) error {
	const instead = "update the driver, or use queue.Upload and queue.Download instead"
	switch {
	case !d.platform.extensions[ze.ExtMapSystemMemory]:
		return fmt.Errorf("%w: the driver lacks %s, which Intel's has from release 25.44: %s", devices.ErrUnsupported, ze.ExtMapSystemMemory, instead)
	case readOnly && !d.platform.mapsReadOnly:
		return fmt.Errorf("%w: the driver cannot pin read-only memory, which Intel's can from release 26.18: %s", devices.ErrUnsupported, instead)
	}
	return nil
}

// mapPages makes a host allocation of whole pages that the process has, and returns its address.
func (d *device) mapPages(start, size uintptr, readOnly bool) (mapped uintptr, err error) {
	var pins ffi.Pins
	defer pins.Unpin()
	next := ffi.Pin(&pins, &ze.MapSystemMemoryDesc{Header: ze.Header{Type: ze.TypeMapSystemMemoryDesc}, Memory: start, Size: uint64(size)})
	desc := ze.HostAllocDesc{Header: ze.Header{Type: ze.TypeHostAllocDesc, Next: d.relaxLimits(&pins, int(size), next)}}
	if readOnly {
		desc.Flags = ze.HostAllocReadOnly
	}
	err = d.api.Do(&ze.Fn.MemAllocHost, d.context, ffi.Pin(&pins, &desc), size, 0, uintptr(unsafe.Pointer(&mapped)))
	// Intel's driver reports a lack of memory for all that the system does not let it pin.
	if err != nil && !errors.Is(err, devices.ErrDeviceLost) {
		return 0, driver.CannotPin(err)
	}
	return mapped, err
}
