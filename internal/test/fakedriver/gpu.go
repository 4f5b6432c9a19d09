package fakedriver

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// Queues is the number of each GPU's hardware queues.
const Queues = 8

// GPU is a test's handle on one fake GPU. It is safe for concurrent use.
type GPU struct {
	driver  *Driver
	id      string
	options Options

	queues [Queues]hardwareQueue
	// overflows counts the streams that found every queue taken.
	overflows int
	streams   []*Stream
	// spare lists commands for reuse, so that a launch allocates nothing.
	spare *command
	// used counts the bytes of device memory.
	used int64

	calls        map[Call]int
	failures     []*failure
	stalledCalls map[Call]int
	stalls       int
	launchTime   time.Duration
	onLaunch     func(KernelRun)

	// loss is the kind of failure that ended the GPU. gone is closed when it is set.
	loss *result
	gone chan struct{}
	// running counts the commands that are touching memory now.
	running int
}

func newGPU(d *Driver, index int, options Options) *GPU {
	options.Memory = cmp.Or(options.Memory, 1<<30)
	g := &GPU{
		driver: d, id: fmt.Sprintf("%s:%d", backend, index), options: options,
		calls: map[Call]int{}, stalledCalls: map[Call]int{}, gone: make(chan struct{}),
	}
	for i := range g.queues {
		q := &g.queues[i]
		q.gpu = g
		q.start = q.run
	}
	return g
}

// ID returns the ID by which engines know the GPU.
func (g *GPU) ID() string { return g.id }

// change runs f under the mutex, and wakes whatever may wait for its effect.
func (g *GPU) change(f func()) {
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	f()
	g.driver.changed.Broadcast()
}

// releaser returns a function that makes the change f, however often it is called.
func (g *GPU) releaser(f func()) func() {
	return sync.OnceFunc(func() { g.change(f) })
}

// Stall keeps every stream from starting a command until release, which may be
// called again. The GPU still takes commands. [Stream.Stall] stalls one stream.
func (g *GPU) Stall() (release func()) {
	g.change(func() { g.stalls++ })
	return g.releaser(func() { g.stalls-- })
}

// Settle waits until the GPU has done all that it can: each queue is empty, is
// stalled, or waits for an event. What has not run by then is truly held up.
func (g *GPU) Settle() {
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	for i := 0; i < Queues; i++ {
		if g.queues[i].canAdvanceLocked() {
			g.driver.changed.Wait()
			i = -1 // That queue may have let an earlier one go on.
		}
	}
}

// SetLaunchTime makes each kernel take at least d more. The queues still run side by side.
func (g *GPU) SetLaunchTime(d time.Duration) {
	g.change(func() { g.launchTime = d })
}

// KernelRun describes a kernel that is about to run.
type KernelRun struct {
	Kernel string
	Groups [3]uint32
	// Rows is the number of launches that a fused one stands for, and zero for a
	// plain one. Kernel is the same for both, and Groups is then that of all rows.
	Rows int
	// Stream tells the run's priority, among other things.
	Stream  *Stream
	InGraph bool
}

// OnLaunch has f called before each kernel runs, in place of any earlier f. It
// is called concurrently, and holds up the kernel's queue until it returns.
func (g *GPU) OnLaunch(f func(KernelRun)) {
	g.change(func() { g.onLaunch = f })
}

// LogLaunches uses OnLaunch to note each kernel that runs from now on. The
// result returns those so far, in the order in which they began.
func (g *GPU) LogLaunches() (runs func() []KernelRun) {
	var log []KernelRun
	g.OnLaunch(func(run KernelRun) {
		g.change(func() { log = append(log, run) })
	})
	return func() []KernelRun {
		g.driver.mu.Lock()
		defer g.driver.mu.Unlock()
		return slices.Clone(log)
	}
}

// Streams returns the open streams, oldest first.
func (g *GPU) Streams() []*Stream {
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	return slices.Clone(g.streams)
}

// QueueUsage says how streams use a GPU's hardware queues.
type QueueUsage struct {
	// Wanted is how many queues the open streams would take if all were busy.
	// Streams that are tied by SameQueueAs want one between them.
	Wanted int
	// Busy counts the queues that have unfinished commands.
	Busy int
	// Overflows counts the times that a stream found every queue taken, and had
	// to wait behind another's commands.
	Overflows int
}

// QueueUsage describes the hardware queues as they are now.
func (g *GPU) QueueUsage() QueueUsage {
	g.driver.mu.Lock()
	defer g.driver.mu.Unlock()
	groups := map[*queueGroup]bool{}
	for _, s := range g.streams {
		groups[s.group] = true
	}
	usage := QueueUsage{Wanted: len(groups), Overflows: g.overflows}
	for i := range g.queues {
		if g.queues[i].first != nil {
			usage.Busy++
		}
	}
	return usage
}

// Lose ends the GPU for good. No more commands start, counters stand still, and
// every call fails with [devices.ErrDeviceLost]. A Go function cannot be
// stopped, so calls first wait for the kernels that have begun.
func (g *GPU) Lose() {
	g.change(func() { g.loseLocked(resultOf(devices.ErrDeviceLost)) })
}

func (g *GPU) loseLocked(cause result) {
	if g.loss != nil {
		return
	}
	g.loss = &cause
	close(g.gone)
	g.driver.changed.Broadcast()
}
