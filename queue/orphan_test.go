package queue_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/queue"
)

// expiringContext has a deadline, which passes when the test says so.
type expiringContext struct {
	endlessContext
	deadline time.Time
}

func newExpiringContext() (ctx context.Context, expire func()) {
	done := make(chan struct{})
	return expiringContext{endlessContext{context.Background(), done}, time.Now().Add(time.Hour)}, func() { close(done) }
}

func (c expiringContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c expiringContext) Err() error {
	select {
	case <-c.done:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// contextOfEndedJobs runs a line of jobs under ctx, each with the context of the one before, and returns that of the last.
func (r *rig) contextOfEndedJobs(ctx context.Context, q *queue.JobQueue, jobs int) context.Context {
	for range jobs {
		f := must(queue.Submit(ctx, q, anyJob, func(j *queue.Job) (context.Context, error) { return j.Context(), nil }))(r)
		ctx = must(f.Wait(r.ctx))(r)
	}
	return ctx
}

// orphan returns a running job that waits for its context to end. Its ancestors are
// a line of jobs under ctx, each of which has ended while its child was queued or running.
func (r *rig) orphan(ctx context.Context, q *queue.JobQueue, ancestors int) (*queue.Future[int], context.Context) {
	inFlight := q.Stats().InFlight
	futures := make(chan *queue.Future[int], 1)
	contexts := make(chan context.Context, 1)
	last := func(j *queue.Job) (int, error) {
		contexts <- j.Context()
		select {
		case <-j.Context().Done():
		case <-r.ctx.Done():
		}
		return 0, j.Context().Err()
	}
	var ancestor func(left int) jobFunc
	ancestor = func(left int) jobFunc {
		return func(j *queue.Job) (int, error) {
			if left > 1 {
				return 1, errOf(queue.Submit(j.Context(), q, anyJob, ancestor(left-1)))
			}
			f, err := queue.Submit(j.Context(), q, anyJob, last)
			futures <- f
			return 1, err
		}
	}
	must(queue.Submit(ctx, q, anyJob, ancestor(ancestors)))(r)
	own := receive(r, contexts)
	r.eventually("the ancestors have ended", func() bool { return q.Stats().InFlight == inFlight+1 })
	// The orphan must not depend on the contexts of its ancestors being reachable.
	settledHeap()
	return receive(r, futures), own
}

func TestAnOrphanEndsWithTheContextThatItDescendsFrom(t *testing.T) {
	for want, newContext := range map[error]func() (context.Context, func()){
		context.DeadlineExceeded: newExpiringContext,
		context.Canceled:         func() (context.Context, func()) { return context.WithCancel(context.Background()) },
	} {
		for _, ancestors := range []int{1, 2, 20} {
			t.Run(fmt.Sprintf("%v, through %d ancestors", want, ancestors), func(t *testing.T) {
				r := start(t)
				q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
				ctx, end := newContext()
				running, own := r.orphan(ctx, q, ancestors)
				held, _ := r.heldJob(q)
				waiting := must(queue.Submit(r.contextOfEndedJobs(ctx, q, ancestors), q, after(held), emptyJob))(t)
				wantDeadline, _ := ctx.Deadline()
				deadline, _ := own.Deadline()
				assert.Equal(t, wantDeadline, deadline)
				assert.NoError(t, own.Err())

				end()
				assert.ErrorIs(t, r.failure(running), want)
				assert.ErrorIs(t, r.failure(waiting), want)
				assert.ErrorIs(t, errOf(queue.Submit(own, q, anyJob, emptyJob)), want)
				assert.EqualValues(t, 2, q.Stats().Cancelled)
			})
		}
	}
}

func TestCancellingARunningGrandparentReachesAGrandchildWhoseParentHasEnded(t *testing.T) {
	for _, between := range []int{1, 5} {
		t.Run(fmt.Sprint(between, " between them"), func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 3})
			contexts := make(chan context.Context, 1)
			released, release := r.latch()
			grandparent := r.submit(q, anyJob, func(j *queue.Job) (int, error) {
				contexts <- j.Context()
				<-released
				return 1, nil
			})
			grandchild, _ := r.orphan(receive(r, contexts), q, between)
			grandparent.Cancel()
			assert.ErrorIs(t, r.failure(grandchild), context.Canceled)
			release()
			r.result(grandparent)
		})
	}
}

func TestCancellingAnEndedParentSparesItsOrphan(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	held, release := r.heldJob(q)
	parent := must(queue.Submit(r.ctx, q, anyJob, func(j *queue.Job) (*queue.Future[int], error) {
		return queue.Submit(j.Context(), q, after(held), emptyJob)
	}))(t)
	child := must(parent.Wait(r.ctx))(t)
	parent.Cancel()
	release()
	assert.Equal(t, 1, r.result(child))
}

func TestAContextMadeFromAJobsTellsOfTheDeadline(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	ctx, expire := newExpiringContext()
	_, own := r.orphan(ctx, q, 1)
	derived, cancel := context.WithCancel(own)
	defer cancel()
	expire()
	receive(r, derived.Done())
	assert.ErrorIs(t, derived.Err(), context.DeadlineExceeded)
}
