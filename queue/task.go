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
	// A waiter spins on these three, so they are kept far from what a worker writes.
	// done is what waiters wait on. It is &closedChannel once the task has resolved.
	done atomic.Pointer[chan struct{}]
	// taker is set if an idle worker was picked for it.
	taker atomic.Pointer[worker]
	// sealed is the lease of its run, once only commands are left of that.
	sealed atomic.Pointer[stream.Lease]

	// The queue's mutex guards these. Once the task has resolved, they do not change.
	watch     *watch
	watchNode list.Node[task]
	// answer is set while Submit waits for room.
	answer chan error
	// named is where it is counted under its name, if it has one.
	named *outcomes
	sched.Task

	// These are set before it is submitted. ctx is dropped when it resolves.
	q       *JobQueue
	ctx     context.Context
	ctxDone <-chan struct{}
	jobSet  *jobSet
	isChild bool

	// next links it into one chain at a time: the inbox's, or an effect's.
	next *task
	// attempt is its current run. cancelled is why that was interrupted.
	attempt   atomic.Pointer[Job]
	cancelled atomic.Pointer[error]

	// Its worker sets these, and others read them once it has resolved.
	device             *jobDevice
	outputs            []pool.Ref
	submitted, started time.Duration
	host, total        time.Duration
}

// body is the typed part of a task, which is its Future. It is also the task's Owner.
type body interface {
	task() *task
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

func (t *task) body() body { return t.Owner.(body) }

func taskOf(t *sched.Task) *task { return t.Owner.(body).task() }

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

func (t *task) isResolved() bool { return t.done.Load() == &closedChannel }

func (t *task) doneChannel() <-chan struct{} {
	if t.done.Load() == nil {
		c := make(chan struct{})
		t.done.CompareAndSwap(nil, &c)
	}
	return *t.done.Load()
}

// publish makes it known that t has resolved, and reports whether anybody was waiting.
func (t *task) publish() bool {
	done := t.done.Swap(&closedChannel)
	if done != nil {
		close(*done)
	}
	return done != nil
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
