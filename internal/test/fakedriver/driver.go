package fakedriver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
)

// Options describe one GPU. The zero value is like a current NVIDIA card.
type Options struct {
	// Memory is the size of device memory in bytes. The default is 1 GiB.
	Memory int64
	// NoCounter leaves streams without a counter, so that progress goes by events.
	NoCounter bool
	// NoGraphs leaves the GPU without native graphs.
	NoGraphs bool
	// NoPeer keeps its streams from reaching the memory of other GPUs.
	NoPeer bool
	// SharedIsPinned gives it that trait, which CUDA has under Windows.
	SharedIsPinned bool
}

// Driver is a machine's fake GPUs. They outlive the engines that open them.
type Driver struct {
	gpus []*GPU

	mu sync.Mutex
	// changed is broadcast whenever something that may be waited for has happened.
	changed sync.Cond
	// allocations is sorted by address.
	allocations []*allocation
	forms       map[string]*form
	// initial holds the first values of globals, by name.
	initial    map[string][]byte
	violations []string
	// loans counts the times that a stream has been lent.
	loans uintptr
}

// New returns a driver with a GPU for each of the options, or else one GPU.
func New(gpus ...Options) *Driver {
	d := &Driver{forms: map[string]*form{}, initial: map[string][]byte{}}
	d.changed.L = &d.mu
	if len(gpus) == 0 {
		gpus = []Options{{}}
	}
	for i, options := range gpus {
		d.gpus = append(d.gpus, newGPU(d, i, options))
	}
	d.Learn(kernels.Source{Funcs: map[string]any{"MoveMany": moveMany}})
	d.Learn(testkernels.Source())
	return d
}

// Use installs a new driver until the test ends, and then fails the test for
// each violation. It empties HOIST_DEVICE, so that an engine with no selection
// opens the fake GPUs and the CPU. The test must not be parallel.
func Use(t testing.TB, gpus ...Options) *Driver {
	t.Helper()
	t.Setenv("HOIST_DEVICE", "")
	d := New(gpus...)
	uninstall := d.Install()
	t.Cleanup(func() {
		uninstall()
		for _, violation := range d.TakeViolations() {
			t.Errorf("the fake driver saw a violation: %s", violation)
		}
	})
	return d
}

const backend = "cuda"

// installed is the driver that engines find, if it is a fake.
var installed *Driver

// Install makes engines find d's GPUs as cuda:0 and so on, and hides every real
// GPU. No engine may be opening meanwhile, nor during uninstall.
func (d *Driver) Install() (uninstall func()) {
	before, installedBefore := maps.Clone(driver.Backends), installed
	installed = d
	driver.Backends[backend] = d.open
	driver.Backends["levelzero"] = func(driver.Config) ([]driver.Device, error) {
		return nil, errors.New("no driver: the fake one hides it")
	}
	return func() {
		driver.Backends = before
		installed = installedBefore
	}
}

func (d *Driver) open(config driver.Config) ([]driver.Device, error) {
	var opened []driver.Device
	for _, gpu := range d.gpus {
		dev := &device{gpu: gpu, trace: config.Trace, open: map[string]int{}}
		dev.log(discover, nil)
		opened = append(opened, dev)
	}
	return opened, nil
}

// GPU returns the GPU that engines know as cuda:i.
func (d *Driver) GPU(i int) *GPU { return d.gpus[i] }

// TakeViolations returns the breaches of the contract since it was last called.
func (d *Driver) TakeViolations() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	taken := d.violations
	d.violations = nil
	return taken
}

// violateLocked records a violation once, since a loop may repeat it without end.
func (d *Driver) violateLocked(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(d.violations, text) {
		d.violations = append(d.violations, text)
	}
}
