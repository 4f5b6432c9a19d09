package memory

import (
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Usage is a snapshot of a device's memory. Sizes are in bytes. The pools do not
// count imported or registered memory.
type Usage struct {
	// Total is the device's memory. Free is what the driver says is left; on
	// Level Zero, which does not say, it is what this engine has not taken.
	Total int64 `json:"total"`
	Free  int64 `json:"free"`

	Device PoolUsage `json:"device"`
	// Pinned includes staging for Go slices.
	Pinned PoolUsage `json:"pinned"`
	Shared PoolUsage `json:"shared"`
}

// PoolUsage describes the pool of one kind of memory.
type PoolUsage struct {
	// InUse is in open buffers, each rounded up to the size of its block.
	InUse int64 `json:"inUse"`
	// Pending is in closed buffers that commands still use.
	Pending int64 `json:"pending"`
	// Cached is ready for reuse.
	Cached int64 `json:"cached"`
	// Hits counts the allocations that the pool served, and Misses those that
	// went to the driver.
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
}

// UsageOf returns a snapshot of dev's memory.
func UsageOf(dev devices.Device) (Usage, error) {
	d, err := enter(dev)
	if err != nil {
		return Usage{}, err
	}
	defer d.Leave()
	stats := pool.Of(d).Stats()
	of := func(kind driver.MemoryKind) PoolUsage {
		s := stats[kind]
		return PoolUsage{InUse: s.Live, Pending: s.Pending, Cached: s.Free, Hits: s.Hits, Misses: s.Misses}
	}
	u := Usage{Total: d.Props.Memory, Device: of(driver.DeviceMemory), Pinned: of(driver.PinnedMemory), Shared: of(driver.SharedMemory)}
	if reporter, ok := d.Driver.(driver.MemoryReporter); ok {
		u.Free, err = reporter.FreeMemory()
		return u, d.Check(err)
	}
	taken := func(p PoolUsage) int64 { return p.InUse + p.Pending + p.Cached }
	u.Free = max(0, u.Total-taken(u.Device)-taken(u.Shared))
	return u, nil
}

// Trim gives dev's cached memory back to the driver. On CUDA that waits for
// the kernels that are running.
func Trim(dev devices.Device) error {
	d, err := enter(dev)
	if err != nil {
		return err
	}
	defer d.Leave()
	pool.Of(d).Trim()
	return d.Lost()
}

// enter also brings the pool up to date with the device's streams.
func enter(dev devices.Device) (*device.Device, error) {
	d, err := device.Of(dev)
	if err != nil {
		return nil, err
	}
	if err := d.Enter(); err != nil {
		return nil, err
	}
	d.Poll()
	return d, nil
}
