package host

import (
	"math"
	"runtime"

	"golang.org/x/sys/unix"
)

// rlimits are the resource limits on memory, in bytes. The process may change them at any time.
type rlimits struct{ addressSpace, data int64 }

const unlimited = math.MaxInt64

func readRlimits() rlimits {
	return rlimits{addressSpace: readRlimit(unix.RLIMIT_AS), data: readRlimit(unix.RLIMIT_DATA)}
}

func readRlimit(resource int) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil {
		return unlimited
	}
	return int64(min(limit.Cur, unlimited))
}

func (r rlimits) any() bool { return r.addressSpace != unlimited || r.data != unlimited }

// An rlimit describes one resource, and what the rest of the process needs of it to go on.
type rlimit struct {
	name string
	// heapStep is what the Go runtime takes when its heap grows, and perThread what a new thread takes.
	heapStep, perThread int64
	// atStart is about what a Go process has beside its heap and threads, for a system with no /proc.
	atStart int64
}

// stack is the usual size of a thread's stack under glibc.
const stack = 8 << 20

// The runtime reserves its heap 64 MiB at a time, and makes it writable 4 MiB at a time.
// A thread of glibc's reserves 64 MiB for malloc.
var (
	addressSpaceLimit = rlimit{name: "the limit on address space (ulimit -v)", heapStep: 72 << 20, perThread: stack + 64<<20, atStart: 1280 << 20}
	dataLimit         = rlimit{name: "the limit on data (ulimit -d)", heapStep: 16 << 20, perThread: stack, atStart: 48 << 20}
)

// otherThreads is how many threads a busy process has beyond those that run Go code.
const otherThreads = 6

// garbagePerByte is the garbage that a byte of live heap may bring with it. The
// collector aims at one, and a program that allocates quickly overshoots that.
const garbagePerByte = 3

func (r rlimits) bound(u usage, held holdings) bound {
	return tighter(addressSpaceLimit.bound(r.addressSpace, u.addressSpace, u, held), dataLimit.bound(r.data, u.data, u, held))
}

// bound takes the limit, and what is used of it, or zero if that is not known.
func (r rlimit) bound(limit, used int64, u usage, held holdings) bound {
	if limit == unlimited {
		return unbounded
	}
	threads := int64(runtime.GOMAXPROCS(0)) + otherThreads
	threadsToCome := max(1, threads-u.threads)
	if used == 0 {
		used = r.atStart + u.heap.mapped + held.mapped + threads*r.perThread
		threadsToCome = 1
	}
	free := limit - used
	// Under a tight limit, buffers still get half, provided that the heap can grow once and threads get their stacks.
	spare := min(2*r.heapStep+threadsToCome*r.perThread, (free+held.mapped+held.heap)/2)
	spare = max(spare, r.heapStep+threadsToCome*stack)
	spare += max(0, garbagePerByte*held.heap-u.heap.idle)
	return bound{room: max(0, free-spare), name: r.name, limit: limit}
}
