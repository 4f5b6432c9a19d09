package queue

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// task is a job from its submission until it resolves. Each run of its function has a Job.
type task struct {
	// The queue's mutex guards these. Once the task has resolved, they do not change.
	sched.Task
	// answer is set while Submit waits for room.
	answer    chan error
	watch     *watch
	watchNode list.Node[task]
	// named is where it is counted under its name, if it has one.
	named *outcomes

	// These are set before it is submitted. ctx is dropped when it resolves.
	q       *JobQueue
	body    body
	ctx     context.Context
	ctxDone <-chan struct{}
	batch   *batch
	isChild bool

	// next links it into one chain at a time: the inbox's, or an effect's.
	next *task
	// handedOver reports that a worker that was already running took it.
	handedOver atomic.Bool
	// attempt is its current run. cancelled is why that was interrupted.
	attempt   atomic.Pointer[Job]
	cancelled atomic.Pointer[error]
	// done is what waiters wait on. It is &closedChannel once the task has resolved.
	done atomic.Pointer[chan struct{}]

	// Its worker sets these, and others read them once it has resolved.
	device             *jobDevice
	outputs            []pool.Ref
	submitted, started time.Duration
	host, total        time.Duration
}

// body is the typed part of a task.
type body interface {
	run(*Job) error
	// end drops the function, and the result unless it is to be kept.
	end(keep bool)
}

// batch is what the tasks of one Group or Map share.
type batch struct {
	// set is nil if no job can wait for them. The queue's mutex guards what it points to.
	set *sched.Set
	// resolved is called for each task, with no lock held. It must not block.
	resolved func(*task)
}

func taskOf(t *sched.Task) *task { return t.Owner.(*task) }

func (t *task) set() *sched.Set {
	if t.batch == nil {
		return nil
	}
	return t.batch.set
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
