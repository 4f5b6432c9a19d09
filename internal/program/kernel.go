package program

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Handle is a kernels.Program. Nothing in a Program refers to its Handle, so
// the program is closed when the user's last kernel, global or handle is gone.
type Handle struct{ program *Program }

// NewHandle returns the handle of p.
func NewHandle(p *Program) *Handle {
	h := &Handle{p}
	runtime.AddCleanup(h, (*Program).Close, p)
	return h
}

// Program returns nil for a nil or zero h. Keep h alive while using the result.
func (h *Handle) Program() *Program {
	if h == nil {
		return nil
	}
	return h.program
}

// Kernel is a kernels.Kernel.
type Kernel struct {
	handle *Handle
	name   string
	bound  []atomic.Pointer[Bound]
}

// Kernel finds a kernel in any of the program's forms.
func (h *Handle) Kernel(name string) (*Kernel, error) {
	p := h.Program()
	c, err := p.open()
	if err != nil {
		return nil, err
	}
	bound, ok := c.bindings[name]
	if !ok {
		return nil, notFound("kernel", name, p.kernelNames)
	}
	return &Kernel{h, name, bound}, nil
}

// Name returns the kernel's name, or "" for a nil k.
func (k *Kernel) Name() string {
	if k == nil {
		return ""
	}
	return k.name
}

// Bound is a kernel on one device. It is immutable, but for its caches.
type Bound struct {
	// What every launch reads comes first.
	program *Program
	dev     *device.Device
	native  driver.Kernel
	params  []param
	arity   int    // of the arguments that Pack takes as they are: len(params), or -1 if there is a flat
	size    int    // of the arguments
	id      uint64 // stands for it in caches, which must not keep it alive
	checked bool   // it reports failed checks, or prints
	prints  bool
	// atomic is like written, for atomics. It is nil unless they fault in some memory of the device.
	atomic func() []bool
	// fusion is nil unless the kernel has a fused entry for the device. flat shares it.
	fusion *fusion

	Name     string
	Limits   driver.KernelLimits
	build    *build // nil for a Go function
	slots    []driver.Slot
	extern   images.Use
	resident *residentCache
	// maxGroup is the image's MaxGroup if the device can run that, or zeros.
	maxGroup [3]int
	// written reports, for each of params, whether the kernel writes through it.
	// It reads the image at its first call, which few programs ever make. It is
	// nil for a Go function, whose device has no constants.
	written func() []bool
	// signature is nil unless the Go function needs one. Then flat is the same
	// kernel with an argument for each part, and has no flat of its own.
	signature *signature
	flat      *Bound
	passed    passedMemory
}

// ID tells kernels apart, until four billion have been bound.
func (b *Bound) ID() uint32 { return uint32(b.id) }

// OwnBytes returns the size of the arguments that a launch was given, which come before any hidden ones.
func (b *Bound) OwnBytes() int {
	if len(b.params) == 0 {
		return 0
	}
	last := b.params[len(b.params)-1].slot
	return last.Offset + roundUp(last.Size, 8)
}

// Native returns the driver's kernel.
func (b *Bound) Native() driver.Kernel { return b.native }

// OfLibrary reports whether the kernel is one of Hoist's own algorithms.
func (b *Bound) OfLibrary() bool { return b.program.library }

var lastID atomic.Uint64

// Ready is On for a kernel that has been built for d, and otherwise returns nil.
func (k *Kernel) Ready(d *device.Device) *Bound {
	if k != nil && d.Index < len(k.bound) {
		if b := k.bound[d.Index].Load(); b != nil && b.dev == d {
			return b
		}
	}
	return nil
}

// On returns k's form for d, building it at first use.
func (k *Kernel) On(d *device.Device) (*Bound, error) {
	if k == nil || k.handle == nil {
		return nil, fmt.Errorf("%w: the kernel is nil, or not one that a program returned", devices.ErrBadArgument)
	}
	if b := k.Ready(d); b != nil {
		return b, nil
	}
	defer runtime.KeepAlive(k)
	p := k.handle.program
	c, err := p.enter(d)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", k.name, err)
	}
	defer d.Leave()
	b, err := p.bind(c, d, k.name)
	if err != nil {
		return nil, err
	}
	// Under the mutex, a program that has closed meanwhile gets no new binding.
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Err(); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", k.name, err)
	}
	k.bound[d.Index].CompareAndSwap(nil, b)
	return k.bound[d.Index].Load(), nil
}

func (p *Program) bind(c *code, d *device.Device, name string) (*Bound, error) {
	b := &Bound{Name: name, program: p, dev: d, id: lastID.Add(1), resident: new(residentCache)}
	f := c.funcs[name]
	compiled := f != nil && f.compiled != nil
	if f != nil && runsGo(d) {
		b.setSignature(f.params, "")
		b.native = d.Driver.(driver.GoRunner).GoKernel(name, f.binder(b.slots))
		b.Limits = b.native.Limits()
		if compiled {
			b.Limits.Required = f.compiled.Group
		}
		b.applySignature(f)
		return b, nil
	}
	s, ok := c.plan(d).kernels[name]
	if !ok {
		return nil, c.noKernel(d, name)
	}
	if err := c.checkGroupMemory(d, name); err != nil {
		return nil, err
	}
	described := &s.image.Kernels[s.index]
	if i := slices.IndexFunc(described.Params, func(p images.Param) bool { return p.Type.Kind == images.Opaque }); i >= 0 {
		return nil, fmt.Errorf("%w: parameter %d of kernel %s is a texture, sampler or pipe", devices.ErrUnsupported, i+1, name)
	}
	if compiled {
		b.setCompiled(f, s.image.Format)
	} else {
		b.setSignature(described.Params, described.DynamicLocal)
	}
	if b.size > maxArgBytes {
		return nil, fmt.Errorf("%w: the parameters of kernel %s take %d bytes, and the limit is %d", devices.ErrUnsupported, name, b.size, maxArgBytes)
	}
	build, index, err := p.find(c, d, s)
	if err != nil {
		return nil, err
	}
	defer build.drop()
	b.native, err = build.kernel(index, name, b.slots)
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	if b.checked {
		build.explainChecks(name, f.compiled.Checks)
	}
	b.build = build
	b.Limits = b.native.Limits()
	if compiled {
		if err := b.reservePassed(f.compiled); err != nil {
			return nil, err
		}
		b.offerFusion(c, f, s.image)
	}
	if described.RequiredGroup != [3]int{} {
		b.Limits.Required = described.RequiredGroup
	}
	b.setMaxGroup(described.MaxGroup)
	b.setAccesses(c, s.image, compiled)
	b.applySignature(f)
	return b, nil
}

// maxArgBytes is more than any driver takes.
const maxArgBytes = 64 << 10

func (b *Bound) setSignature(params []images.Param, extern images.Use) {
	b.params, b.extern = make([]param, len(params), len(params)+1), extern
	add := func(kind driver.SlotKind, size int) {
		slot := driver.Slot{Kind: kind, Offset: b.size, Size: size}
		b.params[len(b.slots)].slot, b.slots = slot, append(b.slots, slot)
		b.size += (size + 7) &^ 7
	}
	for i, p := range params {
		switch b.params[i].Param = p; p.Type.Kind {
		case images.Pointer:
			add(driver.PointerSlot, 8)
		case images.Local:
			add(driver.LocalSlot, 8)
		default:
			add(driver.ValueSlot, p.Type.Size)
		}
	}
	if extern != "" {
		b.params = b.params[:len(params)+1]
		b.params[len(params)].Type = &images.Type{Kind: images.Local, Size: 8, Align: 8}
		add(driver.ExternSlot, 8)
	}
	b.arity = len(b.params)
}

// Hold keeps the kernel launchable until Drop, even if its program is closed.
func (b *Bound) Hold() error {
	p := b.program
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Err(); err != nil {
		return err
	}
	if b.build != nil {
		b.build.hold()
	}
	return nil
}

// Drop ends a Hold. No command that relied on it is unfinished.
func (b *Bound) Drop() {
	if b.build != nil {
		b.build.drop()
	}
}

// Occupancy returns how many groups of the given items and local bytes run at once.
func (b *Bound) Occupancy(items, local int) (int, error) {
	if err := b.dev.Enter(); err != nil {
		return 0, err
	}
	defer b.dev.Leave()
	if err := b.Hold(); err != nil {
		return 0, err
	}
	defer b.Drop()
	size := [3]int{items, 1, 1}
	if r := b.Limits.Required; r[0]*r[1]*r[2] == items {
		size = r
	}
	if err := b.checkGroup(size); err != nil {
		return 0, b.refuse(err)
	}
	if local < 0 || local > b.Limits.MaxLocal {
		return 0, b.refuse(b.tooMuchLocal(local))
	}
	return b.residentGroups([3]uint32{uint32(size[0]), uint32(size[1]), uint32(size[2])}, local)
}

func (b *Bound) refuse(err error) error {
	return fmt.Errorf("%w: kernel %s: %w", devices.ErrBadArgument, b.Name, err)
}

// Err says why the kernel cannot be launched any more, if it cannot.
func (b *Bound) Err() error { return cmp.Or(b.program.Err(), b.dev.Err()) }
