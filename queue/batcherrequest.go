package queue

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// request is one caller's part of a batch, from its submission until it resolves.
type request struct {
	b *batcher
	// done is closed once value and err are final.
	done  chan struct{}
	value any
	err   error
	// alone is its batch, from when its caller has submitted that as a job until it resolves.
	alone atomic.Pointer[batch]

	// These are set before it is submitted, and dropped when it resolves.
	input   any
	ctx     context.Context
	ctxDone <-chan struct{}
	unwatch func()

	// The batcher's mutex guards these.
	state requestState
	// node is its place among the blocked, the gathering, or a batch's requests.
	node  list.Node[request]
	batch *batch
	// answer is set if Submit waits for room.
	answer   chan error
	accepted time.Duration
	// cancelled is why it was cancelled after it had reached the function.
	cancelled error
}

type requestState uint8

const (
	requestNew requestState = iota
	// requestBlocked is one whose Submit waits for room.
	requestBlocked
	requestGathering
	// requestSent is one in a batch whose function has yet to start.
	requestSent
	// requestRunning is one that the function has been given.
	requestRunning
	requestEnded
)

var (
	errBatcherClosed = fmt.Errorf("the batcher is %w", devices.ErrClosed)
	errBatcherFull   = fmt.Errorf("%w: its batcher has MaxRequests", ErrFull)
)

func (b *batcher) submit(ctx context.Context, r *request, blocks bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if jobOf(ctx, b.q) != nil {
		return errBatcherInJob
	}
	r.b = b
	r.done = make(chan struct{})
	r.ctx = ctx
	r.ctxDone = ctx.Done()
	var unwatch func()
	if r.ctxDone != nil {
		unwatch = whenDone(ctx, r.cancel)
	}

	todo := batcherEffects{submitter: r}
	b.mu.Lock()
	r.unwatch = unwatch
	answer, err := b.offerLocked(r, blocks, &todo)
	b.unlockWith(&todo)
	if answer == nil {
		return err
	}
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		r.cancel(ctx.Err())
		return <-answer
	}
}

// offerLocked accepts r or refuses it. If r must wait for room, it returns where the answer will come.
func (b *batcher) offerLocked(r *request, blocks bool, todo *batcherEffects) (answer <-chan error, err error) {
	switch {
	case r.state == requestEnded: // Its context has just ended.
		todo.forget(r)
		return nil, r.err
	case b.closed:
		b.failLocked(r, errBatcherClosed, todo)
		return nil, r.err
	case b.accepted < b.opts.MaxRequests:
		b.acceptLocked(r)
		return nil, nil
	case !blocks:
		b.counts.Rejected++
		b.failLocked(r, errBatcherFull, todo)
		return nil, r.err
	}
	r.state = requestBlocked
	r.answer = make(chan error, 1)
	b.blocked.PushBack(r, &r.node)
	return r.answer, nil
}

func (b *batcher) acceptLocked(r *request) {
	r.state = requestGathering
	r.accepted = stream.Now()
	b.accepted++
	b.counts.Submitted++
	b.gathering.PushBack(r, &r.node)
	b.linger.arrive(r.accepted)
}

// acceptBlockedLocked gives whatever room there is to those who have waited longest.
func (b *batcher) acceptBlockedLocked() {
	for b.blocked.Len() > 0 && b.accepted < b.opts.MaxRequests {
		r := b.blocked.Front()
		b.blocked.Remove(&r.node)
		b.acceptLocked(r)
		r.answer <- nil
	}
}

func (r *request) cancel(cause error) {
	var todo batcherEffects
	r.b.mu.Lock()
	r.b.cancelLocked(r, cause, &todo)
	r.b.unlockWith(&todo)
}

// cancelLocked fails r, unless the function has it.
func (b *batcher) cancelLocked(r *request, cause error, todo *batcherEffects) {
	if r.state == requestEnded || r.cancelled != nil {
		return
	}
	if r.batch != nil {
		r.batch.unwantLocked(todo)
	}
	if r.state == requestRunning {
		r.cancelled = cause
		return
	}
	b.failLocked(r, cause, todo)
}

// failLocked resolves a request that no function is using.
func (b *batcher) failLocked(r *request, err error, todo *batcherEffects) {
	switch r.state {
	case requestBlocked:
		b.blocked.Remove(&r.node)
		r.answer <- err
	case requestGathering:
		b.gathering.Remove(&r.node)
		b.accepted--
	case requestSent, requestRunning:
		r.batch.requests.Remove(&r.node)
		b.accepted--
	case requestNew, requestEnded:
	}
	r.err = err
	r.endLocked()
	todo.forget(r)
	close(r.done)
}

// endLocked drops all that a reply has no use for.
func (r *request) endLocked() {
	r.state = requestEnded
	r.batch = nil
	r.alone.Store(nil)
	r.input = nil
	r.ctx = nil
	r.ctxDone = nil
}

// contextError returns the error of a context that has ended, even if its methods panic.
func contextError(ctx context.Context) error {
	err := context.Canceled
	guard.Try(func() { err = cmp.Or(ctx.Err(), err) })
	return err
}
