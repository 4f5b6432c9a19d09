package cuda

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

type kernel struct {
	dev    *device
	handle uintptr
	slots  []driver.Slot
	limits driver.KernelLimits
	// static is the size of the kernel's own shared memory. localBase is the
	// first shared address that is surely past it, or zero if no parameter
	// needs one: the driver's reserved bytes come first on some devices.
	static, localBase int
	hasLocal          bool
}

func (m *module) Kernel(_ int, name string, slots []driver.Slot) (driver.Kernel, error) {
	d := m.dev
	k := &kernel{dev: d, slots: slots}
	if err := d.api.Do(&cu.Fn.ModuleGetFunction, uintptr(unsafe.Pointer(&k.handle)), m.handle, uintptr(unsafe.Pointer(ffi.CString(name)))); err != nil {
		return nil, err
	}
	var threads, static int32
	if err := errors.Join(
		d.api.Do(&cu.Fn.FuncGetAttribute, uintptr(unsafe.Pointer(&threads)), cu.FuncMaxThreads, k.handle),
		d.api.Do(&cu.Fn.FuncGetAttribute, uintptr(unsafe.Pointer(&static)), cu.FuncSharedSize, k.handle),
	); err != nil {
		return nil, err
	}
	k.static = int(static)
	warp, dynamic := d.info.SubgroupSize, d.info.LocalMemory-k.static
	k.limits = driver.KernelLimits{MaxItems: int(threads), Subgroup: warp, Multiple: warp, MaxLocal: dynamic}
	has := func(kind driver.SlotKind) bool {
		return slices.ContainsFunc(slots, func(s driver.Slot) bool { return s.Kind == kind })
	}
	if k.hasLocal = has(driver.LocalSlot) || has(driver.ExternSlot); !k.hasLocal {
		return k, nil
	}
	if has(driver.LocalSlot) {
		k.localBase = alignLocal(k.static + d.reservedShared)
		k.limits.MaxLocal = d.info.LocalMemory - k.localBase
	}
	// Without this, a launch may ask for only 48 KiB.
	if err := d.api.Do(&cu.Fn.FuncSetAttribute, k.handle, cu.FuncMaxDynamicShared, uintptr(dynamic)); err != nil {
		return nil, err
	}
	return k, nil
}

func alignLocal(n int) int { return (n + driver.LocalAlign - 1) &^ (driver.LocalAlign - 1) }

func (k *kernel) Limits() driver.KernelLimits { return k.limits }

// place puts args in s as kernelParams, and returns the launch's dynamic
// shared memory. Each local argument becomes an address in that, past any
// extern array, which the driver puts at its start.
func (k *kernel) place(s *ffi.Scratch, args []byte) (shared int) {
	args = s.Set(args, len(k.slots))
	shared = k.padding()
	if last := len(k.slots) - 1; last >= 0 && k.slots[last].Kind == driver.ExternSlot {
		shared += alignLocal(int(binary.LittleEndian.Uint64(args[k.slots[last].Offset:])))
	}
	for i, slot := range k.slots {
		s.Table[i] = s.Addr + uintptr(slot.Offset)
		if slot.Kind == driver.LocalSlot {
			size := int(binary.LittleEndian.Uint64(args[slot.Offset:]))
			binary.LittleEndian.PutUint64(args[slot.Offset:], uint64(k.static+shared))
			shared += alignLocal(size)
		}
	}
	return shared
}

// padding is the dynamic shared memory that lies before the first local argument.
func (k *kernel) padding() int { return max(0, k.localBase-k.static) }

func (k *kernel) Resident(size [3]uint32, local int) (int, error) {
	var perUnit int32
	err := k.dev.api.Do(&cu.Fn.OccupancyMaxBlocks, uintptr(unsafe.Pointer(&perUnit)), k.handle,
		uintptr(size[0]*size[1]*size[2]), uintptr(k.padding()+local))
	return int(perUnit) * k.dev.info.ComputeUnits, err
}
