package program

import (
	"errors"
	"maps"
	"slices"

	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// setCompiled gives b the signature of f, and the slots that package manifest lists for an image of that format.
func (b *Bound) setCompiled(f *goFunc, format images.Format) {
	b.setSignature(f.params, "")
	b.slots = nil
	b.prints = f.compiled.Prints
	b.checked = len(f.compiled.Checks) > 0 || b.prints
	var hidden []driver.Slot
	hide := func(kind driver.SlotKind) {
		hidden, b.size = append(hidden, driver.Slot{Kind: kind, Offset: b.size, Size: 8}), b.size+8
	}
	for i := range b.params {
		p := &b.params[i]
		if p.slot.Kind != driver.ValueSlot {
			b.slots, p.lengthAt, p.elemSize = append(b.slots, p.slot), b.size, p.Type.Elem.Size
			hide(driver.ValueSlot)
			continue
		}
		count, each := manifest.Words(p.slot.Size)
		for word := range count {
			b.slots = append(b.slots, driver.Slot{Offset: p.slot.Offset + word*each, Size: each})
		}
	}
	var passed, extern []driver.Slot
	b.passed, passed = passedSlots(f.compiled.Passed, format, b.size)
	b.size += 8 * len(passed)
	if format == images.SPIRV {
		hidden = append(hidden, passed...)
	} else {
		extern = passed
	}
	if b.prints {
		hide(driver.PointerSlot)
		hide(driver.PointerSlot)
	}
	if b.checked {
		hide(driver.PointerSlot)
	}
	b.slots = slices.Concat(b.slots, hidden, extern)
}

func (c *code) lacks(d *device.Device, name string) error {
	if c.funcs[name].compiled == nil || runsGo(d) || c.plan(d).kernels[name].image != nil {
		return nil
	}
	return c.noKernel(d, name)
}

// Unrunnable says why none of devs can run one of the compiled Go kernels, if none can.
func (p *Program) Unrunnable(devs ...*device.Device) error {
	c, err := p.open()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.funcs)) {
		var errs []error
		for _, d := range devs {
			errs = append(errs, c.lacks(d, name))
		}
		if !slices.Contains(errs, nil) {
			return errors.Join(errs...)
		}
	}
	return nil
}

func (c *code) noKernel(d *device.Device, name string) error {
	return c.noImage(d, "kernel "+name, func(img *image) bool {
		return slices.ContainsFunc(img.Kernels, func(k images.Kernel) bool { return k.Name == name })
	})
}
