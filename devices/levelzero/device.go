package levelzero

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/intelarch"
)

type device struct {
	platform *platform
	api      *ze.Caller
	handle   uintptr
	context  uintptr // zero until acquire
	subs     []*device
	broken   bool // it could not be described

	info          devices.Info
	properties    ze.DeviceProperties
	ipVersion     uint32
	eus           uint32 // zero if the driver does not count them
	hostAccess    uint32 // what kernels may do to the host's memory
	spirv         ze.Version
	graphs        driver.GraphSupport
	compute, copy engineGroup
	streams       atomic.Uint32 // how many have been made

	// counterEvents reports that events follow the counter of the in-order list
	// that last signalled them. They start as passed, and are never reset.
	counterEvents bool
	events        eventPools
	clock         clock
}

// engineGroup is a group of engines. It has no queues if the device lacks it.
type engineGroup struct {
	ordinal uint32
	ze.QueueGroupProperties
}

func (d *device) describe() error {
	p, handle := d.platform, d.handle
	if err := d.readProperties(); err != nil {
		return err
	}
	compute := ze.ComputeProperties{Header: ze.Header{Type: ze.TypeComputeProperties}}
	module := ze.ModuleProperties{Header: ze.Header{Type: ze.TypeModuleProperties}}
	access := ze.AccessProperties{Header: ze.Header{Type: ze.TypeAccessProperties}}
	memories, err := children(p.api, &ze.Fn.DeviceGetMemoryProperties, handle, ze.MemoryProperties{Header: ze.Header{Type: ze.TypeMemoryProperties}})
	if err := errors.Join(err, d.findEngines(),
		p.api.Do(&ze.Fn.DeviceGetComputeProperties, handle, uintptr(unsafe.Pointer(&compute))),
		p.api.Do(&ze.Fn.DeviceGetModuleProperties, handle, uintptr(unsafe.Pointer(&module))),
		p.api.Do(&ze.Fn.DeviceGetAccessProperties, handle, uintptr(unsafe.Pointer(&access))),
	); err != nil {
		return err
	}
	d.hostAccess = access.Host
	d.spirv, d.graphs = module.SPIRV, d.graphSupport()
	props, version := &d.properties, p.properties.Version
	count := func(n uint32) int { return int(min(n, math.MaxInt32)) }
	d.info = devices.Info{
		Backend: Name, Name: ffi.GoString(props.Name[:]), Type: devices.Discrete,
		Arch:   cmp.Or(intelarch.FromIPVersion(d.ipVersion), intelarch.FromDeviceID(props.DeviceID)),
		Driver: fmt.Sprintf("%d.%d.%d", version>>24, version>>16&0xff, version&0xffff), API: versionText(p.version),
		MaxAlloc: int64(min(props.MaxAlloc, math.MaxInt64)), LocalMemory: count(compute.MaxLocal),
		ComputeUnits:   max(1, count(d.cores())),
		ThreadsPerUnit: max(1, count(props.EUsPerSubslice*props.ThreadsPerEU)),
		SubgroupSize:   max(1, count(slices.Max(compute.SubgroupSizes[:min(8, max(1, compute.NumSubgroupSizes))]))),
		MaxGroupItems:  count(compute.MaxItems),
		MaxGroupSize:   [3]int{count(compute.MaxSizeX), count(compute.MaxSizeY), count(compute.MaxSizeZ)},
		MaxGroups:      [3]int{count(compute.MaxGroupsX), count(compute.MaxGroupsY), count(compute.MaxGroupsZ)},
		Float64:        module.Flags&ze.ModuleFP64 != 0,
		Cooperative:    d.compute.Flags&ze.GroupCooperative != 0,
	}
	if props.Flags&ze.DeviceIntegrated != 0 {
		d.info.Type = devices.Integrated
	}
	for i := range memories {
		d.info.Memory += int64(memories[i].Size)
	}
	if p.extensions[ze.ExtRelaxedLimits] {
		d.info.MaxAlloc = max(d.info.MaxAlloc, d.info.Memory)
	}
	d.counterEvents = p.counterPools && (p.barriersFlush || d.isCoherent())
	d.info.FastPaths = d.fastPaths()
	return nil
}

// cores counts the sub-slices. A chip's slices may have room for more than are enabled.
func (d *device) cores() uint32 {
	props := &d.properties
	room := props.Slices * props.SubslicesPerSlice
	if d.eus == 0 || props.EUsPerSubslice == 0 {
		return room
	}
	return min(room, d.eus/props.EUsPerSubslice)
}

func versionText(v ze.Version) string {
	major, minor := v.Parts()
	return fmt.Sprintf("%d.%d", major, minor)
}

func (d *device) readProperties() error {
	var pins ffi.Pins
	defer pins.Unpin()
	props := &d.properties
	props.Type = ze.TypeDeviceProperties
	if d.platform.has(1, 2) {
		props.Type = ze.TypeDeviceProperties12
	}
	ip := &ze.IPVersion{Header: ze.Header{Type: ze.TypeIPVersion}}
	if d.platform.extensions[ze.ExtIPVersion] || d.platform.has(1, 5) {
		props.Next = ffi.Pin(&pins, ip)
	}
	eus := &ze.EUCount{Header: ze.Header{Type: ze.TypeEUCount, Next: props.Next}}
	if d.platform.extensions[ze.ExtEUCount] {
		props.Next = ffi.Pin(&pins, eus)
	}
	perSecond := props.Type == ze.TypeDeviceProperties12
	if err := d.api.Do(&ze.Fn.DeviceGetProperties, d.handle, uintptr(unsafe.Pointer(props))); err != nil {
		return err
	}
	if props.DeviceType != ze.DeviceGPU {
		return fmt.Errorf("%s is not a GPU", ffi.GoString(props.Name[:]))
	}
	d.ipVersion = ip.Version
	d.eus = eus.Total
	d.clock.bits, d.clock.tick = props.TimestampBits, float64(max(1, props.TimerResolution))
	if perSecond {
		d.clock.tick = float64(time.Second) / d.clock.tick
	}
	return nil
}

// findEngines takes the first group that computes, and the copy-only group
// with the fewest queues: groups with many are for links between devices.
func (d *device) findEngines() error {
	groups, err := children(d.api, &ze.Fn.DeviceGetQueueGroups, d.handle, ze.QueueGroupProperties{Header: ze.Header{Type: ze.TypeQueueGroupProperties}})
	if err != nil {
		return err
	}
	for i, g := range groups {
		switch {
		case g.Flags&ze.GroupCompute != 0:
			if d.compute.Queues == 0 {
				d.compute = engineGroup{uint32(i), g}
			}
		case g.Flags&ze.GroupCopy != 0 && (d.copy.Queues == 0 || g.Queues < d.copy.Queues):
			d.copy = engineGroup{uint32(i), g}
		}
	}
	if d.compute.Queues == 0 {
		return fmt.Errorf("%s has no compute engine", ffi.GoString(d.properties.Name[:]))
	}
	return nil
}

func (d *device) Info() devices.Info { return d.info }

func (d *device) Traits() driver.Traits {
	return driver.Traits{
		MaxFill: int(min(d.compute.MaxFill, maxPattern)), FreeStalls: d.freeStalls(), GroupItems: 256, Graphs: d.graphs,
		EUs: d.info.ComputeUnits * int(d.properties.EUsPerSubslice), ThreadsPerEU: int(d.properties.ThreadsPerEU),
		AtomicsFault: [driver.MemoryKinds]bool{
			driver.PinnedMemory: d.hostAtomicsFault(),
			driver.SharedMemory: d.hostAtomicsFault() && !d.platform.config.SharedMigration,
		},
	}
}

// Rank prefers native code.
func (d *device) Rank(img *images.Image) (int, error) {
	switch img.Format {
	case images.Zebin:
		if img.Arch == "" || d.info.Arch == "" {
			return 0, nil // only the driver can tell, so it is the last resort
		}
		if img.Arch != d.info.Arch {
			return 0, fmt.Errorf("it is for %s, and the device is %s", img.Arch, d.info.Arch)
		}
		return 2, nil
	case images.SPIRV:
		var major, minor uint32
		if _, err := fmt.Sscanf(img.Version, "%d.%d", &major, &minor); err == nil && ze.MakeVersion(major, minor) > d.spirv {
			return 0, fmt.Errorf("it is SPIR-V %s, and the driver takes up to %s: compile with --target=spirv64v%[2]s",
				img.Version, versionText(d.spirv))
		}
		return 1, nil
	default:
		return 0, errors.New("Level Zero runs SPIR-V and zebin")
	}
}

func (d *device) CanReach(other driver.Device) bool {
	peer, ok := other.(*device)
	if !ok || peer.platform != d.platform {
		return false
	}
	var can uint8
	return d.api.Call(&ze.Fn.DeviceCanAccessPeer, d.handle, peer.handle, uintptr(unsafe.Pointer(&can))) == ze.Success && can != 0
}

func (d *device) Close() error { return errors.Join(d.events.close(d), d.release()) }
