package levelzero

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
)

func (s *stream) Launch(l *driver.Launch) error {
	k := l.Kernel.(*kernel)
	in := k.instanceFor(s)
	mu := k.guard(in)
	s.mu.Lock()
	mu.Lock()
	err := s.launchLocked(k, in, l)
	mu.Unlock()
	s.mu.Unlock()
	return err
}

func (s *stream) launchLocked(k *kernel, in *instance, l *driver.Launch) error {
	to, proc := &s.compute, &ze.Fn.AppendLaunchKernel
	if l.Cooperative {
		to, proc = &s.cooperative, &ze.Fn.AppendLaunchCooperative
	}
	if err := s.prepareLocked(k, in, l); err != nil {
		return err
	}
	if err := s.enterLocked(to); err != nil {
		return err
	}
	if s.dev.platform.launchWithArguments && !l.Cooperative {
		return s.launchInOneCallLocked(k, in, l)
	}
	if err := s.setLocked(k, in, l); err != nil {
		return err
	}
	return s.appendLocked(proc, to.list, in.handle, s.groupsLocked(l), 0, 0, 0)
}

// prepareLocked gives in a handle that may reach all memory, and puts the arguments in s.args.
func (s *stream) prepareLocked(k *kernel, in *instance, l *driver.Launch) error {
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
	s.prints = s.prints || k.module.prints
	s.args.Set(l.Args, len(k.slots))
	return nil
}

// groupsLocked returns the address of the launch's counts of groups, valid until the next such call.
func (s *stream) groupsLocked(l *driver.Launch) uintptr {
	s.fixed.groups = ze.GroupCount{X: l.Groups[0], Y: l.Groups[1], Z: l.Groups[2]}
	return s.fixedAddr + unsafe.Offsetof(s.fixed.groups)
}

// setLocked sets the group size and the arguments on the handle.
func (s *stream) setLocked(k *kernel, in *instance, l *driver.Launch) error {
	if in.size != l.Size {
		in.size = [3]uint32{}
		if err := s.doLocked(&ze.Fn.KernelSetGroupSize, in.handle, uintptr(l.Size[0]), uintptr(l.Size[1]), uintptr(l.Size[2])); err != nil {
			return err
		}
		in.size = l.Size
	}
	return s.setArgumentsLocked(k, in, l.Args)
}

// setArgumentsLocked sets those that differ from the handle's last ones.
func (s *stream) setArgumentsLocked(k *kernel, in *instance, args []byte) error {
	proc := &ze.Fn.KernelSetArgumentValue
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
		// Filling the block here spares each argument the two calls that doLocked would add.
		s.block[0], s.block[1], s.block[2], s.block[3] = in.handle, uintptr(i), size, addr
		if err := s.dev.api.CallBlock(&s.block, proc).Err(proc); err != nil {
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
	table, base := s.args.Table, s.args.Addr
	for i := range k.slots {
		table[i] = base + uintptr(k.slots[i].Offset)
	}
	// A driver that has this call has in-order lists, and needs no lock on its engines.
	// So the call skips appendLocked, whose copying of arguments shows in a launch's time.
	s.sent++
	s.placeLaunchLocked(in.handle, l)
	proc := &ze.Fn.AppendLaunchWithArguments
	return s.dev.api.CallBlock(&s.block, proc).Err(proc)
}

// placeLaunchLocked puts the arguments of a launch in one call in s.block. The counts and
// the sizes are 12-byte structs, passed by value: through a pointer to a copy on
// Windows x64, and in two registers each elsewhere. It has no extensions and no events.
func (s *stream) placeLaunchLocked(kernel uintptr, l *driver.Launch) {
	// The words are stored one by one, because copying an array literal shows in a launch's time.
	b := &s.block
	b[0], b[1] = s.compute.list, kernel
	if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" {
		s.fixed.size = ze.GroupSize{X: l.Size[0], Y: l.Size[1], Z: l.Size[2]}
		b[2] = s.groupsLocked(l)
		b[3] = s.fixedAddr + unsafe.Offsetof(s.fixed.size)
		b[4] = s.args.TableAddr
		clear(b[5:9])
		return
	}
	pair := func(v *[3]uint32) uintptr { return uintptr(uint64(v[0]) | uint64(v[1])<<32) }
	b[2], b[3] = pair(&l.Groups), uintptr(l.Groups[2])
	b[4], b[5] = pair(&l.Size), uintptr(l.Size[2])
	b[6] = s.args.TableAddr
	clear(b[7:11])
}
