// Package globals finds a program's variables and functions by name.
//
// Each device has its own copy of a variable. [Var.On] returns it as a buffer,
// which package queue reads and writes in stream order.
package globals

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// Var is a variable of a program. It is safe for concurrent use.
type Var[T any] struct {
	program *program.Handle
	name    string
}

// Lookup finds a variable that has the size of one T, in any of the program's modules.
func Lookup[T any](p *kernels.Program, name string) (*Var[T], error) {
	return lookup[T](p, name, false)
}

// LookupArray finds a variable that has the size of any number of Ts.
func LookupArray[T any](p *kernels.Program, name string) (*Var[T], error) {
	return lookup[T](p, name, true)
}

func lookup[T any](p *kernels.Program, name string, array bool) (*Var[T], error) {
	v := &Var[T]{(*program.Handle)(p), name}
	one, err := pool.SizeOf[T](1)
	if err != nil {
		return nil, err
	}
	sizes, err := v.program.Program().GlobalSizes(name)
	if err != nil {
		return nil, err
	}
	for _, size := range sizes {
		if size != one && (!array || size%one != 0) {
			return nil, fmt.Errorf("%w: global %s has %d bytes, and %s has %d", devices.ErrBadArgument, name, size, reflect.TypeFor[T](), one)
		}
	}
	return v, nil
}

// On returns dev's copy of the variable, building its module if need be. The
// buffer is device memory, and closes with the program. Writing to a constant
// is an error, since the compiler may have relied on its value. So is passing
// one to a kernel that has a write through that parameter, though in a foreign
// kernel not every write can be seen.
func (v *Var[T]) On(dev devices.Device) (memory.Buffer[T], error) {
	if v == nil {
		return memory.Buffer[T]{}, fmt.Errorf("%w: the variable is nil", devices.ErrBadArgument)
	}
	d, err := device.Of(dev)
	if err != nil {
		return memory.Buffer[T]{}, err
	}
	r, err := v.program.Program().Global(d, v.name)
	if err != nil {
		return memory.Buffer[T]{}, err
	}
	return memory.Buffer[T](pool.As[T](r.Keeping(v.program))), nil
}

// Function returns the address on dev of a function that the program exports,
// for a kernel to call. It is valid while the program is open and reachable.
// CUDA has no such lookup.
func Function(p *kernels.Program, dev devices.Device, name string) (uint64, error) {
	defer runtime.KeepAlive(p)
	d, err := device.Of(dev)
	if err != nil {
		return 0, err
	}
	return (*program.Handle)(p).Program().Function(d, name)
}
