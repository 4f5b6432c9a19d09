package levelzero

import (
	"runtime"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
)

// features are what both the loader and a driver can do. Intel's releases 24.39
// to 25.35 all report API 1.6, and have later features all the same, so for those
// the extensions and the build decide.
type features struct {
	inOrder, listSync, launchWithArguments, appendLists, mutableLists bool
	// counterPools reports that events can follow the counter of an in-order list.
	counterPools bool
	// barriersFlush reports that a barrier which signals such an event also flushes the caches.
	barriersFlush bool
	// createsAlone reports a driver that changes an engine's state without its
	// lock when it makes an immediate list, as Intel's do before API 1.6.
	createsAlone bool
	// mapsReadOnly reports that the driver can map memory which the process may not write.
	mapsReadOnly bool
}

// The first builds of Intel's driver on which each feature is sound.
const (
	buildInOrder             = 32149 // Intel's own runtime starts there.
	buildAppendLists         = 33276 // 25.13. Before it, an appended list was left out of the order.
	buildLaunchWithArguments = 36035 // Intel's own runtime starts there.
	buildBarriersFlush       = 37435 // 26.09
	buildMapsReadOnly        = 38308 // 26.18
)

// intelBuild returns the build of one of Intel's drivers, which are numbered
// 1.3.build whatever their API.
func (p *platform) intelBuild() (build uint32, isIntel bool) {
	const family = 0x0103
	if v := p.properties.Version; v>>16 == family {
		return v & 0xffff, true
	}
	return 0, false
}

func (p *platform) findFeatures() features {
	build, isIntel := p.intelBuild()
	var f features
	f.listSync = p.has(1, 6) && ze.Fn.ListHostSynchronize.Present()
	f.createsAlone = !p.has(1, 6)
	f.inOrder = p.has(1, 7) || p.has(1, 6) && build >= buildInOrder
	f.counterPools = f.inOrder && p.extensions[ze.ExtCounterPools]
	f.barriersFlush = !isIntel || p.has(1, 15) || build >= buildBarriersFlush
	f.mapsReadOnly = !isIntel || build >= buildMapsReadOnly
	f.launchWithArguments = ze.Fn.AppendLaunchWithArguments.Present() &&
		(p.has(1, 15) || p.has(1, 14) && (!isIntel || build >= buildLaunchWithArguments))
	f.appendLists = ze.Fn.AppendLists.Present() && p.extensions[ze.ExtAppendLists] &&
		f.inOrder && (p.has(1, 9) || build >= buildAppendLists)
	f.mutableLists = f.appendLists && p.extensions[ze.ExtMutableLists] &&
		ze.Fn.ListNextCommandID.Present() && ze.Fn.ListUpdateCommands.Present()
	return f
}

// isCoherent reports a chip whose writes the host sees without a flush of its caches.
func (d *device) isCoherent() bool {
	return d.info.Arch == "pvc" || d.info.Arch == "bmg" || d.info.Arch == "cri"
}

// freeStalls reports a chip that Linux drives with i915 and without bound
// address spaces. A free there waits for every submission that had the memory.
func (d *device) freeStalls() bool {
	const xe2 = 20
	return runtime.GOOS == "linux" && d.ipVersion>>22 < xe2 && d.info.Arch != "pvc"
}

// hostAtomicsFault reports a chip on which an atomic in the host's memory makes the
// driver abort. DG1 and Arc A do not claim such atomics either, but their page
// tables have no permission for atomics that could be missing.
func (d *device) hostAtomicsFault() bool {
	return d.hostAccess&ze.AccessAtomic == 0 && d.info.Arch != "dg1" && d.info.Arch != "acm-g10"
}

// fastPaths names what the device uses, for [devices.Info].
func (d *device) fastPaths() (names []string) {
	p := d.platform
	for _, path := range []struct {
		name string
		used bool
	}{
		{"list waits", p.listSync},
		{"in-order lists", p.inOrder},
		{"counter events", d.counterEvents},
		{"single-call launches", p.launchWithArguments},
		{"graphs", d.graphs.Native},
		{"graph updates", d.graphs.Updates},
		{"copy engine", d.copy.Queues > 0 && p.config.CopyEngineMin >= 0},
		{"registered memory", p.extensions[ze.ExtMapSystemMemory]},
		{"shared memory migration", p.config.SharedMigration},
	} {
		if path.used {
			names = append(names, path.name)
		}
	}
	return names
}
