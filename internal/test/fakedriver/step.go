package fakedriver

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// checkStepLocked refuses a launch, copy or fill whose arguments break the
// contract. Whether its memory exists is decided only when it runs.
func (d *device) checkStepLocked(call Call, step *driver.Step) error {
	if step.Launch.Kernel != nil {
		return d.checkLaunchLocked(call, &step.Launch)
	}
	if step.N <= 0 {
		return d.refuseLocked(call, "there are no bytes to write")
	}
	dst, src, n := step.Dst.Addr, step.Src.Addr, uintptr(step.N)
	width := uintptr(len(step.Pattern))
	switch {
	case width > maxFill || width&(width-1) != 0:
		return d.refuseLocked(call, "the pattern's length is not a power of two up to MaxFill")
	case width > 0 && (n%width != 0 || dst%width != 0):
		return d.refuseLocked(call, "the pattern's length does not divide the size and the address")
	case width > 0:
		return nil
	case dst < src+n && src < dst+n:
		return d.refuseLocked(call, "the ranges of a copy overlap")
	case d.pinnedLocked(dst) && d.pinnedLocked(src):
		return d.refuseLocked(call, "both sides of a copy are pinned")
	}
	return nil
}

func (d *device) pinnedLocked(addr uintptr) bool {
	a := d.gpu.driver.findLocked(addr)
	return a != nil && a.kind == driver.PinnedMemory
}

func (d *device) checkLaunchLocked(call Call, l *driver.Launch) error {
	k, ok := l.Kernel.(*kernel)
	switch {
	case !ok:
		return d.refuseLocked(call, "the kernel is not of this driver")
	case slices.Contains(l.Groups[:], 0) || slices.Contains(l.Size[:], 0):
		return d.refuseLocked(call, "the grid is empty")
	case l.Size[0]*l.Size[1]*l.Size[2] > maxGroupItems:
		return d.refuseLocked(call, "the group is too large")
	case l.Cooperative:
		return d.refuseLocked(call, "the device has no cooperative launches")
	case len(l.Args) != k.argBytes:
		return d.refuseLocked(call, "the arguments have the wrong size")
	case l.Checked != (len(k.form.checks) > 0 && !k.fused):
		return d.refuseLocked(call, "Checked is not as the kernel was compiled")
	}
	return k.module.checkLocked(d, call)
}

// pushStepLocked enqueues a copy of a step that has been checked. of is its graph, or nil.
func (s *Stream) pushStepLocked(step *driver.Step, of *graph) {
	c := s.pushLocked(opCopy)
	if of != nil {
		c.graph = of
		of.unfinished++
	}
	l := &step.Launch
	if l.Kernel != nil {
		c.op = opLaunch
		c.kernel = l.Kernel.(*kernel)
		c.kernel.module.unfinished++
		c.groups = l.Groups
		c.size = l.Size
		c.data = append(c.inline[:0], l.Args...)
		return
	}
	c.dst = step.Dst.Addr
	c.src = step.Src.Addr
	c.n = step.N
	if len(step.Pattern) > 0 {
		c.op = opFill
		c.data = append(c.inline[:0], step.Pattern...)
	}
}
