package host

import (
	"fmt"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// allocated counts the bytes of every engine, since they share one memory.
var allocated atomic.Int64

// Alloc refuses what the system would, because the Go runtime ends the process
// when the system refuses it memory, and so does a cgroup that is full.
func (d *device) Alloc(_ driver.MemoryKind, size int) (driver.Ptr, error) {
	return systemLimits().alloc(size, d.info.Memory)
}

func (d *device) Free(_ driver.MemoryKind, p driver.Ptr, size int) error {
	return systemLimits().free(p, size)
}

func (d *device) FreeMemory() (int64, error) {
	return max(0, min(d.info.Memory-allocated.Load(), systemLimits().room())), nil
}

// reserve counts size bytes against the device's memory. It never counts a request
// that it refuses, even for a moment, since that would make other goroutines' requests fail.
func reserve(size int, memory int64) error {
	for {
		taken := allocated.Load()
		if int64(size) > memory-taken {
			return fmt.Errorf("%w: buffers hold %d of the %d bytes that this process may have", devices.ErrOutOfMemory, taken, memory)
		}
		if allocated.CompareAndSwap(taken, taken+int64(size)) {
			return nil
		}
	}
}

// unreserve undoes reserve.
func unreserve(size int) { allocated.Add(-int64(size)) }

// fromHeap returns aligned Go memory.
func fromHeap(size int) driver.Ptr {
	p := driver.GoPtr(make([]byte, size+alignment))
	return p.Add(int(-p.Addr % alignment))
}
