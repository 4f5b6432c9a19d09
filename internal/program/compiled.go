package program

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/manifest"
)

// readManifest ties the Go functions to the images that were compiled from them.
func (c *code) readManifest(text string) error {
	m, err := manifest.Parse(text)
	if err != nil {
		return fmt.Errorf("%w: the manifest cannot be read: %w", devices.ErrBadImage, err)
	}
	forms := map[string][]images.Kernel{}
	for _, img := range c.images {
		for _, k := range img.Kernels {
			forms[k.Name] = append(forms[k.Name], k)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Kernels)) {
		f := c.funcs[name]
		if f != nil {
			f.compiled = new(m.Kernels[name])
		}
		if f == nil || !f.matches(forms[name]) {
			return fmt.Errorf("%w: kernel %s has changed since it was compiled: run hoist gen again", devices.ErrBadImage, name)
		}
	}
	return nil
}

// matches reports whether each form of the kernel takes what a launch of f would give it.
func (f *goFunc) matches(forms []images.Kernel) bool {
	sized := func(p images.Param, size int) bool {
		if p.Type.Kind == images.Pointer || p.Type.Kind == images.Local {
			return p.Type.Elem.Size == size
		}
		return p.Type.Size == size
	}
	if g := f.compiled.Group; !slices.EqualFunc(f.params, f.compiled.Sizes, sized) || g != [3]int{} && min(g[0], g[1], g[2]) < 1 {
		return false
	}
	var b Bound
	b.setCompiled(f)
	fits := func(p images.Param, s driver.Slot) bool {
		return p.Type.Size == s.Size && (p.Type.Kind == images.Local) == (s.Kind == driver.LocalSlot) && (p.Type.Kind != images.Pointer || s.Kind == driver.PointerSlot)
	}
	for _, k := range forms {
		if !slices.EqualFunc(k.Params, b.slots, fits) {
			return false
		}
	}
	return true
}

// setCompiled gives b the signature of f, and the slots that package manifest lists.
func (b *Bound) setCompiled(f *goFunc) {
	b.setSignature(f.params, "")
	b.slots, b.checked = nil, len(f.compiled.Checks) > 0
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
	if b.checked {
		hide(driver.PointerSlot)
	}
	b.slots = append(b.slots, hidden...)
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
