package queue

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// task is a job from its submission until it resolves. Each run of its function has a Job.
type task struct {
	// A waiter spins on the atomics of this group, so they are kept far from what a worker writes.
	// done is what waiters wait on. It is resolvedSignal once the task has resolved.
	done atomic.Pointer[signal]
	// hasWorker is set if an idle worker was picked for it.
	hasWorker atomic.Bool
	// isChild is set before it is submitted.
	isChild bool
	// rides reports that it is a rider whose commands are running. The queue's mutex guards it.
	rides bool
	// sealed is the lease of its run, once only commands are left of that.
	sealed atomic.Pointer[stream.Lease]

	// The queue's mutex guards these. Once the task has resolved, they do not change.
	watch *watch
	// node is its place among its watch's tasks, or among those that ride.
	node list.Node[task]
	// answer is set while Submit waits for room.
	answer chan error
	// named is where it is counted under its name, if it has one.
	named *outcomes
	sched.Task

	// These are set before it is submitted. ctx is dropped when it resolves.
	q       *JobQueue
	body    body
	ctx     context.Context
	ctxDone <-chan struct{}
	jobSet  *jobSet

	// next links it into one chain at a time, such as an effect's.
	next *task
	// attempt is its current run. cancelled is why that was interrupted.
	attempt   atomic.Pointer[Job]
	cancelled atomic.Pointer[error]

	// Its worker sets these, and others read them once it has resolved.
	device             *jobDevice
	outputs            *[]pool.Ref
	submitted, started time.Duration
	host, total        time.Duration
}

// body is the typed part of a task, which is its Future.
type body interface {
	run(*Job) error
	// end drops the function, and the result unless it is to be kept.
	end(keep bool)
}

// jobSet is what the tasks of one Group or Map share.
type jobSet struct {
	// set is nil if no job can wait for them. The queue's mutex guards what it points to.
	set *sched.Set
	// resolved is called for each task, with no lock held. It must not block.
	resolved func(*task)
}

func taskOf(t *sched.Task) *task { return t.Owner.(*task) }

// closeOutputs is for a resolved task whose result nobody gets.
func (t *task) closeOutputs() {
	if t.outputs != nil {
		closeAll(*t.outputs)
	}
}

func (t *task) set() *sched.Set {
	if t.jobSet == nil {
		return nil
	}
	return t.jobSet.set
}

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// signal is a channel that is closed when a task has resolved.
type signal struct {
	closed chan struct{}
	// shown reports that a user has the channel, and could tell if it was closed late.
	shown atomic.Bool
	// next links it into an effect.
	next *signal
}

var resolvedSignal = &signal{closed: closedChannel}

func (t *task) isResolved() bool { return t.done.Load() == resolvedSignal }

func (t *task) signal() *signal {
	if t.done.Load() == nil {
		t.done.CompareAndSwap(nil, &signal{closed: make(chan struct{})})
	}
	return t.done.Load()
}

// doneChannel returns a channel for a user.
func (t *task) doneChannel() <-chan struct{} {
	s := t.signal()
	if s != resolvedSignal {
		s.shown.Store(true)
	}
	if t.isResolved() {
		return closedChannel
	}
	return s.closed
}

// publish makes it known that t has resolved. Waking a waiter takes a system call,
// so that is left until the queue is unlocked, unless a user could see the delay.
func (t *task) publish(todo *effects) {
	s := t.done.Swap(resolvedSignal)
	if s == nil {
		return
	}
	todo.woke = true
	if s.shown.Load() {
		close(s.closed)
		return
	}
	s.next = todo.signals
	todo.signals = s
}

func (t *task) timings() Timings {
	if !t.Ran() {
		return Timings{Queued: t.total, Total: t.total}
	}
	return Timings{Queued: t.started - t.submitted, Host: t.host, Total: t.total}
}

// chain is a queue of tasks, linked through their next.
type chain struct{ first, last *task }

func (c *chain) push(t *task) {
	if c.first == nil {
		c.first = t
	} else {
		c.last.next = t
	}
	c.last = t
}

// pop returns nil if c is empty.
func (c *chain) pop() *task {
	t := c.first
	if t != nil {
		c.first = t.next
		t.next = nil
	}
	return t
}
