package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/hoist-gpu/hoist/engine"
)

// hostMemory is the size of the machine's or the container's memory, or what a ulimit leaves of that, as the CPU device finds it.
var hostMemory = sync.OnceValue(func() int64 {
	eng, err := engine.Open(engine.Options{Devices: "host", CacheLimit: engine.Off})
	if err != nil {
		return math.MaxInt64 // A command that needs an engine reports this.
	}
	defer eng.Close()
	return eng.Devices()[0].Info().Memory
})

// negligible is a size that is never refused.
const negligible = 16 << 20

// needMemory blames what if there is no room for size more bytes. It has to be
// asked beforehand, because Go ends the process when an allocation fails.
func needMemory(what string, size int64) error {
	if size <= negligible {
		return nil
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	switch {
	case size <= hostMemory()-int64(stats.HeapAlloc):
		return needAddresses(what, size)
	case hasUlimit():
		return fmt.Errorf("%w, and the limit of any cgroup", overUlimit(what))
	}
	return fmt.Errorf("%s is too large for the %s of memory that this process may use", what, byteSize(hostMemory()))
}

// needAddresses is needMemory for what takes only address space, as a GPU's buffer does.
func needAddresses(what string, size int64) error {
	if size > negligible && !canMap(size) {
		return overUlimit(what)
	}
	return nil
}

func overUlimit(what string) error {
	return fmt.Errorf("%s is too large for the memory that the system allows this process: see ulimit -v and ulimit -d", what)
}
