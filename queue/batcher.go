package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
)

// BatcherOptions shape a [Batcher]. A field that is zero takes its default.
type BatcherOptions struct {
	// MaxBatch bounds the requests that one job handles. The default is 32.
	// A device takes two full batches at a time, so that one is prepared while the other runs.
	MaxBatch int
	// MaxRequests bounds the requests that have been accepted and have not
	// resolved. The default is 64 times MaxBatch.
	MaxRequests int
	// MaxDelay, if set, bounds how long a request gathers. After that its batch
	// is submitted, however small it is and however busy the devices are. It never
	// makes a request wait, and it may be late by a millisecond, as Go's timers are.
	MaxDelay time.Duration
	// Job applies to each batch's job. Its After must be empty.
	Job JobOptions
	// Memory, if set, gives [JobOptions.Memory] for a batch of n requests. The
	// function may get fewer, if some are cancelled meanwhile.
	Memory func(n int) int64
}

const (
	defaultMaxBatch = 32
	// defaultBatchesHeld is how many full batches the default MaxRequests comes to.
	defaultBatchesHeld = 64
)

// Results gives the outcome of a batch's request i. A [Batcher] calls it once the
// job has succeeded, so downloads have arrived and scratch is gone. The calls are
// on one goroutine, once for each request and in order. An error fails only that
// request, and a panic fails them all.
type Results[Out any] func(i int) (Out, error)

// Batcher gathers the requests of many callers into batches, and runs one job for each.
//
// A request is sent at once if some GPU is running no batch of this batcher.
// Otherwise requests gather until a GPU is free or the batch is full. After a batch
// of several requests, the next batch waits briefly for the same callers to ask
// again, so that they stay in one batch. That wait lasts at most 1 ms, and at most
// half as long as the last batch took.
//
// It is safe for concurrent use. The jobs of its own queue must not use it.
type Batcher[In, Out any] struct{ b *batcher }

var (
	errNoBatcher = fmt.Errorf("%w: the batcher is nil, or not one from NewBatcher", devices.ErrBadArgument)
	errNoResults = fmt.Errorf("%w: the batch's function returned neither results nor an error", devices.ErrBadArgument)
)

// NewBatcher returns a batcher whose jobs run on q. The queue closes it, if nobody else does.
//
// f is a job's function, as for [Submit], and may run for several batches at once.
// It gets 1 to MaxBatch requests, oldest first, in a slice of its own. It enqueues
// their work, and returns how to get each one's result when that has finished.
// If the job fails, so do all of its requests.
//
// The job's context has no caller's values or deadline. It ends once every request of the batch is cancelled.
func NewBatcher[In, Out any](q *JobQueue, opts BatcherOptions, f func(j *Job, requests []In) (Results[Out], error)) (*Batcher[In, Out], error) {
	if !q.made() {
		return nil, errNoQueue
	}
	if f == nil {
		return nil, errNoFunction
	}
	if err := opts.settle(); err != nil {
		return nil, err
	}
	b, err := newBatcher(q, opts, func(j *Job, requests []*request) (Results[any], error) {
		inputs := make([]In, len(requests))
		for i, r := range requests {
			inputs[i], _ = r.input.(In) // It fails only for a nil interface.
		}
		results, err := f(j, inputs)
		if err != nil {
			return nil, err
		}
		if results == nil {
			return nil, errNoResults
		}
		return func(i int) (any, error) { return results(i) }, nil
	})
	if err != nil {
		return nil, err
	}
	return &Batcher[In, Out]{b}, nil
}

// settle checks o, and fills in its defaults.
func (o *BatcherOptions) settle() error {
	if o.MaxBatch < 0 || o.MaxRequests < 0 || o.MaxDelay < 0 {
		return fmt.Errorf("%w: a batcher's option is negative: MaxBatch is %d, MaxRequests %d and MaxDelay %v",
			devices.ErrBadArgument, o.MaxBatch, o.MaxRequests, o.MaxDelay)
	}
	if len(o.Job.After) > 0 {
		return fmt.Errorf("%w: a batcher's jobs cannot have dependencies", devices.ErrBadArgument)
	}
	o.MaxBatch = cmp.Or(o.MaxBatch, defaultMaxBatch)
	o.MaxRequests = cmp.Or(o.MaxRequests, saturatingProduct(o.MaxBatch, defaultBatchesHeld))
	o.MaxBatch = min(o.MaxBatch, o.MaxRequests)
	o.Job.Programs = slices.Clone(o.Job.Programs)
	return nil
}

// jobFor returns the options of a job of n requests. It calls the user's code.
func (o *BatcherOptions) jobFor(n int) JobOptions {
	job := o.Job
	if o.Memory != nil {
		job.Memory = o.Memory(n)
	}
	return job
}

func (b *Batcher[In, Out]) made() bool { return b != nil && b.b != nil }

// Submit adds a request, waiting while the batcher has MaxRequests. Leave what
// the request refers to alone until its reply has resolved.
//
// ctx bounds the wait for room, and is also the request's: its end does what
// [Reply.Cancel] does. A context from a job of the batcher's queue is refused,
// since that job may hold the worker or the memory that the batch needs.
//
// If Submit returns an error, the request never reaches the function.
func (b *Batcher[In, Out]) Submit(ctx context.Context, request In) (*Reply[Out], error) {
	return b.submit(ctx, request, true)
}

// TrySubmit is [Batcher.Submit], but fails with [ErrFull] where that would wait.
func (b *Batcher[In, Out]) TrySubmit(ctx context.Context, request In) (*Reply[Out], error) {
	return b.submit(ctx, request, false)
}

func (b *Batcher[In, Out]) submit(ctx context.Context, input In, blocks bool) (*Reply[Out], error) {
	if !b.made() {
		return nil, errNoBatcher
	}
	reply := &Reply[Out]{request{input: input}}
	if err := b.b.submit(ctx, &reply.r, blocks); err != nil {
		return nil, err
	}
	return reply, nil
}

// BatcherStats is a snapshot of a [Batcher]. Its queue's [Stats] count each batch as one job.
type BatcherStats struct {
	// Pending counts the requests that have been accepted and have not resolved.
	Pending int `json:"pending"`
	// Submitted counts the requests ever accepted, and Rejected those that got [ErrFull].
	Submitted int64 `json:"submitted"`
	Rejected  int64 `json:"rejected"`
	// Batches counts the batches ever made.
	Batches int64 `json:"batches"`
}

// Stats returns the batcher's counts.
func (b *Batcher[In, Out]) Stats() BatcherStats {
	if !b.made() {
		return BatcherStats{}
	}
	b.b.mu.Lock()
	defer b.b.mu.Unlock()
	stats := b.b.counts
	stats.Pending = b.b.accepted
	return stats
}

// Close is Shutdown with no deadline.
func (b *Batcher[In, Out]) Close() error { return b.Shutdown(context.Background()) }

// Shutdown refuses new requests, and waits until those that it has accepted have
// run and resolved. The queue stays open. Shutting down the queue or the engine does this too.
//
// If ctx ends first, Shutdown returns its error at once. Requests that have not
// reached the function then fail with [devices.ErrClosed], and the contexts of
// running batches are cancelled. A job must not call it.
func (b *Batcher[In, Out]) Shutdown(ctx context.Context) error {
	if !b.made() {
		return nil
	}
	b.b.stop()
	err := awaitClosed(ctx, b.b.ended)
	if err != nil {
		b.b.abort()
	}
	return err
}
