package queue

import (
	"context"
	"runtime"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// Future is the outcome of a job. It resolves exactly once, when the job's
// function has returned and the device has finished its commands, or when the
// job fails without starting. It is safe for concurrent use.
type Future[T any] struct {
	t     task
	f     func(*Job) (T, error)
	value T
}

// Dependency is a [Future] of any type.
type Dependency interface {
	// Done returns a channel that is closed when the future has resolved.
	Done() <-chan struct{}
	task() *task
}

func (f *Future[T]) task() *task {
	if f == nil || f.t.q == nil {
		return nil
	}
	return &f.t
}

func (f *Future[T]) run(j *Job) (err error) {
	f.value, err = f.f(j)
	return err
}

func (f *Future[T]) end(keep bool) {
	if f.f = nil; !keep {
		var zero T
		f.value = zero
	}
}

// Wait returns the job's result, or the zero T and why it failed. Cancelling
// ctx ends only the wait. Inside a job, pass [Job.Context].
func (f *Future[T]) Wait(ctx context.Context) (T, error) {
	var zero T
	t := f.task()
	if t == nil {
		return zero, errNoFuture
	}
	if err := t.wait(ctx); err != nil {
		return zero, err
	}
	return f.value, t.err
}

// wait fails only with ctx's error.
func (t *task) wait(ctx context.Context) error {
	if t.resolved.Load() {
		return nil
	}
	if j := jobOf(ctx, t.q); j != nil {
		t.q.lendTo(j, t)
	}
	if t.spin(); t.resolved.Load() {
		return nil
	}
	select {
	case <-t.doneChannel():
		return nil
	case <-ctx.Done():
		if t.resolved.Load() {
			return nil
		}
		return ctx.Err()
	}
}

// spin spares a lone job the cost of waking its waiter. In a busy queue the
// processor has better uses.
func (t *task) spin() {
	if !t.q.quiet.Load() || !t.q.spinner.CompareAndSwap(nil, t) {
		return
	}
	defer func() {
		t.q.spinner.Store(nil)
		if j := t.attempt.Load(); j != nil && j.awaited.Load() != nil {
			s := j.awaited.Load()
			s.sched.watch(s)
		}
	}()
	for start := clock(); !t.resolved.Load(); {
		// A new worker starts sooner on this processor than on another.
		yield := true
		if j := t.attempt.Load(); j != nil {
			yield = !t.q.roomy || !j.handedOver.Load()
			if s := j.awaited.Load(); s != nil {
				s.poll(s.asks())
				yield = s.dev.Traits.GoMemory
			}
		}
		spun := clock() - start
		if spun > spinFor {
			return
		}
		if yield || spun > spinFor/2 {
			runtime.Gosched()
		}
	}
}

// Done returns a channel that is closed when the future has resolved.
func (f *Future[T]) Done() <-chan struct{} { return f.task().doneChannel() }

func (t *task) doneChannel() <-chan struct{} {
	if t == nil || t.resolved.Load() {
		return closedChannel
	}
	t.q.mu.Lock()
	defer t.q.mu.Unlock()
	if t.state == taskResolved {
		return closedChannel
	}
	if t.done == nil {
		t.done = make(chan struct{})
	}
	return t.done
}

// Cancel does what the end of the job's context does. A job that has not
// started fails with [context.Canceled]. A running one has its [Job.Context]
// cancelled, and ends as its function and its commands do.
func (f *Future[T]) Cancel() {
	if t := f.task(); t != nil {
		t.q.cancel(t, context.Canceled)
	}
}

// Device returns the device that the job last ran on. It is nil until the
// future has resolved, and for a job that never started.
func (f *Future[T]) Device() devices.Device {
	if t := f.task(); t != nil && t.resolved.Load() && t.post != nil {
		return t.post.dev
	}
	return nil
}

// Timings are the parts of a job's life.
type Timings struct {
	// Queued runs from its admission until its function last started.
	Queued time.Duration
	// Host is how long its function ran.
	Host time.Duration
	// Total runs from its admission until its future resolved.
	Total time.Duration
}

// Timings returns zeros until the future has resolved.
func (f *Future[T]) Timings() Timings {
	if t := f.task(); t != nil && t.resolved.Load() {
		return t.timings()
	}
	return Timings{}
}

func (t *task) timings() Timings {
	if t.attempts == 0 {
		return Timings{Queued: t.total, Total: t.total}
	}
	return Timings{Queued: t.started - t.submitted, Host: t.host, Total: t.total}
}
