package queue

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
)

// Context has the values and the deadline of the context that the job was
// submitted with. It ends when that one does, or when the job is cancelled, and
// not when the job ends, so that the job's children can outlive it. To
// rely on it after the job has ended, keep the context, and not only its channel.
//
// A job that passes it to [Future.Wait], [Group.Wait] or [Map] lends its worker
// and its room to the jobs that it waits for, which go first, so that it cannot deadlock.
func (j *Job) Context() context.Context {
	if !j.given() {
		return context.Background()
	}
	lazy := j.lazyContext()
	lazy.mu.Lock()
	defer lazy.mu.Unlock()
	if lazy.made != nil {
		return lazy.made
	}
	lazy.made = newJobContext(j)
	if cause := j.task.cancelled.Load(); cause != nil {
		lazy.made.cancel(*cause)
	}
	if lazy.jobEnded {
		lazy.made.detach(j.base)
	}
	return lazy.made
}

// lazyContext is a job's context, which most jobs never ask for.
type lazyContext struct {
	mu       sync.Mutex // guards what follows
	made     *jobContext
	jobEnded bool
}

// neverAsked stands for the context of a job that has ended without one.
var neverAsked = new(lazyContext)

func (j *Job) lazyContext() *lazyContext {
	for {
		lazy := j.context.Load()
		if lazy != nil && lazy != neverAsked {
			return lazy
		}
		j.context.CompareAndSwap(lazy, &lazyContext{jobEnded: lazy == neverAsked})
	}
}

// cancelContext follows the interruption of j's task.
func (j *Job) cancelContext() {
	lazy := j.context.Load()
	if lazy == nil {
		return
	}
	lazy.mu.Lock()
	defer lazy.mu.Unlock()
	if lazy.made != nil {
		lazy.made.cancel(*j.task.cancelled.Load())
	}
}

// detachContext is called when j ends.
func (j *Job) detachContext() {
	if unasked := j.context.CompareAndSwap(nil, neverAsked); unasked {
		return
	}
	lazy := j.context.Load()
	lazy.mu.Lock()
	defer lazy.mu.Unlock()
	lazy.jobEnded = true
	if lazy.made != nil {
		lazy.made.detach(j.base)
	}
}

// jobContext is the context of a job. While the job runs, the queue cancels it.
// After that it follows an upstream context by itself.
//
// Jobs may submit their successors without end, so a jobContext does not refer to
// its parent's. It copies what it needs, and skips the ancestors that have ended.
type jobContext struct {
	context.Context
	cancel context.CancelCauseFunc

	q *JobQueue
	// values is the nearest context above it that is not a job's of q.
	values      context.Context
	deadline    time.Time
	hasDeadline bool

	// job is set until the job ends, and upstream from then on.
	job      atomic.Pointer[Job]
	upstream atomic.Pointer[context.Context]
}

func newJobContext(j *Job) *jobContext {
	c := &jobContext{q: j.task.q, values: j.base}
	if parent, ok := j.base.(*jobContext); ok && parent.q == c.q {
		c.values = parent.values
	}
	c.deadline, c.hasDeadline = j.base.Deadline()
	if c.hasDeadline {
		c.Context, c.cancel = withExpiry(c.values)
	} else {
		c.Context, c.cancel = context.WithCancelCause(context.WithoutCancel(c.values))
	}
	c.job.Store(j)
	return c
}

// detach lets go of the job, and has c end when base does.
func (c *jobContext) detach(base context.Context) {
	c.job.Store(nil)
	upstream := skipEndedJobs(base)
	c.upstream.Store(&upstream)
	var canEnd bool
	guard.Try(func() { canEnd = upstream.Done() != nil })
	if !canEnd || c.Err() != nil {
		return
	}
	// The link does not refer to c, so that it can be cut once nothing else does.
	cut := whenDone(upstream, c.cancel)
	runtime.AddCleanup(c, func(cut func()) { cut() }, cut)
}

// skipEndedJobs returns the context that decides when ctx ends.
func skipEndedJobs(ctx context.Context) context.Context {
	for {
		c, ok := ctx.(*jobContext)
		if !ok || c.upstream.Load() == nil || c.Err() != nil {
			return ctx
		}
		ctx = *c.upstream.Load()
	}
}

// Deadline implements context.Context.
func (c *jobContext) Deadline() (time.Time, bool) { return c.deadline, c.hasDeadline }

type jobKey struct{ q *JobQueue }

// Value implements context.Context.
func (c *jobContext) Value(key any) any {
	if key == (jobKey{c.q}) {
		return c.job.Load()
	}
	return c.Context.Value(key)
}

// jobOf returns the job of q that ctx was made from, or nil if there is none or it has ended.
func jobOf(ctx context.Context, q *JobQueue) *Job {
	j, _ := ctx.Value(jobKey{q}).(*Job)
	return j
}
