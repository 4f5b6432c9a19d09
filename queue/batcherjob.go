package queue

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// batch is some requests and their job.
//
// The Submit that makes a batch due also submits its job, and a new goroutine resolves the
// requests when that has ended. If a request goes alone, its Wait does that, if it is there. Any other
// batch has a goroutine from the start, which submits the job, waits for it and resolves the requests.
type batch struct {
	b *batcher
	// size is the number of requests that it was cut with.
	size int
	// abandoned is closed once all of its requests are cancelled.
	abandoned chan struct{}

	// The batcher's mutex guards these. wanted counts the requests that are not cancelled.
	node     list.Node[batch]
	requests list.List[request]
	wanted   int
	// job is set once the queue has admitted it, and then does not change.
	job *Future[struct{}]

	// The job's function sets these, and others read them once the job has resolved.
	given   []*request
	results Results[any]
	started time.Duration

	// These are for a batch that has no goroutine of its own.
	jobSet jobSet
	// attendance decides who finishes the batch.
	attendance atomic.Int32
}

// The values of batch.attendance.
const (
	unattended = iota
	attended
	jobEnded
)

// cutLocked makes a batch of the n oldest gathering requests.
func (b *batcher) cutLocked(n int) *batch {
	bt := &batch{b: b, size: n, wanted: n, abandoned: make(chan struct{})}
	for range n {
		r := b.gathering.Front()
		b.gathering.Remove(&r.node)
		r.state = requestSent
		r.batch = bt
		bt.requests.PushBack(r, &r.node)
	}
	b.batches.PushBack(bt, &bt.node)
	b.busy++
	b.counts.Batches++
	b.linger.sent()
	return bt
}

// run sees bt through, on a goroutine of its own.
func (bt *batch) run() {
	q := bt.b.q
	guard.Run(func() error {
		opts := bt.b.opts.jobFor(bt.size)
		future, err := submit(context.Background(), q, &opts, bt.function, &submission{blocks: true, giveUp: bt.abandoned})
		if errors.Is(err, sched.ErrClosed) {
			future, err = submit(context.Background(), q, &opts, bt.function, &submission{accepted: true})
		}
		if err != nil {
			return err
		}
		bt.admitted(future, nil)
		_, err = future.Wait(context.Background())
		return err
	}, bt.finish)
}

// submitNow submits bt on the caller's goroutine. If that would wait or fails, it leaves the
// batch to run. r is the caller's own request if that is the only one, and otherwise nil.
func (bt *batch) submitNow(r *request) {
	bt.jobSet.resolved = bt.jobResolved
	guard.Run(func() error {
		opts := bt.b.opts.jobFor(bt.size)
		// To give up at once is not counted as a rejection, as ErrFull would be.
		how := submission{blocks: true, giveUp: closedChannel, jobSet: &bt.jobSet}
		future, err := submit(context.Background(), bt.b.q, &opts, bt.function, &how)
		if err != nil {
			return err
		}
		bt.admitted(future, r)
		return nil
	}, func(err error) {
		if err != nil {
			go bt.run()
		}
	})
}

// admitted records bt's job. If r is set, that request's Wait may attend it.
func (bt *batch) admitted(job *Future[struct{}], r *request) {
	bt.b.mu.Lock()
	bt.job = job
	if r != nil && r.state != requestEnded {
		r.alone.Store(bt)
	}
	wanted := bt.wanted
	bt.b.mu.Unlock()
	if wanted == 0 {
		job.Cancel()
	}
}

// unwantLocked notes that one of bt's requests is cancelled, and cancels the job with the last of them.
func (bt *batch) unwantLocked(todo *batcherEffects) {
	bt.wanted--
	if bt.wanted > 0 {
		return
	}
	close(bt.abandoned)
	if bt.job != nil {
		todo.calls = append(todo.calls, bt.job.Cancel)
	}
}

// attend waits for the job of a lone request as a future does, and then finishes
// the batch. It returns early if ctx ends, or if somebody else is to finish it.
func (bt *batch) attend(ctx context.Context) {
	if first := bt.attendance.CompareAndSwap(unattended, attended); !first {
		return
	}
	t := bt.job.task()
	// This is deferred because the methods of ctx may panic.
	defer func() {
		if !t.isResolved() {
			if left := bt.attendance.CompareAndSwap(attended, unattended); left {
				return
			}
		}
		bt.finish(t.Result().Err)
	}()
	_ = t.wait(ctx) // The caller finds that ctx has ended.
}

// jobResolved must not block, and finish calls the user's code.
func (bt *batch) jobResolved(t *task) {
	if was := bt.attendance.Swap(jobEnded); was == unattended {
		go bt.finish(t.Result().Err)
	}
}

// function is the job's. It runs a second time if the job is repeated.
func (bt *batch) function(j *Job) (_ struct{}, err error) {
	bt.started = stream.Now()
	bt.given = bt.start()
	if len(bt.given) == 0 {
		return struct{}{}, context.Canceled
	}
	bt.results, err = bt.b.f(j, bt.given)
	return struct{}{}, err
}

// start returns the requests that the function gets, and fails those that have been cancelled.
func (bt *batch) start() []*request {
	b := bt.b
	given := make([]*request, 0, bt.size)
	var todo batcherEffects
	b.mu.Lock()
	for r := range bt.requests.All {
		switch {
		case r.cancelled != nil:
			b.failLocked(r, r.cancelled, &todo)
		case isClosed(r.ctxDone):
			// The context's watcher may not have run yet.
			r.state = requestSent
			ctx := r.ctx
			todo.calls = append(todo.calls, func() { r.cancel(contextError(ctx)) })
		default:
			r.state = requestRunning
			given = append(given, r)
		}
	}
	b.unlockWith(&todo)
	return given
}

// finish resolves the requests of a batch whose job has ended with err.
func (bt *batch) finish(err error) {
	b := bt.b
	b.mu.Lock()
	b.busy--
	b.linger.expect(stream.Now(), bt.requests.Len(), b.gathering.Len())
	b.unlockWith(new(batcherEffects))
	if err != nil {
		bt.resolve(err)
		return
	}
	// Nothing else resolves a request that the function was given, so this needs no lock.
	guard.Run(func() error {
		for i, r := range bt.given {
			r.value, r.err = bt.results(i)
		}
		return nil
	}, bt.resolve)
}

// resolve publishes the outcome of each request, which is err if that is set.
// The callers are woken with no lock held, since they are about to want it.
func (bt *batch) resolve(err error) {
	b := bt.b
	var took time.Duration
	if bt.started != 0 {
		took = stream.Now() - bt.started
	}
	b.mu.Lock()
	for r := range bt.requests.All {
		if err != nil {
			r.err = err
		}
		if r.err != nil {
			r.value = nil
		}
		r.endLocked()
	}
	b.accepted -= bt.requests.Len()
	b.unlockWith(new(batcherEffects))

	for r := range bt.requests.All {
		close(r.done)
	}

	var todo batcherEffects
	b.mu.Lock()
	b.linger.woken(stream.Now(), took)
	for r := range bt.requests.All {
		// A reply that is kept must not keep the others.
		bt.requests.Remove(&r.node)
		todo.forget(r)
	}
	b.batches.Remove(&bt.node)
	b.unlockWith(&todo)
}
