package kerneltest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/backend"
)

// Compare runs a compiled kernel on the checking device, and then its Go function
// on the CPU, with the same groups. It ends the test at a finding, and fails it if
// the two leave different values in a slice or a global.
//
//	kerneltest.Compare(t, LoadKernels, Saxpy, kernels.Over(len(ys)), 2, xs, ys)
//
// load is the function that hoist gen wrote, and kernel is the Go function or its
// name. args are the function's after the group, with [kernels.Local] for group
// memory. A number may be of any type that gives its value. When Compare returns,
// each slice holds what the compiled kernel left in it. Both runs start with the
// globals' values in the Go variables, which are left as they were.
//
// A struct that holds slices is given as the function takes it. The length of a
// [kernels.LocalSlice] in it says how much group memory that gets. An instance of
// a generic kernel is given as Sum[float32], or by its name, "SumFloat32".
//
// Floats agree if both are NaN, or if they are at most 16 ulp apart. See [Within]
// and [Unordered] for results that may differ by more.
func Compare[P any](t testing.TB, load func(*engine.Engine, ...func(*kernels.Source)) (P, error), kernel any, grid kernels.Grid, args ...any) {
	t.Helper()
	eng := open(t, backend.Name+",host")
	// The cleanup reports the result. This only keeps a test with many calls from holding all their memory.
	defer func() { _ = stop(eng) }()
	var src *kernels.Source
	if _, err := load(eng, func(loaded *kernels.Source) { src = loaded }); err != nil {
		t.Fatalf("kerneltest: %v", err)
	}
	c, err := newComparison(eng, src, kernel, args)
	if err != nil {
		t.Fatalf("kerneltest: %v", err)
	}
	differences, err := c.run(t.Context(), grid)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range differences {
		t.Errorf("kernel %s: %s", c.kernel.Name(), text)
	}
}

// comparison is one kernel with its arguments, on the checking device and the CPU.
type comparison struct {
	checker, cpu devices.Device
	program      *kernels.Program
	kernel       *kernels.Kernel
	// args has a *subject in the place of each slice, and fields in that of a struct that holds slices.
	args []any
	// subjects has each slice once, and then the globals.
	subjects []*subject
}

func newComparison(eng *engine.Engine, src *kernels.Source, kernel any, args []any) (*comparison, error) {
	if src == nil {
		return nil, errors.New("the function that loads the program did not pass its source to the edit that it was given")
	}
	name, err := kernelName(src.Funcs, kernel)
	if err != nil {
		return nil, err
	}
	c := &comparison{checker: eng.Devices()[0], cpu: eng.Devices()[1]}
	// The bindings' own program is out of reach, since a kernel's method may hide any of its.
	c.program, err = eng.LoadSource(*src)
	if err != nil {
		return nil, err
	}
	c.kernel, err = c.program.Kernel(name)
	if err != nil {
		return nil, err
	}
	if err := c.addArguments(reflect.TypeOf(src.Funcs[name]), args); err != nil {
		return nil, fmt.Errorf("kernel %s: %w", name, err)
	}
	for _, global := range slices.Sorted(maps.Keys(src.Vars)) {
		c.subjects = append(c.subjects, globalSubject(global, src.Vars[global]))
	}
	return c, nil
}

// kernelName finds a kernel that is given as its Go function or its name.
func kernelName(funcs map[string]any, kernel any) (string, error) {
	if name, ok := kernel.(string); ok {
		if funcs[name] == nil {
			return "", fmt.Errorf("the program has no Go function for a kernel %s", name)
		}
		return name, nil
	}
	wanted := reflect.ValueOf(kernel)
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		if wanted.Kind() == reflect.Func && wanted.Pointer() == reflect.ValueOf(funcs[name]).Pointer() {
			return name, nil
		}
	}
	if wanted.Kind() == reflect.Func && strings.Contains(runtime.FuncForPC(wanted.Pointer()).Name(), "[...]") {
		return "", fmt.Errorf("the %T is none of the program's kernels: list its types in the directive, and run go generate, "+
			"or give the kernel's name if its type arguments are type parameters here", kernel)
	}
	return "", fmt.Errorf("the %T is none of the program's kernels: mark it //hoist:kernel, and run go generate", kernel)
}

// run returns a text for each subject that differs.
func (c *comparison) run(ctx context.Context, grid kernels.Grid) (differences []string, err error) {
	compiled, err := c.outcome(ctx, c.checker, grid)
	if err != nil {
		return nil, err
	}
	sameGroups, err := c.resolve(grid)
	if err != nil {
		return nil, err
	}
	wanted, err := c.outcome(ctx, c.cpu, sameGroups)
	if err != nil {
		return nil, fmt.Errorf("the compiled kernel ran, but its Go function failed: %w", err)
	}
	for i, s := range c.subjects {
		if text := s.differences(compiled[i], wanted[i]); text != "" {
			differences = append(differences, text)
		}
		// A slice that the kernel only reads is not written, since other tests may be reading it.
		if !s.isGlobal() && !bytes.Equal(bytesOf(s.slice), bytesOf(compiled[i])) {
			reflect.Copy(s.slice, compiled[i])
		}
	}
	return differences, nil
}

// resolve returns the groups that the checking device makes of a grid. The CPU would choose others.
func (c *comparison) resolve(grid kernels.Grid) (kernels.Grid, error) {
	d, err := device.Of(c.checker)
	if err != nil {
		return kernels.Grid{}, err
	}
	bound, err := (*program.Kernel)(c.kernel).On(d)
	if err != nil {
		return kernels.Grid{}, err
	}
	groups, size, err := bound.Geometry((*program.Grid)(&grid))
	if groups[0] == 0 {
		return kernels.Groups(0), err
	}
	return kernels.Groups(groups[:]...).Group(size[:]...), err
}
