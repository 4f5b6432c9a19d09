// Package program turns images and Go functions into kernels that a device
// can launch, and checks and packs each launch.
//
// A Program is parsed when it is loaded. For each device, a plan says which of
// its images serve it, and groups those that link with one another into units.
// A unit is built at first use, and equal units share one build.
//
// No mutex here is held while another of this package is taken, or while an
// image is built.
package program

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Source is kernels.Source.
type Source struct {
	Images       [][]byte
	Funcs        map[string]any
	Vars         map[string]any
	BuildOptions string
	Constants    map[uint32]any
	Manifest     string
}

// Program is a loaded Source.
type Program struct {
	closed   atomic.Bool
	registry *Registry
	node     list.Node[Program]
	// code becomes nil after the program or its registry has closed.
	code        atomic.Pointer[code]
	kernelNames []string
	// library reports that it is from LoadLibrary.
	library bool

	// mu guards what follows, each unit's outcome, and the setting of closed, of
	// code and of its bindings.
	mu      sync.Mutex
	builds  []*build
	globals map[globalKey]pool.Ref
}

var (
	errClosed       = fmt.Errorf("the program is %w", devices.ErrClosed)
	errEngineClosed = fmt.Errorf("the engine is %w", devices.ErrClosed)
)

// Err says why the program cannot be used, if it cannot.
func (p *Program) Err() error {
	switch {
	case p == nil:
		return fmt.Errorf("%w: the program is nil, or not one that an engine loaded", devices.ErrBadArgument)
	case p.closed.Load():
		return errClosed
	case p.registry.closed.Load():
		return errEngineClosed
	}
	return nil
}

// Close unloads the program once the commands so far have finished.
func (p *Program) Close() {
	p.mu.Lock()
	again := p.closed.Swap(true)
	builds, globals := p.builds, p.globals
	p.builds = nil
	p.globals = nil
	p.mu.Unlock()
	if again {
		return
	}
	for _, g := range globals {
		_ = g.Close() // fails only for a borrowed Ref
	}
	for _, b := range builds {
		b.release()
	}
	p.registry.remove(p)
	if c := p.dropCode(); c != nil {
		p.registry.closeFiles(c.files)
	}
}

// dropCode cuts the ways from the handles of a closed program to its images and
// functions. The first call returns the code. A graph keeps the kernels that it holds.
func (p *Program) dropCode() *code {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.code.Swap(nil)
	if c == nil {
		return nil
	}
	for _, onDevices := range c.bindings {
		for i := range onDevices {
			onDevices[i].Store(nil)
		}
	}
	return c
}

// KernelNames lists the kernels in order.
func (p *Program) KernelNames() []string { return slices.Clone(p.kernelNames) }

// open returns the program's code, or why it cannot be used.
func (p *Program) open() (*code, error) {
	if err := p.Err(); err != nil {
		return nil, err
	}
	if c := p.code.Load(); c != nil {
		return c, nil
	}
	return nil, p.Err() // it has closed since the first look
}

// openOn is open for use on d.
func (p *Program) openOn(d *device.Device) (*code, error) {
	c, err := p.open()
	if err != nil {
		return nil, err
	}
	if d.Engine != p.registry.engine {
		return nil, fmt.Errorf("%w: the program was loaded by another engine than that of %s", devices.ErrBadArgument, d.Props.ID)
	}
	return c, nil
}

// enter is openOn, and also enters d.
func (p *Program) enter(d *device.Device) (*code, error) {
	c, err := p.openOn(d)
	if err != nil {
		return nil, err
	}
	return c, d.Enter()
}

// Runs reports whether d has a form of every kernel and the memory for it, or says
// why it can use nothing of the program. It builds nothing.
func (p *Program) Runs(d *device.Device) (all bool, err error) {
	c, err := p.openOn(d)
	if err != nil {
		return false, err
	}
	pl := c.plan(d)
	kernels := len(pl.kernels)
	if runsGo(d) {
		kernels = len(c.funcs)
	}
	if kernels+len(pl.units) == 0 {
		return false, c.noImage(d, "the program", func(*image) bool { return true })
	}
	return kernels == len(c.bindings) && c.holdsAllGroupMemory(d), nil
}

// Build builds every unit for d. Cancelling ctx ends only the wait.
func (p *Program) Build(ctx context.Context, d *device.Device) error {
	if _, err := p.Runs(d); err != nil {
		return err
	}
	if err := p.Unrunnable(d); err != nil {
		return err
	}
	c, err := p.enter(d)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	d.Go(func() {
		defer d.Leave()
		for _, u := range c.plan(d).units {
			if err := p.buildWhole(c, d, u); err != nil {
				done <- err
				return
			}
		}
		done <- c.checkAllGroupMemory(d)
	})
	// A quick build may be over already, and select would then choose at random.
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// buildWhole builds a unit, and fails if d cannot run all of its kernels.
func (p *Program) buildWhole(c *code, d *device.Device, u *unit) error {
	b, err := p.built(c, d, u)
	if err != nil {
		return err
	}
	defer b.drop()
	if partial, ok := b.module.(driver.PartialModule); ok {
		return partial.Refusal()
	}
	return nil
}

// notFound names what there is instead.
func notFound(kind, name string, have []string) error {
	const shown = 12
	list := strings.Join(have[:min(shown, len(have))], ", ")
	if len(have) > shown {
		list += fmt.Sprintf(" and %d more", len(have)-shown)
	} else if list == "" {
		list = "none"
	}
	return fmt.Errorf("%s %s %w: the program has %s", kind, name, devices.ErrNotFound, list)
}

// valueBytes returns a copy of the memory of v, which holds no pointers.
func valueBytes(v reflect.Value) []byte {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return pointeeBytes(p)
}
