package queue

import (
	"context"
	"fmt"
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

var errNoFuture = fmt.Errorf("%w: the future is nil, or not one from Submit", devices.ErrBadArgument)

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
	f.f = nil
	if !keep {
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
	return f.value, t.Result().Err
}

// wait fails only with ctx's error.
func (t *task) wait(ctx context.Context) error {
	if t.isResolved() {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	lent := t.beginWait(jobOf(ctx, t.q))
	t.spin()
	err := t.block(ctx)
	if err != nil {
		t.q.endWait(lent)
	}
	return err
}

// block is the part of wait that gives up the processor.
func (t *task) block(ctx context.Context) error {
	if t.isResolved() {
		return nil
	}
	select {
	case <-t.signal().closed:
	case <-ctx.Done():
	}
	if t.isResolved() {
		return nil
	}
	return ctx.Err()
}

// Done returns a channel that is closed when the future has resolved.
func (f *Future[T]) Done() <-chan struct{} {
	t := f.task()
	if t == nil {
		return closedChannel
	}
	t.assumeParentWaits()
	return t.doneChannel()
}

// Cancel does what the end of the job's context does. A job that has not
// started fails with [context.Canceled]. A running one has its [Job.Context]
// cancelled, and ends as its function and its commands do.
func (f *Future[T]) Cancel() {
	if t := f.task(); t != nil && !t.isResolved() {
		t.q.lock()
		defer t.q.unlock()
		t.q.sched.Cancel(&t.Task, context.Canceled)
	}
}

// Device returns the device that the job last ran on. It is nil until the
// future has resolved, and for a job that never started.
func (f *Future[T]) Device() devices.Device {
	if t := f.task(); t != nil && t.isResolved() && t.device != nil {
		return t.device.dev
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
	if t := f.task(); t != nil && t.isResolved() {
		return t.timings()
	}
	return Timings{}
}
