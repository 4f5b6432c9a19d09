package levelzero

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// kernel has a handle for each of several streams, because arguments live on
// the handle: launches on different streams then share no lock.
type kernel struct {
	dev       *device
	module    *module
	image     int
	name      string
	slots     []driver.Slot
	limits    driver.KernelLimits
	instances [32]instance
}

// instance is a kernel handle, and what was last set on it.
type instance struct {
	mu       sync.Mutex // guards what follows, unless the module prints
	handle   uintptr    // zero until first use
	indirect uint32
	size     [3]uint32
	args     []byte // empty if they are not known
	frees    uint64 // platform.frees when they were set
}

func (m *module) Kernel(image int, name string, slots []driver.Slot) (driver.Kernel, error) {
	d := m.dev
	k := &kernel{dev: d, module: m, image: image, name: name, slots: slots}
	first := &k.instances[0]
	defer k.lock(first).Unlock()
	if err := k.create(first); err != nil {
		return nil, err
	}
	var pins ffi.Pins
	defer pins.Unpin()
	props := ze.KernelProperties{Header: ze.Header{Type: ze.TypeKernelProperties}}
	preferred := &ze.PreferredGroupSize{Header: ze.Header{Type: ze.TypePreferredGroupSize}}
	if d.platform.has(1, 2) {
		props.Next = ffi.Pin(&pins, preferred)
	}
	if err := d.api.Do(&ze.Fn.KernelGetProperties, first.handle, uintptr(unsafe.Pointer(&props))); err != nil {
		return nil, errors.Join(err, k.close())
	}
	subgroup := max(1, int(props.MaxSubgroupSize))
	k.limits = driver.KernelLimits{
		MaxItems: d.info.MaxGroupItems, Subgroup: subgroup, Multiple: max(subgroup, int(preferred.Multiple)),
		Required: [3]int{int(props.RequiredX), int(props.RequiredY), int(props.RequiredZ)},
		MaxLocal: d.info.LocalMemory - int(props.LocalSize),
	}
	if props.MaxSubgroups > 0 {
		k.limits.MaxItems = min(k.limits.MaxItems, subgroup*int(props.MaxSubgroups))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kernels = append(m.kernels, k)
	return k, nil
}

func (k *kernel) create(in *instance) error {
	var pins ffi.Pins
	defer pins.Unpin()
	desc := ze.KernelDesc{Header: ze.Header{Type: ze.TypeKernelDesc}, Name: ffi.Pin(&pins, ffi.CString(k.name))}
	var handle uintptr
	if err := k.dev.api.Do(&ze.Fn.KernelCreate, k.module.handles[k.image], uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&handle))); err != nil {
		return err
	}
	in.handle = handle
	return nil
}

func (k *kernel) close() (err error) {
	for i := range k.instances {
		if handle := k.instances[i].handle; handle != 0 {
			err = errors.Join(err, k.dev.api.Do(&ze.Fn.KernelDestroy, handle))
		}
	}
	return err
}

func (k *kernel) Limits() driver.KernelLimits { return k.limits }

// Resident takes the lower of what the driver says, and what local memory allows.
// The driver reads the size and the local memory from a handle, and rounds the latter up.
func (k *kernel) Resident(size [3]uint32, local int) (int, error) {
	var in instance
	defer k.lock(&in).Unlock()
	if err := k.create(&in); err != nil {
		return 0, err
	}
	groups, err := k.suggestGroups(in.handle, size, local)
	info := &k.dev.info
	if local += info.LocalMemory - k.limits.MaxLocal; local > 0 {
		groups = min(groups, info.ComputeUnits*(info.LocalMemory/local))
	}
	return groups, errors.Join(err, k.dev.api.Do(&ze.Fn.KernelDestroy, in.handle))
}

func (k *kernel) suggestGroups(handle uintptr, size [3]uint32, local int) (int, error) {
	api := k.dev.api
	if err := api.Do(&ze.Fn.KernelSetGroupSize, handle, uintptr(size[0]), uintptr(size[1]), uintptr(size[2])); err != nil {
		return 0, err
	}
	// Only the total counts, so one parameter takes it all.
	i := slices.IndexFunc(k.slots, func(s driver.Slot) bool { return s.Kind == driver.LocalSlot })
	if i >= 0 && local > 0 {
		if err := api.Do(&ze.Fn.KernelSetArgumentValue, handle, uintptr(i), uintptr(local), 0); err != nil {
			return 0, err
		}
	}
	var groups uint32
	err := api.Do(&ze.Fn.KernelSuggestCooperative, handle, uintptr(unsafe.Pointer(&groups)))
	return int(groups), err
}

func (k *kernel) instanceFor(s *stream) *instance { return &k.instances[s.id%uint32(len(k.instances))] }

// guard returns the mutex to hold while an instance is used. All kernels of a module that prints share one.
func (k *kernel) guard(in *instance) *sync.Mutex {
	if k.module.prints {
		return &k.module.printers
	}
	return &in.mu
}

// lock takes an instance's guard, and returns it.
func (k *kernel) lock(in *instance) *sync.Mutex {
	mu := k.guard(in)
	mu.Lock()
	return mu
}
