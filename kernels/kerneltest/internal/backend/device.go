// Package backend is the device behind package kerneltest. From above it looks
// like a small discrete GPU that takes SPIR-V, and whose memory the host cannot reach.
//
// Each stream has a goroutine, which runs its commands in order. A stream's
// mutex guards its queue, and is never held while a command runs.
package backend

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/interp"
)

// Name selects this back end.
const Name = "kerneltest"

func init() { driver.Backends[Name] = open }

// The limits are those that NVIDIA's and Intel's discrete GPUs have in common, but for
// a group's memory. That is an H100's, so that any kernel which some GPU runs can be checked.
const (
	memorySize    = 8 << 30
	localMemory   = 227 << 10
	maxGroupItems = 1024
	subgroupSize  = decode.DefaultSubgroupSize

	computeUnits  = 8
	itemsPerUnit  = 2048
	groupsPerUnit = 16
	localPerUnit  = 2 * localMemory
)

// closingGrace is how long each launch may run once its engine has begun to close.
const closingGrace = 10 * time.Second

type device struct {
	memory interp.Memory
	// allocated counts the bytes of every kind of memory.
	allocated atomic.Int64
	grace     time.Duration
	// closing is when the engine began to close, or nil.
	closing atomic.Pointer[time.Time]
	// interrupted is set once every kernel must stop.
	interrupted atomic.Bool
}

func open(driver.Config) ([]driver.Device, error) {
	return []driver.Device{&device{grace: closingGrace}}, nil
}

func (d *device) Info() devices.Info {
	return devices.Info{
		ID: Name + ":0", Backend: Name, Name: "checking interpreter", Arch: "spirv64",
		Type: devices.Discrete, Driver: runtime.Version(),
		Memory: memorySize, MaxAlloc: interp.MaxRegion, LocalMemory: localMemory,
		ComputeUnits: computeUnits, ThreadsPerUnit: itemsPerUnit / subgroupSize, SubgroupSize: subgroupSize,
		MaxGroupItems: maxGroupItems,
		MaxGroupSize:  [3]int{maxGroupItems, maxGroupItems, 64},
		MaxGroups:     [3]int{1<<31 - 1, 1<<16 - 1, 1<<16 - 1},
		Float64:       true, Cooperative: true,
	}
}

func (d *device) Traits() driver.Traits {
	return driver.Traits{
		MaxFill: 128, Notifies: true, NoFusing: true, GroupItems: 256,
		EUs: computeUnits, ThreadsPerEU: itemsPerUnit / subgroupSize,
	}
}

var errOnlySPIRV = errors.New("kerneltest runs only SPIR-V")

func (d *device) Rank(img *images.Image) (int, error) {
	if img.Format != images.SPIRV {
		return 0, errOnlySPIRV
	}
	return 0, nil
}

func (d *device) Closing() { d.closing.CompareAndSwap(nil, new(time.Now())) }

func (d *device) Interrupt() { d.interrupted.Store(true) }

var errStopped = fmt.Errorf("it was stopped, because its engine is %w", devices.ErrClosed)

// stopped says why a launch that started then must end now, if it must. Once one has
// used up its grace, all are stopped, so that many endless ones take no longer than one.
func (d *device) stopped(started time.Time) error {
	if closing := d.closing.Load(); closing != nil && min(time.Since(*closing), time.Since(started)) >= d.grace {
		d.Interrupt()
	}
	if d.interrupted.Load() {
		return errStopped
	}
	return nil
}

func (d *device) Close() error { return nil }
