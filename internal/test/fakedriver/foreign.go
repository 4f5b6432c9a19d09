package fakedriver

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/driver"
)

func (s stream) Lend() (driver.Handles, error) {
	err := s.submit(Lend, func() error {
		g := s.dev.gpu
		g.driver.loans++
		s.loan = g.driver.loans
		return nil
	})
	if err != nil {
		return driver.Handles{}, err
	}
	// Until TakeBack, any command from Hoist is a second caller.
	s.submitting.enter(s.dev, "a stream's commands")
	return driver.Handles{Context: 1, Device: uintptr(slices.Index(s.dev.gpu.driver.gpus, s.dev.gpu)), Stream: s.loan, InOrder: true}, nil
}

func (s stream) TakeBack() error {
	defer s.submitting.leave()
	return s.dev.closingCall(TakeBack, func() { s.loan = 0 })
}

// Library is other code that uses a GPU through its driver, as cuBLAS does.
type Library struct{ gpu *GPU }

// LibraryOn returns another user of the GPU with that handle. It reports false unless a fake driver is installed.
func LibraryOn(device uintptr) (Library, bool) {
	if installed == nil {
		return Library{}, false
	}
	return Library{installed.gpus[device]}, true
}

// onLoan calls f with the stream that has been lent under that handle.
func (l Library) onLoan(handle uintptr, f func(*Stream)) {
	l.gpu.change(func() {
		i := slices.IndexFunc(l.gpu.streams, func(s *Stream) bool { return s.loan == handle })
		if handle == 0 || i < 0 {
			l.gpu.driver.violateLocked("a library used a stream that is not lent")
			return
		}
		f(l.gpu.streams[i])
	})
}

// Copy enqueues a copy of n bytes on a stream that is lent.
func (l Library) Copy(stream, dst, src uintptr, n int) {
	l.onLoan(stream, func(s *Stream) {
		s.pushStepLocked(&driver.Step{Dst: driver.Ptr{Addr: dst}, Src: driver.Ptr{Addr: src}, N: n}, nil)
	})
}

// Alloc returns device memory, for the engine whose stream is lent.
func (l Library) Alloc(stream uintptr, size int) (addr uintptr) {
	l.onLoan(stream, func(s *Stream) {
		a := s.dev.newAllocation(driver.DeviceMemory, size)
		l.gpu.driver.mapLocked(a)
		addr = a.addr
	})
	return addr
}

// Free undoes Alloc.
func (l Library) Free(addr uintptr) {
	d := l.gpu.driver
	l.gpu.change(func() {
		if a := d.findLocked(addr); a != nil && a.addr == addr {
			d.unmapLocked(a)
		} else {
			d.violateLocked("a library freed memory that it does not have")
		}
	})
}

func (d *device) Import(addr uintptr, size int) (release func(), err error) {
	return func() {}, d.call(Import, func() error {
		a := d.gpu.driver.findLocked(addr)
		switch {
		case a == nil:
			return driver.ErrUnknownAddress
		case a.kind == driver.PinnedMemory:
			return driver.ErrHostAddress
		case a.dev != d:
			return driver.ErrOtherDevice
		}
		return driver.CheckFits(addr, size, a.addr+uintptr(len(a.data)))
	})
}

func (d *device) RegisterUnit() int { return 1 }

func (d *device) Register(data []byte, _ bool) (driver.Ptr, func() error, error) {
	a := &allocation{dev: d, kind: driver.PinnedMemory, addr: driver.GoPtr(data).Addr, data: data}
	drv := d.gpu.driver
	err := d.call(Register, func() error {
		if known := drv.findLocked(a.addr); known != nil && a.addr < known.addr+uintptr(len(known.data)) {
			return driver.ErrAlreadyPinned
		}
		drv.mapLocked(a)
		d.open["registration"]++
		return nil
	})
	unregister := func() error {
		return d.closingCall(Unregister, func() {
			drv.unmapLocked(a)
			d.open["registration"]--
		})
	}
	return a.ptr(), unregister, err
}
