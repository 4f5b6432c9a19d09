package fakedriver

import (
	"errors"
	"log/slog"
	"maps"
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
)

const (
	maxFill        = 4
	maxGroupItems  = 1024
	localMemory    = 48 << 10
	computeUnits   = 2
	threadsPerUnit = 64
	subgroupSize   = 32
)

// device is a GPU as one engine has opened it.
type device struct {
	gpu   *GPU
	trace *slog.Logger
	// open counts the objects that are yet to be closed, by their noun.
	open   map[string]int
	closed bool
}

func (d *device) Info() devices.Info {
	return devices.Info{
		ID: d.gpu.id, Backend: backend, Name: "Fake GPU", Arch: "fake", Type: devices.Discrete, Driver: "fake",
		Memory: d.gpu.options.Memory, MaxAlloc: d.gpu.options.Memory, LocalMemory: localMemory,
		ComputeUnits: computeUnits, ThreadsPerUnit: threadsPerUnit, SubgroupSize: subgroupSize,
		MaxGroupItems: maxGroupItems, MaxGroupSize: [3]int{maxGroupItems, maxGroupItems, 64},
		MaxGroups: [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16},
		Float64:   true,
	}
}

func (d *device) Traits() driver.Traits {
	graphs := !d.gpu.options.NoGraphs
	return driver.Traits{
		MaxFill: maxFill, FreeStalls: true, Queues: Queues, GroupItems: 256, SharedIsPinned: d.gpu.options.SharedIsPinned,
		Graphs: driver.GraphSupport{Native: graphs, Updates: graphs, Overlaps: graphs},
		EUs:    computeUnits, ThreadsPerEU: threadsPerUnit,
	}
}

func (d *device) Rank(img *images.Image) (int, error) {
	if img.Format != images.PTX {
		return 0, errors.New("the fake driver takes only PTX")
	}
	return 1, nil
}

func (d *device) CanReach(other driver.Device) bool {
	peer, ok := other.(*device)
	return ok && peer.gpu.driver == d.gpu.driver && !d.gpu.options.NoPeer
}

func (d *device) Close() error {
	d.gpu.change(func() {
		if d.closed {
			d.gpu.driver.violateLocked("%s was closed twice", d.gpu.id)
		}
		d.closed = true
		for _, noun := range slices.Sorted(maps.Keys(d.open)) {
			if d.open[noun] > 0 {
				d.gpu.driver.violateLocked("%s was closed with a leak of %d %s(s)", d.gpu.id, d.open[noun], noun)
			}
		}
	})
	return nil
}

// handle is the part of a module, stream, event or graph that tracks its life.
type handle struct {
	dev    *device
	noun   string
	closed bool
	// unfinished counts the commands that use the object.
	unfinished int
}

func (d *device) newHandleLocked(noun string) handle {
	d.open[noun]++
	return handle{dev: d, noun: noun}
}

// checkLocked refuses a call of the device d on an object that it cannot use.
func (h *handle) checkLocked(d *device, call Call) error {
	switch {
	case h.closed:
		return d.refuseLocked(call, "the "+h.noun+" is closed")
	case h.dev != d:
		return d.refuseLocked(call, "the "+h.noun+" is of another device")
	}
	return nil
}

func (h *handle) closeLocked() {
	g := h.dev.gpu
	if h.closed {
		g.driver.violateLocked("a closed %s was closed again", h.noun)
		return
	}
	if h.unfinished > 0 && g.loss == nil {
		g.driver.violateLocked("a busy %s was closed", h.noun)
	}
	h.closed = true
	h.dev.open[h.noun]--
}
