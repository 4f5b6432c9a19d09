package queue

import (
	"context"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// Reply is the future of one request to a [Batcher]. It resolves exactly once, when
// the request's batch has ended, or when the request fails without reaching the
// function. It is safe for concurrent use.
type Reply[Out any] struct{ r request }

var (
	errNoReply      = fmt.Errorf("%w: the reply is nil, or not one from a batcher", devices.ErrBadArgument)
	errBatcherInJob = fmt.Errorf("%w: a job cannot use a batcher of its own queue, since it may hold what the batch needs: do the work in the job, or in a child",
		devices.ErrBadArgument)
)

func (r *Reply[Out]) given() bool { return r != nil && r.r.b != nil }

// Wait returns the request's result, or the zero Out and why it failed. Cancelling
// ctx ends only the wait. A job of the batcher's queue is refused, unless the reply has resolved.
func (r *Reply[Out]) Wait(ctx context.Context) (Out, error) {
	var zero Out
	if !r.given() {
		return zero, errNoReply
	}
	if err := r.r.wait(ctx); err != nil {
		return zero, err
	}
	value, _ := r.r.value.(Out) // It fails after an error, and for a nil interface.
	return value, r.r.err
}

// wait fails only if r has not resolved.
func (r *request) wait(ctx context.Context) error {
	if isClosed(r.done) {
		return nil
	}
	if jobOf(ctx, r.b.q) != nil {
		return errBatcherInJob
	}
	if bt := r.alone.Load(); bt != nil {
		bt.attend(ctx)
	}
	return awaitClosed(ctx, r.done)
}

// Done returns a channel that is closed when the reply has resolved.
func (r *Reply[Out]) Done() <-chan struct{} {
	if !r.given() {
		return closedChannel
	}
	return r.r.done
}

// Cancel does what the end of the request's context does. If its batch's function
// has not started, the request fails with [context.Canceled], and the function never
// sees it. Otherwise it ends as its batch does. No other request is affected.
func (r *Reply[Out]) Cancel() {
	if r.given() && !isClosed(r.r.done) {
		r.r.cancel(context.Canceled)
	}
}
