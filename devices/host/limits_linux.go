package host

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime/debug"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// limits hands out memory within the process's cgroups and resource limits.
//
// Buffers are Go memory, except under a resource limit, where they are mapped.
// Go's heap never gives address space back, and does not say whether a large
// object fits in what it has, so nobody could tell that asking it is safe.
type limits struct {
	root    fs.FS
	cgroups []cgroup

	// mu guards what follows. Under a limit it is held from the check until the
	// memory is taken, so that two requests are not granted the same room.
	mu     sync.Mutex
	mapper mapper
	// inHeap is what buffers cost of Go's heap, in bytes.
	inHeap int64
	// credit is what may be taken before the system is asked again, while the
	// resource limits stay as they are in creditUnder.
	credit      int64
	creditUnder rlimits
}

// holdings is what buffers cost, in bytes, by where they are.
type holdings struct{ mapped, heap int64 }

func (l *limits) heldLocked() holdings { return holdings{mapped: l.mapper.total, heap: l.inHeap} }

const (
	// bookkeeping is about what the layers above keep in the heap for each buffer.
	bookkeeping = 1 << 10
	// maxCredit spares most small requests the reading of files. It is well within what each limit keeps spare.
	maxCredit = 1 << 20
	// allowance is what buffers may always have, since it is no more of a risk than the program's other objects.
	allowance = 1 << 20
)

var systemLimits = sync.OnceValue(func() *limits { return newLimits(os.DirFS("/"), describeSystem().memory) })

func newLimits(root fs.FS, physical int64) *limits {
	return &limits{root: root, cgroups: findCgroups(root, physical)}
}

// A bound is the room that one limit leaves for more buffers.
type bound struct {
	room int64
	// name and limit are for errors.
	name  string
	limit int64
}

var unbounded = bound{room: math.MaxInt64}

func tighter(a, b bound) bound {
	if b.room < a.room {
		return b
	}
	return a
}

// capacity returns the most that all buffers together could have.
func (l *limits) capacity() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	capacity := int64(math.MaxInt64)
	if b := readRlimits().bound(readUsage(l.root), l.heldLocked()); b != unbounded {
		capacity = max(allowance, b.room+allocated.Load())
	}
	for _, c := range l.cgroups {
		capacity = min(capacity, c.limit())
	}
	return capacity
}

// room returns the most that more buffers could have now.
func (l *limits) room() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tightestLocked(readRlimits()).room
}

func (l *limits) tightestLocked(r rlimits) bound {
	u := readUsage(l.root)
	held := l.heldLocked()
	tightest := r.bound(u, held)
	for _, c := range l.cgroups {
		tightest = tighter(tightest, c.bound(u.resident, u.untouched(held)))
	}
	tightest.room = max(tightest.room, allowance-held.heap-held.mapped)
	return tightest
}

// alloc returns size bytes, for a device that has that much memory.
func (l *limits) alloc(size int, memory int64) (driver.Ptr, error) {
	r := readRlimits()
	if !r.any() && len(l.cgroups) == 0 {
		return l.allocUnlimited(size, memory)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := reserve(size, memory); err != nil {
		return driver.Ptr{}, err
	}
	p, err := l.takeLocked(size, r)
	if err != nil {
		unreserve(size)
	}
	return p, err
}

// allocUnlimited does not hold up other requests while the heap clears the memory.
func (l *limits) allocUnlimited(size int, memory int64) (driver.Ptr, error) {
	if err := reserve(size, memory); err != nil {
		return driver.Ptr{}, err
	}
	l.mu.Lock()
	l.inHeap += heapCost(size)
	l.mu.Unlock()
	return fromHeap(size), nil
}

func heapCost(size int) int64 { return int64(size) + bookkeeping }

func (l *limits) takeLocked(size int, r rlimits) (driver.Ptr, error) {
	if err := l.admitLocked(heapCost(size), r); err != nil {
		return driver.Ptr{}, err
	}
	if !r.any() {
		l.inHeap += heapCost(size)
		return fromHeap(size), nil
	}
	p, err := l.mapper.alloc(size)
	if err != nil {
		return driver.Ptr{}, fmt.Errorf("%w: %w; raise ulimit -v and -d, or close buffers", devices.ErrOutOfMemory, err)
	}
	l.inHeap += bookkeeping
	return p, nil
}

func (l *limits) admitLocked(cost int64, r rlimits) error {
	if cost <= l.credit && r == l.creditUnder {
		l.credit -= cost
		return nil
	}
	b := l.tightestLocked(r)
	// Freed buffers count against a limit until the collector has returned them.
	if cost > b.room && cost-b.room <= readHeap().retained-l.inHeap {
		debug.FreeOSMemory()
		b = l.tightestLocked(r)
	}
	if cost > b.room {
		return fmt.Errorf("%w: %s is %d bytes, which leaves room for %d more in buffers; raise it, or close buffers",
			devices.ErrOutOfMemory, b.name, b.limit, b.room)
	}
	l.credit = min(maxCredit, b.room-cost)
	l.creditUnder = r
	return nil
}

func (l *limits) free(p driver.Ptr, size int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	unreserve(size)
	if !l.mapper.has(p) {
		l.inHeap -= heapCost(size)
		return nil
	}
	l.inHeap -= bookkeeping
	return l.mapper.free(p)
}
