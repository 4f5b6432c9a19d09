// Package host is the back end that runs Go kernels on the CPU. It needs no
// library, and is always present. Programs reach it through package engine.
//
// A stream with work has one runner, which takes its commands in order. A
// launch, copy or fill is cut into pieces, which the runner shares with the
// device's workers. Since the runner takes part, a stream advances even while
// other streams' kernels occupy every worker.
package host

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/alitto/pond/v2"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Name selects this back end.
const Name = "host"

func init() { driver.Backends[Name] = open }

const (
	// groupItems is large because each group costs a call through reflection.
	groupItems  = 1 << 14
	localMemory = 1 << 20
	alignment   = 128
)

type device struct {
	info    devices.Info
	runners pond.Pool // unbounded, since a runner may wait for an event
	workers pond.Pool
	// kept has the memory that workers have had for the variables of items, as *[]any.
	kept sync.Pool
}

func open(driver.Config) ([]driver.Device, error) {
	workers, system := runtime.GOMAXPROCS(0), describeSystem()
	memory := min(system.memory, systemLimits().capacity())
	return []driver.Device{&device{
		info: devices.Info{
			ID: Name + ":0", Backend: Name, Name: system.name, Arch: runtime.GOARCH,
			Type: devices.CPU, Driver: runtime.Version(),
			Memory: memory, MaxAlloc: min(memory, math.MaxInt-alignment), LocalMemory: localMemory,
			ComputeUnits: workers, ThreadsPerUnit: 1, SubgroupSize: 1,
			MaxGroupItems: groupItems,
			MaxGroupSize:  [3]int{groupItems, groupItems, groupItems},
			MaxGroups:     [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16},
			Float64:       true,
		},
		runners: pond.NewPool(0, pond.WithoutPanicRecovery()),
		workers: pond.NewPool(workers, pond.WithoutPanicRecovery()),
	}}, nil
}

// system is what the operating system tells about the machine.
type system struct {
	name   string
	memory int64
}

// unknownSystem stands in for what it does not tell.
var unknownSystem = system{name: "CPU", memory: 8 << 30}

func (d *device) Info() devices.Info { return d.info }

func (d *device) Traits() driver.Traits {
	return driver.Traits{
		MaxFill: 128, GoMemory: true, Notifies: true, GroupItems: groupItems,
		EUs: d.info.ComputeUnits, ThreadsPerEU: 1,
	}
}

var errOnlyGo = errors.New("the CPU runs only Go functions")

func (d *device) Rank(*images.Image) (int, error) { return 0, errOnlyGo }

func (d *device) Build(*driver.Build) (driver.Module, error) {
	return nil, fmt.Errorf("%w: %w", devices.ErrNoImage, errOnlyGo)
}

func (d *device) Close() error {
	d.runners.StopAndWait()
	d.workers.StopAndWait()
	return nil
}
