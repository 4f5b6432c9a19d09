package levelzero

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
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
	module    uintptr
	name      string
	slots     []driver.Slot
	prints    bool
	limits    driver.KernelLimits
	instances [32]instance
}

// instance is a kernel handle, and what was last set on it.
type instance struct {
	mu       sync.Mutex // guards what follows
	handle   uintptr    // zero until first use
	indirect uint32
	size     [3]uint32
	args     []byte // empty if they are not known
	frees    uint64 // platform.frees when they were set
}

func (m *module) Kernel(image int, name string, slots []driver.Slot) (driver.Kernel, error) {
	d := m.dev
	k := &kernel{dev: d, module: m.handles[image], name: name, slots: slots, prints: m.prints}
	first := &k.instances[0]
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
	if err := k.dev.api.Do(&ze.Fn.KernelCreate, k.module, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&handle))); err != nil {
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

// Resident takes the lower of what the driver says for the size, which it
// reads from the handle, and what local memory allows.
func (k *kernel) Resident(size [3]uint32, local int) (int, error) {
	var in instance
	if err := k.create(&in); err != nil {
		return 0, err
	}
	api, info := k.dev.api, &k.dev.info
	var groups uint32
	err := api.Do(&ze.Fn.KernelSetGroupSize, in.handle, uintptr(size[0]), uintptr(size[1]), uintptr(size[2]))
	if err == nil {
		err = api.Do(&ze.Fn.KernelSuggestCooperative, in.handle, uintptr(unsafe.Pointer(&groups)))
	}
	resident := int(groups)
	if local += info.LocalMemory - k.limits.MaxLocal; local > 0 {
		resident = min(resident, info.ComputeUnits*(info.LocalMemory/local))
	}
	return resident, errors.Join(err, api.Do(&ze.Fn.KernelDestroy, in.handle))
}

func (k *kernel) instanceFor(s *stream) *instance { return &k.instances[s.id%uint32(len(k.instances))] }

func (s *stream) Launch(l *driver.Launch) error {
	k := l.Kernel.(*kernel)
	in := k.instanceFor(s)
	s.mu.Lock()
	in.mu.Lock()
	err := s.launchLocked(s.list, k, in, l)
	in.mu.Unlock()
	s.mu.Unlock()
	return err
}

// launchLocked appends to the stream's list, or to a graph's. Those take the
// older calls, which are the ones that mutable lists are specified for.
func (s *stream) launchLocked(list uintptr, k *kernel, in *instance, l *driver.Launch) error {
	if in.handle == 0 {
		if err := k.create(in); err != nil {
			return err
		}
	}
	if flags := s.dev.platform.indirect.Load(); flags != in.indirect {
		if err := s.doLocked(&ze.Fn.KernelSetIndirectAccess, in.handle, uintptr(flags)); err != nil {
			return err
		}
		in.indirect = flags
	}
	s.prints = s.prints || k.prints
	s.args.Set(l.Args, len(k.slots))
	s.fixed.groups = ze.GroupCount{X: l.Groups[0], Y: l.Groups[1], Z: l.Groups[2]}
	if s.dev.platform.launchWithArguments && !l.Cooperative && list == s.list {
		return s.launchInOneCallLocked(k, in, l)
	}
	if in.size != l.Size {
		in.size = [3]uint32{}
		if err := s.doLocked(&ze.Fn.KernelSetGroupSize, in.handle, uintptr(l.Size[0]), uintptr(l.Size[1]), uintptr(l.Size[2])); err != nil {
			return err
		}
		in.size = l.Size
	}
	if err := s.setArgumentsLocked(k, in, l.Args); err != nil {
		return err
	}
	groups := s.fixedAddr + unsafe.Offsetof(s.fixed.groups)
	if l.Cooperative {
		return s.detourLocked(&s.cooperative, func(list, signal, waits uintptr) error {
			return s.submitLocked(&ze.Fn.AppendLaunchCooperative, list, in.handle, groups, signal, 1, waits)
		})
	}
	return s.appendLocked(&ze.Fn.AppendLaunchKernel, list, in.handle, groups, 0, 0, 0)
}

// setArgumentsLocked sets those that differ from the handle's last ones.
func (s *stream) setArgumentsLocked(k *kernel, in *instance, args []byte) error {
	frees := s.dev.platform.frees.Load()
	last := in.args
	known := len(last) > 0 && in.frees == frees
	in.args = last[:0]
	for i, slot := range k.slots {
		value := args[slot.Offset:][:slot.Size]
		if known && bytes.Equal(value, last[slot.Offset:][:slot.Size]) {
			continue
		}
		size, addr := s.argumentLocked(slot, value)
		if err := s.doLocked(&ze.Fn.KernelSetArgumentValue, in.handle, uintptr(i), size, addr); err != nil {
			return err
		}
	}
	in.args, in.frees = append(in.args, args...), frees
	return nil
}

// argumentLocked returns the size and the address that stand for a value in s.args.
func (s *stream) argumentLocked(slot driver.Slot, value []byte) (size, addr uintptr) {
	switch {
	case slot.Kind == driver.LocalSlot:
		return uintptr(binary.LittleEndian.Uint64(value)), 0
	case slot.Kind == driver.PointerSlot && binary.LittleEndian.Uint64(value) == 0:
		return uintptr(slot.Size), 0 // Intel's older drivers look for an allocation at address zero
	}
	return uintptr(slot.Size), s.args.Addr + uintptr(slot.Offset)
}

func (s *stream) launchInOneCallLocked(k *kernel, in *instance, l *driver.Launch) error {
	// The call overwrites the handle's state.
	in.size, in.args = [3]uint32{}, in.args[:0]
	for i, slot := range k.slots {
		s.args.Table[i] = s.args.Addr + uintptr(slot.Offset)
	}
	// The counts and the sizes are 12-byte structs, passed by value: through a
	// pointer to a copy on Windows x64, and in two registers each elsewhere.
	proc := &ze.Fn.AppendLaunchWithArguments
	if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" {
		s.fixed.size = ze.GroupSize{X: l.Size[0], Y: l.Size[1], Z: l.Size[2]}
		return s.appendLocked(proc, s.list, in.handle,
			s.fixedAddr+unsafe.Offsetof(s.fixed.groups), s.fixedAddr+unsafe.Offsetof(s.fixed.size), s.args.TableAddr, 0, 0, 0, 0)
	}
	pair := func(v [3]uint32) uintptr { return uintptr(uint64(v[0]) | uint64(v[1])<<32) }
	return s.appendLocked(proc, s.list, in.handle,
		pair(l.Groups), uintptr(l.Groups[2]), pair(l.Size), uintptr(l.Size[2]), s.args.TableAddr, 0, 0, 0, 0)
}
