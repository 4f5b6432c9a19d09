// Package kernels holds programs, their kernels, and the shapes of launches. It
// also has what a kernel written in Go calls: [Group] and [Item], variables for
// each item ([PerItem]), collectives such as [Sum], atomics, and [Float16].
//
// An engine loads a [Source] as a [Program]. One [Kernel] handle serves every
// device and goroutine: each device takes the form that it can run, and builds
// it at first use. Package queue launches it.
package kernels

import (
	"context"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/program"
)

// Source is what a program is made of. It has at least one image or function.
type Source struct {
	// Images are files in any format that package images reads. They may be
	// forms of one module for different devices, modules that call each other,
	// or both. They are copied.
	Images [][]byte
	// Funcs are the kernels that the CPU runs, by name. Each takes a [Group],
	// then values and slices that hold no pointers, or structs of these, and
	// returns nothing.
	Funcs map[string]any
	// Vars points to the variables that are the CPU's globals, by name.
	Vars map[string]any
	// BuildOptions go to the driver's compiler. Those that start with two dashes
	// are for CUDA, and the rest for Level Zero.
	BuildOptions string
	// Constants sets specialization constants by ID, each to a value of its
	// type. A program that sets any uses no image but SPIR-V.
	Constants map[uint32]any
	// Manifest is what hoist gen wrote when it compiled Funcs into an image, or
	// packed one. If there are any Images, that one must be among them.
	Manifest string
}

// Program is a loaded [Source]. It is safe for concurrent use, and is closed
// when it and all its kernels and globals are unreachable.
//
// An engine's programs that have equal images, options and constants share
// one build on each device, and so its globals.
type Program program.Handle

func (p *Program) loaded() *program.Program { return (*program.Handle)(p).Program() }

// Kernel finds a kernel in any of the program's forms.
func (p *Program) Kernel(name string) (*Kernel, error) {
	k, err := (*program.Handle)(p).Kernel(name)
	return (*Kernel)(k), err
}

// KernelNames returns the names of the program's kernels, sorted.
func (p *Program) KernelNames() []string {
	if p.loaded() == nil {
		return nil
	}
	return p.loaded().KernelNames()
}

// Build builds the program for dev now, and not at its first launch there.
// Cancelling ctx ends the wait, and the build goes on.
func (p *Program) Build(ctx context.Context, dev devices.Device) error {
	defer runtime.KeepAlive(p)
	d, err := device.Of(dev)
	if err != nil {
		return err
	}
	return p.loaded().Build(ctx, d)
}

// Close ends the program, its kernels and its globals. It does not wait: the
// program is unloaded once the commands that are already enqueued have
// finished. A second Close does nothing.
func (p *Program) Close() error {
	if p.loaded() != nil {
		p.loaded().Close()
	}
	return nil
}

// Kernel is an entry point of a program. It is safe for concurrent use.
type Kernel program.Kernel

// Name returns the kernel's name.
func (k *Kernel) Name() string { return (*program.Kernel)(k).Name() }

// Limits is what one device's compiler made of a kernel.
type Limits struct {
	// MaxGroupItems bounds the items of a group.
	MaxGroupItems int
	// GroupItems is the size that is chosen for the groups of a large grid.
	GroupItems int
	// RequiredGroup is the only group that the kernel runs with, or zeros.
	RequiredGroup [3]int
	// SubgroupSize is the number of items that run in lock step.
	SubgroupSize int
	// LocalMemory bounds the bytes of a launch's [Local] arguments, each
	// rounded up to 128. It is what the kernel's own variables leave.
	LocalMemory int
}

// Limits builds the kernel for dev if need be, and describes the result.
func (k *Kernel) Limits(dev devices.Device) (Limits, error) {
	b, err := k.on(dev)
	if err != nil {
		return Limits{}, err
	}
	if err := b.Err(); err != nil {
		return Limits{}, err
	}
	return Limits{
		MaxGroupItems: b.Limits.MaxItems, GroupItems: b.Preferred(), RequiredGroup: b.Limits.Required,
		SubgroupSize: b.Limits.Subgroup, LocalMemory: b.Limits.MaxLocal,
	}, nil
}

// Occupancy returns how many groups dev runs at the same time, if each has
// that many items and bytes of [Local] arguments. It bounds a cooperative launch.
func (k *Kernel) Occupancy(dev devices.Device, groupItems, localBytes int) (int, error) {
	defer runtime.KeepAlive(k)
	b, err := k.on(dev)
	if err != nil {
		return 0, err
	}
	return b.Occupancy(groupItems, localBytes)
}

func (k *Kernel) on(dev devices.Device) (*program.Bound, error) {
	d, err := device.Of(dev)
	if err != nil {
		return nil, err
	}
	return (*program.Kernel)(k).On(d)
}
