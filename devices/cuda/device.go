package cuda

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// system is what the devices of one engine share.
type system struct {
	// exclusive reports that some device lacks concurrent access to managed memory,
	// as on Windows, WSL and Tegra. Touching any of it while any kernel runs then
	// ends the process, so shared memory is pinned memory.
	exclusive bool
}

type device struct {
	bare             cu.Caller // for calls that need no context
	handle           uintptr
	ordinal          int
	system           *system
	info             devices.Info
	version          [2]int // of the driver
	capability       [2]int
	reservedShared   int
	concurrentShared bool
	registers        bool // the driver can pin the process's memory
	counts           bool // streams can write their progress to pinned memory

	mu  sync.Mutex // guards setting api
	api *cu.Caller // nil until first use, since a context takes long to make

	counters counters
	clock    clock
	printer  printer
}

func (d *device) Info() devices.Info {
	info := d.info
	if d.counts {
		info.FastPaths = append(info.FastPaths, "stream counters")
	}
	if hasGraphs() {
		info.FastPaths = append(info.FastPaths, "graphs", "graph updates")
	}
	if d.registers {
		info.FastPaths = append(info.FastPaths, "registered memory")
	}
	if !d.system.exclusive {
		info.FastPaths = append(info.FastPaths, "shared memory migration")
	}
	return info
}

func (d *device) Traits() driver.Traits {
	return driver.Traits{
		MaxFill: 4, FreeStalls: true, SharedIsPinned: d.system.exclusive, Queues: hardwareQueues, GroupItems: 256,
		Graphs: driver.GraphSupport{Native: hasGraphs(), Updates: hasGraphs(), Overlaps: true},
		EUs:    d.info.ComputeUnits, ThreadsPerEU: d.info.ThreadsPerUnit,
	}
}

// context returns a caller in the device's context.
func (d *device) context() (*cu.Caller, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.api == nil {
		var ctx uintptr
		if err := d.bare.Do(&cu.Fn.PrimaryCtxRetain, uintptr(unsafe.Pointer(&ctx)), d.handle); err != nil {
			return nil, err
		}
		d.api = new(d.bare.In(ctx))
	}
	return d.api, nil
}

// backing returns the kind of memory that the driver is asked for.
func (d *device) backing(kind driver.MemoryKind) driver.MemoryKind {
	if kind == driver.SharedMemory && d.system.exclusive {
		return driver.PinnedMemory
	}
	return kind
}

func (d *device) Alloc(kind driver.MemoryKind, size int) (driver.Ptr, error) {
	api, err := d.context()
	if err != nil {
		return driver.Ptr{}, err
	}
	var p driver.Ptr
	switch d.backing(kind) {
	case driver.DeviceMemory:
		err = api.Do(&cu.Fn.MemAlloc, uintptr(unsafe.Pointer(&p.Addr)), uintptr(size))
		return p, err
	case driver.PinnedMemory:
		err = api.Do(&cu.Fn.MemHostAlloc, uintptr(unsafe.Pointer(&p.Host)), uintptr(size), cu.HostAllocPortable|cu.HostAllocDeviceMap)
	default:
		err = api.Do(&cu.Fn.MemAllocManaged, uintptr(unsafe.Pointer(&p.Host)), uintptr(size), cu.MemAttachGlobal)
	}
	// Addressing is unified on every 64-bit platform.
	p.Addr = uintptr(p.Host)
	return p, err
}

func (d *device) Free(kind driver.MemoryKind, p driver.Ptr, _ int) error {
	if d.backing(kind) == driver.PinnedMemory {
		return d.api.Do(&cu.Fn.MemFreeHost, p.Addr)
	}
	return d.api.Do(&cu.Fn.MemFree, p.Addr)
}

func (d *device) FreeMemory() (int64, error) {
	api, err := d.context()
	if err != nil {
		return 0, err
	}
	var free, total int64
	err = api.Do(&cu.Fn.MemGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// CanReach holds for any two CUDA devices: the driver copies between them
// directly where it may, and through the host otherwise.
func (d *device) CanReach(other driver.Device) bool {
	_, ok := other.(*device)
	return ok
}

func (d *device) Close() error {
	if d.api == nil {
		return nil
	}
	return errors.Join(d.counters.close(d), d.clock.close(d), d.printer.close(d), d.bare.Do(&cu.Fn.PrimaryCtxRelease, d.handle))
}
