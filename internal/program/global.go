package program

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
)

type globalKey struct {
	dev  *device.Device
	name string
}

// goVariable returns the memory that v points to.
func goVariable(v any) ([]byte, error) {
	p := reflect.ValueOf(v)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return nil, errors.New("it must be a pointer that is not nil")
	}
	if _, err := layout.Of(p.Type().Elem()); err != nil {
		return nil, err
	}
	return pointeeBytes(p), nil
}

// pointeeBytes is sound for a pointer to a type that holds no pointers.
func pointeeBytes(p reflect.Value) []byte {
	return unsafe.Slice((*byte)(p.UnsafePointer()), p.Type().Elem().Size())
}

// GlobalSizes returns the size of a variable in each form that has it. The caller does not change the list.
func (p *Program) GlobalSizes(name string) ([]int, error) {
	c, err := p.open()
	if err != nil {
		return nil, err
	}
	sizes, ok := c.globalSizes[name]
	if !ok {
		return nil, notFound("global", name, slices.Sorted(maps.Keys(c.globalSizes)))
	}
	return sizes, nil
}

// Global returns d's copy of a variable that GlobalSizes found. The program closes it.
func (p *Program) Global(d *device.Device, name string) (pool.Ref, error) {
	c, err := p.enter(d)
	if err != nil {
		return pool.Ref{}, err
	}
	defer d.Leave()
	key := globalKey{d, name}
	p.mu.Lock()
	known, ok := p.globals[key]
	p.mu.Unlock()
	if ok {
		return known, nil
	}
	fresh, err := p.wrapGlobal(c, d, name)
	if err != nil {
		return pool.Ref{}, err
	}
	p.mu.Lock()
	known, ok = p.globals[key]
	if !ok && !p.closed.Load() {
		p.globals[key] = fresh
		known = fresh
		fresh = pool.Ref{} // the program has it now
	}
	p.mu.Unlock()
	return known, errors.Join(fresh.Close(), p.Err())
}

func (p *Program) wrapGlobal(c *code, d *device.Device, name string) (pool.Ref, error) {
	if v := c.vars[name]; v != nil && runsGo(d) {
		return pool.Wrap(d, driver.Span{Ptr: driver.GoPtr(v), Size: len(v)}, false, func() {}), nil
	}
	s, ok := c.plan(d).globals[name]
	if !ok {
		return pool.Ref{}, c.noImage(d, "global "+name, func(img *image) bool {
			return slices.ContainsFunc(img.Globals, func(g images.Global) bool { return g.Name == name })
		})
	}
	b, index, err := p.find(c, d, s)
	if err != nil {
		return pool.Ref{}, err
	}
	described := s.image.Globals[s.index]
	span, err := b.module.Global(index, name)
	if err == nil && span.Size < described.Size {
		err = fmt.Errorf("%w: the driver gives it %d bytes, and the image %d", devices.ErrBadImage, span.Size, described.Size)
	}
	if err != nil {
		b.drop()
		return pool.Ref{}, fmt.Errorf("global %s: %w", name, d.Check(err))
	}
	span.Size = described.Size
	return pool.Wrap(d, span, described.ReadOnly, b.drop), nil
}

// Function returns the address of a function on d.
func (p *Program) Function(d *device.Device, name string) (uint64, error) {
	c, err := p.enter(d)
	if err != nil {
		return 0, err
	}
	defer d.Leave()
	s, ok := c.plan(d).functions[name]
	if !ok {
		var all []string
		for _, img := range c.images {
			all = append(all, img.Exports...)
		}
		slices.Sort(all)
		if !slices.Contains(all, name) {
			return 0, notFound("function", name, slices.Compact(all))
		}
		return 0, c.noImage(d, "function "+name, func(img *image) bool { return slices.Contains(img.Exports, name) })
	}
	b, index, err := p.find(c, d, s)
	if err != nil {
		return 0, err
	}
	defer b.drop()
	addr, err := b.module.Function(index, name)
	if err != nil {
		return 0, fmt.Errorf("function %s: %w", name, d.Check(err))
	}
	return addr, nil
}
