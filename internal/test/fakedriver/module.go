package fakedriver

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

type module struct {
	handle
	// globals never changes once the module is built.
	globals map[string]*allocation
}

func (d *device) Build(b *driver.Build) (driver.Module, error) {
	m := &module{globals: map[string]*allocation{}}
	err := d.call(Build, func() error {
		for _, img := range b.Images {
			if _, err := d.Rank(img); err != nil {
				return d.refuseLocked(Build, "Rank refuses one of the images")
			}
		}
		for _, img := range b.Images {
			for _, global := range img.Globals {
				m.defineLocked(d, global.Name, global.Size)
			}
		}
		m.handle = d.newHandleLocked("module")
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) defineLocked(d *device, name string, size int) {
	if m.globals[name] != nil {
		return
	}
	a := d.newAllocation(driver.DeviceMemory, size)
	copy(a.data, d.gpu.driver.initial[name])
	d.gpu.driver.mapLocked(a)
	m.globals[name] = a
}

func (m *module) Kernel(_ int, name string, slots []driver.Slot) (driver.Kernel, error) {
	k := &kernel{module: m, name: name}
	err := m.dev.call(FindKernel, func() error {
		k.findFormLocked(m.dev.gpu.driver)
		if k.form == nil {
			return fmt.Errorf("%w: the fake driver has not learned a Go form of it", devices.ErrUnsupported)
		}
		size := 0
		for _, slot := range slots {
			k.argBytes = max(k.argBytes, slot.Offset+wordAligned(slot.Size))
			// No parameter of a Go form stands for this slot.
			if slot.Kind != driver.ExternSlot {
				size = k.argBytes
			}
		}
		if size != k.wantedBytes() {
			return fmt.Errorf("%w: its arguments take %d bytes, and those of the fake driver's Go form %d",
				devices.ErrUnsupported, size, k.wantedBytes())
		}
		return m.checkLocked(m.dev, FindKernel)
	})
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (m *module) Global(_ int, name string) (driver.Span, error) {
	var span driver.Span
	err := m.dev.call(FindGlobal, func() error {
		a := m.globals[name]
		if a == nil {
			return notFound.of(FindGlobal)
		}
		span = driver.Span{Ptr: a.ptr(), Size: len(a.data)}
		return m.checkLocked(m.dev, FindGlobal)
	})
	return span, err
}

func (m *module) Function(int, string) (uint64, error) {
	return 0, fmt.Errorf("%w: like CUDA, the fake driver does not tell a function's address", devices.ErrUnsupported)
}

func (m *module) Close() error {
	return m.dev.closingCall(CloseModule, func() {
		if !m.closed {
			for _, a := range m.globals {
				m.dev.gpu.driver.unmapLocked(a)
			}
		}
		m.closeLocked()
	})
}

type kernel struct {
	module *module
	name   string
	form   *form
	// fused is set for the fused entry of the kernel of that name.
	fused bool
	// argBytes is the size of a launch's arguments.
	argBytes int
}

func (k *kernel) Limits() driver.KernelLimits {
	return driver.KernelLimits{MaxItems: maxGroupItems, Subgroup: subgroupSize, Multiple: subgroupSize, MaxLocal: localMemory}
}

func (k *kernel) Resident(size [3]uint32, local int) (int, error) {
	perUnit := threadsPerUnit * subgroupSize / int(size[0]*size[1]*size[2])
	if local > 0 {
		perUnit = min(perUnit, localMemory/local)
	}
	return computeUnits * perUnit, nil
}
