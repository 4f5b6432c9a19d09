package queue_test

import (
	"context"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

const (
	// items is how often these tests repeat something that must leave nothing behind.
	items = 10_000
	// lessThanAPointerEach is what so many items may retain between them.
	lessThanAPointerEach = 6 * items
)

func TestCancelledDependantsLeaveNothingWithTheirDependency(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	dependency, release := r.blockingJob(q, anyJob)
	survivor := r.submit(q, after(dependency), emptyJob)
	r.retainsAtMost(lessThanAPointerEach, func() {
		for range items {
			r.submit(q, after(dependency), emptyJob).Cancel()
		}
	})
	assert.EqualValues(t, items, q.Stats().Cancelled)
	release()
	r.result(survivor)
}

func TestEndedDependenciesAreNotKeptByTheirDependant(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	slow, release := r.blockingJob(q, anyJob)
	first, releaseFirst := r.blockingJob(q, anyJob)
	needs := []queue.Dependency{slow}
	var ended []weak.Pointer[queue.Future[int]]
	for _, f := range r.submitMany(100, q, after(first), emptyJob) {
		needs = append(needs, f)
		ended = append(ended, weak.Make(f))
	}
	dependant := r.submit(q, after(needs...), emptyJob)
	releaseFirst()
	collected(r, "the dependencies that have ended", ended)
	release()
	r.result(dependant)
}

// giveUpOften calls wait many times, and reports how many of the waits were given up.
func giveUpOften(ctx context.Context, wait func(context.Context) error) (givenUp int) {
	for range items {
		if wait(givingUp(ctx)) == context.Canceled { //nolint:errorlint // A wait returns its context's own error.
			givenUp++
		}
	}
	return givenUp
}

// waits has a way to make each kind of wait, for something that lasts until the test ends.
var waits = map[string]func(r *rig, q *queue.JobQueue) func(context.Context) error{
	"Future.Wait": func(r *rig, q *queue.JobQueue) func(context.Context) error {
		held, _ := r.heldJob(q)
		// A wait for a queue's only job would spin for a while each time.
		f := r.submit(q, after(held), emptyJob)
		return func(ctx context.Context) error { return errOf(f.Wait(ctx)) }
	},
	"Group.Wait": func(r *rig, q *queue.JobQueue) func(context.Context) error {
		f, _ := r.heldJob(q)
		g := queue.NewGroup(r.ctx, q)
		g.Go(after(f), emptyTask)
		return g.Wait
	},
	"Stream.Sync": func(r *rig, _ *queue.JobQueue) func(context.Context) error {
		r.holdBack(r.s)
		return r.s.Sync
	},
	"Event.Wait": func(r *rig, _ *queue.JobQueue) func(context.Context) error {
		r.holdBack(r.s)
		return must(r.s.Record())(r).Wait
	},
}

func TestWaitersThatGiveUpLeaveNothing(t *testing.T) {
	for name, makeWait := range waits {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			wait := makeWait(r, r.jobQueue(queue.JobQueueOptions{}))
			r.retainsAtMost(lessThanAPointerEach, func() { assert.Equal(t, items, giveUpOften(r.ctx, wait)) })
			runtime.KeepAlive(wait)
		})
	}
}

func TestAJobKeepsNothingOfTheWaitsThatItGaveUp(t *testing.T) {
	for _, name := range []string{"Future.Wait", "Group.Wait"} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{})
			wait := waits[name](r, q)
			ctx := r.contextOfRunningJob(q)
			r.retainsAtMost(lessThanAPointerEach, func() { assert.Equal(t, items, giveUpOften(ctx, wait)) })
			runtime.KeepAlive(wait)
		})
	}
}

func TestDrainsThatGiveUpLeaveNothing(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	_, release := r.blockingJob(q, anyJob)
	patient := r.untilBlocked(func() error { return q.Drain(r.ctx) })
	r.retainsAtMost(lessThanAPointerEach, func() { assert.Equal(t, items, giveUpOften(r.ctx, q.Drain)) })
	release()
	r.ok(receive(r, patient))
}

func TestSubmittersThatGiveUpLeaveNothing(t *testing.T) {
	r := start(t)
	q := r.jobQueue(smallestQueue)
	r.blockingJob(q, anyJob)
	submit := func(parent context.Context) error {
		ctx, cancel := context.WithCancel(parent)
		defer cancel()
		// Submit asks for the channel once as it begins, and again when it waits.
		asked := 0
		second := noticingContext{ctx, func() {
			asked++
			if asked == 2 {
				cancel()
			}
		}}
		return errOf(queue.Submit(second, q, anyJob, emptyJob))
	}
	r.retainsAtMost(lessThanAPointerEach, func() {
		for range items {
			require.ErrorIs(t, submit(r.ctx), context.Canceled)
		}
	})
	assert.Zero(t, q.Stats().Blocked)
}

func TestARunningJobKeepsNothingOfItsEndedChildren(t *testing.T) {
	for name, child := range map[string]func(context.Context, *queue.JobQueue) error{
		"Submit": func(ctx context.Context, q *queue.JobQueue) error {
			f, err := queue.Submit(ctx, q, anyJob, emptyJob)
			if err != nil {
				return err
			}
			return errOf(f.Wait(ctx))
		},
		"Group": func(ctx context.Context, q *queue.JobQueue) error {
			g := queue.NewGroup(ctx, q)
			g.Go(anyJob, emptyTask)
			return g.Wait(ctx)
		},
		"Map": func(ctx context.Context, q *queue.JobQueue) error {
			return errOf(collect(queue.Map(ctx, q, upTo(1), queue.MapOptions[int]{}, identity)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{})
			ctx := r.contextOfRunningJob(q)
			r.retainsAtMost(lessThanAPointerEach, func() {
				for range items {
					require.NoError(t, child(ctx, q))
				}
			})
		})
	}
}

func TestAQueueKeepsNothingOfTheContextsOfEndedJobs(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	r.retainsAtMost(lessThanAPointerEach, func() {
		for range items {
			// The context never ends, so only the end of its job can make the queue forget it.
			ctx := endlessContext{context.Background(), make(chan struct{})}
			r.result(must(queue.Submit(ctx, q, anyJob, emptyJob))(r))
			// Package context starts a goroutine for such a context. Left to pile up, their records would stay on the heap.
			runtime.Gosched()
		}
	})
}

func TestOpeningAndClosingAStreamAllocatesNoMoreAmongMany(t *testing.T) {
	r := startOnCPU(t)
	allocated := func() uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 200 {
			r.ok(r.stream().Close())
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	alone := allocated()
	others := make([]*queue.Stream, 4000)
	for i := range others {
		others[i] = r.stream()
	}
	assert.Less(t, allocated(), 2*alone)
	runtime.KeepAlive(others)
}
