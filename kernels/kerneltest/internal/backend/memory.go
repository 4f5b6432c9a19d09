package backend

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/interp"
)

// Alloc watches only device memory for reads of what was never written, since
// the host writes the other kinds unseen.
func (d *device) Alloc(kind driver.MemoryKind, size int) (driver.Ptr, error) {
	if err := d.reserve(size); err != nil {
		return driver.Ptr{}, err
	}
	r := interp.NewRegion(size)
	var p driver.Ptr
	if kind == driver.DeviceMemory {
		r.Watch()
	} else {
		p = driver.GoPtr(r.Data)
	}
	d.memory.Add(r)
	p.Addr = uintptr(r.Address)
	return p, nil
}

func (d *device) reserve(size int) error {
	for {
		taken := d.allocated.Load()
		if int64(size) > memorySize-taken {
			return fmt.Errorf("%w: %d of the device's %d bytes are taken", devices.ErrOutOfMemory, taken, int64(memorySize))
		}
		if d.allocated.CompareAndSwap(taken, taken+int64(size)) {
			return nil
		}
	}
}

func (d *device) Renew(p driver.Ptr, size int) {
	r, _ := d.memory.Find(uint64(p.Addr))
	r.Renew(size)
}

func (d *device) Free(_ driver.MemoryKind, p driver.Ptr, size int) error {
	d.memory.Remove(uint64(p.Addr))
	d.allocated.Add(-int64(size))
	return nil
}

func (d *device) RegisterUnit() int { return 1 }

// Register lets a program that pins its slices be tested as it is.
func (d *device) Register(data []byte, readOnly bool) (driver.Ptr, func() error, error) {
	r := &interp.Region{Data: data, ReadOnly: readOnly}
	d.memory.Add(r)
	p := driver.GoPtr(data)
	p.Addr = uintptr(r.Address)
	unregister := func() error {
		d.memory.Remove(r.Address)
		return nil
	}
	return p, unregister, nil
}

func (d *device) FreeMemory() (int64, error) { return memorySize - d.allocated.Load(), nil }
