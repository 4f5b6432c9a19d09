package queue_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

func TestALoneRequestIsAJobByTheTimeSubmitReturns(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	b := r.batching(q, queue.BatcherOptions{MaxDelay: time.Hour}, negateOnDevice)
	for i := 1; i <= 20; i++ {
		replies := b.ask(i)
		assert.EqualValues(t, i, q.Stats().Submitted)
		if i%2 == 0 {
			receive(r, replies[i].Done()) // Nobody is in Wait when the job ends.
		}
		r.answered(replies)
	}
}

func TestRequestsGatherWhileTheDeviceIsBusy(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, negateOnDevice)
	release := b.occupy(1)
	replies := b.ask(2, 3, 4)
	assert.Equal(t, queue.BatcherStats{Pending: 4, Submitted: 4, Batches: 1}, b.Stats())
	release()
	r.answered(replies)
	assert.Equal(t, [][]int{{1}, {2, 3, 4}}, b.batches())
}

func TestOneFullBatchGoesBehindARunningOne(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{MaxBatch: 2}, negate)
	releaseFirst := b.occupy(1)
	started, releaseSecond := b.holdAt(2)
	replies := b.ask(2, 3, 4, 5, 6)
	receive(r, started)
	assert.EqualValues(t, 2, b.Stats().Batches)
	releaseFirst()
	releaseSecond()
	r.answered(replies)
	assert.ElementsMatch(t, [][]int{{1}, {2, 3}, {4, 5}, {6}}, b.batches())
}

func TestMaxDelaySendsABatchToABusyDevice(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{MaxDelay: 2 * time.Millisecond}, negate)
	b.occupy(1)
	for request := 2; request < 5; request++ {
		began := time.Now()
		r.answered(b.ask(request))
		assert.GreaterOrEqual(t, time.Since(began), 2*time.Millisecond)
	}
}

func TestEachGPUGetsABatch(t *testing.T) {
	r := startWith(t, engine.Options{}, fakedriver.Options{}, fakedriver.Options{})
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, negateOnDevice)
	first, _ := b.holdAt(1)
	second, release := b.holdAt(2)
	b.ask(1, 2)
	used := []devices.Device{receive(r, first).Device(), receive(r, second).Device()}
	assert.ElementsMatch(t, r.eng.Devices()[:2], used)
	replies := b.ask(3, 4)
	release()
	r.answered(replies)
	assert.Contains(t, b.batches(), []int{3, 4})
}

func TestABatchHasTheJobOptionsAndDeclaresMemoryByItsSize(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	opts := queue.BatcherOptions{Job: queue.JobOptions{Name: "negate", Device: r.cpu()}, Memory: func(n int) int64 { return 8 * int64(n) }}
	b := r.batching(q, opts, negateOnDevice)
	release := b.occupy(1)
	started, releaseSecond := b.holdAt(2)
	replies := b.ask(2, 3, 4)
	release()
	assert.Equal(t, r.cpu(), receive(r, started).Device())
	assert.EqualValues(t, 24, q.Stats().Memory)
	releaseSecond()
	r.answered(replies)
	assert.Equal(t, "negate", q.Stats().Names[0].Name)
}

func TestAFullBatcherRefusesOrBlocks(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{MaxRequests: 2}, negate)
	release := b.occupy(1)
	gathering := b.ask(2)
	assert.ErrorIs(t, errOf(b.TrySubmit(r.ctx, 3)), queue.ErrFull)
	assert.EqualValues(t, 1, b.Stats().Rejected)

	ctx, cancel := context.WithCancel(r.ctx)
	gaveUp := r.untilBlocked(func() error { return errOf(b.Submit(ctx, 4)) })
	cancel()
	assert.ErrorIs(t, receive(r, gaveUp), context.Canceled)

	var late *queue.Reply[int]
	accepted := r.untilBlocked(func() (err error) {
		late, err = b.Submit(r.ctx, 5)
		return err
	})
	gathering[2].Cancel()
	r.ok(receive(r, accepted))
	release()
	r.answered(asked{5: late})
	assert.Equal(t, [][]int{{1}, {5}}, b.batches())
}

func TestABatchWaitsForRoomInItsQueueAndSubmitDoesNot(t *testing.T) {
	r := start(t)
	q := r.jobQueue(smallestQueue)
	b := r.batching(q, queue.BatcherOptions{}, negate)
	_, release := r.blockingJob(q, anyJob)
	abandoned := must(b.TrySubmit(r.ctx, 1))(t)
	r.eventually("the batch is blocked", func() bool { return q.Stats().Blocked == 1 })
	abandoned.Cancel()
	r.eventually("the batch has left", func() bool { return q.Stats().Blocked == 0 })
	replies := b.ask(2)
	release()
	r.answered(replies)
	assert.Equal(t, [][]int{{2}}, b.batches())
	assert.Zero(t, q.Stats().Rejected)
}

func TestACancelledRequestNeverReachesTheFunction(t *testing.T) {
	for _, where := range []string{"gathering", "queued"} {
		t.Run(where, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
			opts := queue.BatcherOptions{MaxBatch: 5}
			if where == "queued" {
				opts.MaxBatch = 4
			}
			b := r.batching(q, opts, negate)
			release := b.occupy(1)
			ctx, cancel := context.WithCancel(r.ctx)
			byContext := must(b.Submit(ctx, 2))(t)
			byCancel := b.ask(3)[3]
			others := b.ask(4, 5)
			if where == "queued" {
				r.eventually("the batch is queued", func() bool { return q.Stats().Queued == 1 })
			}
			cancel()
			byCancel.Cancel()
			assert.ErrorIs(t, r.refusal(byContext), context.Canceled)
			assert.ErrorIs(t, r.refusal(byCancel), context.Canceled)
			release()
			r.answered(others)
			assert.Equal(t, [][]int{{1}, {4, 5}}, b.batches())
		})
	}
}

// unwatchedContext ends without telling those who asked to be told.
type unwatchedContext struct{ endlessContext }

func (unwatchedContext) AfterFunc(func()) func() bool { return func() bool { return true } }

func (c unwatchedContext) Err() error {
	select {
	case <-c.done:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

func TestARequestIsLeftOutEvenIfTheEndOfItsContextIsNoticedLate(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, negate)
	release := b.occupy(1)
	ctx := unwatchedContext{endlessContext{context.Background(), make(chan struct{})}}
	expired := must(b.Submit(ctx, 2))(t)
	others := b.ask(3)
	close(ctx.done)
	release()
	r.answered(others)
	assert.ErrorIs(t, r.refusal(expired), context.DeadlineExceeded)
	assert.Equal(t, [][]int{{1}, {3}}, b.batches())
}

func TestCancelEndsTheWaitForALoneRequestThatIsQueued(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	b := r.batching(q, queue.BatcherOptions{}, negate)
	_, release := r.blockingJob(q, anyJob)
	reply := b.ask(1)[1]
	waited := r.untilBlocked(func() error { return errOf(reply.Wait(r.ctx)) })
	reply.Cancel()
	assert.ErrorIs(t, receive(r, waited), context.Canceled)

	replies := b.ask(2)
	assert.ErrorIs(t, errOf(replies[2].Wait(givingUp(r.ctx))), context.Canceled)
	release()
	receive(r, replies[2].Done())
	r.answered(replies)
	assert.Equal(t, [][]int{{2}}, b.batches())
}

func TestARunningBatchIsCancelledOnlyWithItsLastRequest(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	b := r.batching(q, queue.BatcherOptions{}, negate)
	releaseFirst := b.occupy(1)
	started, release := b.holdAt(2)
	replies := b.ask(2, 3)
	releaseFirst()
	ctx := receive(r, started).Context()
	replies[2].Cancel()
	replies[2].Cancel()
	assert.NoError(t, ctx.Err())
	replies[3].Cancel()
	receive(r, ctx.Done())
	assert.False(t, hasResolved(replies[2]), "the function may still be using the request")
	release()
	r.answered(replies)
}

func TestResultsFailSingleRequestsOnceDownloadsHaveArrived(t *testing.T) {
	r := start(t)
	odd := errors.New("odd")
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, func(j *queue.Job, requests []int) (queue.Results[int], error) {
		results, err := negateOnDevice(j, requests)
		return func(i int) (int, error) {
			value, _ := results(i)
			if value%2 != 0 {
				return value, odd
			}
			return value, nil
		}, err
	})
	release := b.occupy(2)
	before, failing, behind := b.ask(4), b.ask(5), b.ask(6)
	release()
	r.answered(before)
	assert.ErrorIs(t, r.refusal(failing[5]), odd)
	r.answered(behind)
}

func TestABatchThatFailsFailsAllOfItsRequestsAndNoOthers(t *testing.T) {
	broken := errors.New("broken")
	isPanic := func(err error) bool { return errors.As(err, new(*devices.PanicError)) }
	lastResult := func(fail func()) batchFunc {
		return func(_ *queue.Job, requests []int) (queue.Results[int], error) {
			return func(i int) (int, error) {
				if i == len(requests)-1 {
					fail()
				}
				return 1, nil
			}, nil
		}
	}
	for name, c := range map[string]struct {
		f  batchFunc
		is func(error) bool
	}{
		"an error":            {func(*queue.Job, []int) (queue.Results[int], error) { return nil, broken }, func(err error) bool { return errors.Is(err, broken) }},
		"no results":          {func(*queue.Job, []int) (queue.Results[int], error) { return nil, nil }, func(err error) bool { return errors.Is(err, devices.ErrBadArgument) }},
		"a panic":             {func(*queue.Job, []int) (queue.Results[int], error) { panic("no") }, isPanic},
		"a panic in results":  {lastResult(func() { panic("no") }), isPanic},
		"a Goexit in results": {lastResult(runtime.Goexit), isPanic},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{}, func(j *queue.Job, requests []int) (queue.Results[int], error) {
				if requests[0] < 10 {
					return negate(j, requests)
				}
				return c.f(j, requests)
			})
			assert.True(t, c.is(r.refusal(b.ask(10)[10])))
			release := b.occupy(1)
			failing := b.ask(11, 12)
			release()
			for _, reply := range failing {
				assert.True(t, c.is(r.refusal(reply)))
			}
			r.answered(b.ask(2))
		})
	}
}

func TestAPanicInMemoryFailsItsBatch(t *testing.T) {
	r := start(t)
	b := r.batching(r.jobQueue(fourWorkers), queue.BatcherOptions{Memory: func(n int) int64 { return int64(64 / (n - 1)) }}, negate)
	assert.ErrorAs(t, r.refusal(b.ask(1)[1]), new(*devices.PanicError))
	r.ok(r.returns(b.Close))
}

func TestALostDeviceFailsABatchUnlessItIsRepeatable(t *testing.T) {
	for name, repeatable := range map[string]bool{"repeatable": true, "not repeatable": false} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			opts := queue.BatcherOptions{Job: queue.JobOptions{Repeatable: repeatable}}
			b := r.batching(r.jobQueue(fourWorkers), opts, func(j *queue.Job, requests []int) (queue.Results[int], error) {
				defer clear(requests) // A second run gets a slice of its own.
				return negateOnDevice(j, requests)
			})
			releaseFirst := b.occupy(1)
			started, release := b.holdAt(2)
			cancelled, replies := b.ask(2)[2], b.ask(3, 4)
			releaseFirst()
			receive(r, started)
			cancelled.Cancel()
			r.gpu.Lose()
			release()
			if !repeatable {
				assert.ErrorIs(t, r.refusal(replies[3]), devices.ErrDeviceLost)
				assert.ErrorIs(t, r.refusal(replies[4]), devices.ErrDeviceLost)
				return
			}
			r.answered(replies)
			assert.ErrorIs(t, r.refusal(cancelled), context.Canceled)
			assert.Equal(t, [][]int{{1}, {2, 3, 4}, {3, 4}}, b.batches())
		})
	}
}

// shutdowns has each way in which a batcher comes to be shut down.
var shutdowns = map[string]func(context.Context, *rig, *queue.JobQueue, *intBatcher) error{
	"batcher": func(ctx context.Context, _ *rig, _ *queue.JobQueue, b *intBatcher) error { return b.Shutdown(ctx) },
	"queue":   func(ctx context.Context, _ *rig, q *queue.JobQueue, _ *intBatcher) error { return q.Shutdown(ctx) },
	"engine":  func(ctx context.Context, r *rig, _ *queue.JobQueue, _ *intBatcher) error { return r.eng.Shutdown(ctx) },
}

func TestAShutdownRunsTheRequestsThatWereAccepted(t *testing.T) {
	for name, shutdown := range shutdowns {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(smallestQueue)
			b := r.batching(q, queue.BatcherOptions{MaxBatch: 2, MaxRequests: 6}, negateOnDevice)
			release := b.occupy(1)
			replies := b.ask(2, 3, 4, 5, 6)
			r.eventually("a batch waits for room", func() bool { return q.Stats().Blocked == 1 })
			blocked := r.untilBlocked(func() error { return errOf(b.Submit(r.ctx, 7)) })
			ended := inBackground(func() error { return shutdown(r.ctx, r, q, b.intBatcher) })
			assert.ErrorIs(t, receive(r, blocked), devices.ErrClosed)
			assert.ErrorIs(t, errOf(b.TrySubmit(r.ctx, 8)), devices.ErrClosed)
			if name != "batcher" {
				assert.ErrorIs(t, errOf(queue.Submit(r.ctx, q, anyJob, emptyJob)), devices.ErrClosed)
				assert.ErrorIs(t, errOf(queue.NewBatcher(q, queue.BatcherOptions{}, negate)), devices.ErrClosed)
			}
			release()
			r.ok(receive(r, ended))
			for _, reply := range replies {
				assert.True(t, hasResolved(reply))
			}
			r.answered(replies)
			r.ok(b.Shutdown(givingUp(r.ctx)))
		})
	}
}

func TestAShutdownThatGivesUpFailsTheRequestsThatHaveNotStarted(t *testing.T) {
	for name, shutdown := range shutdowns {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
			b := r.batching(q, queue.BatcherOptions{MaxBatch: 2}, negate)
			started, release := b.holdAt(1)
			running := b.ask(1)
			ctx := receive(r, started).Context()
			replies := b.ask(2, 3, 4)
			assert.ErrorIs(t, shutdown(givingUp(r.ctx), r, q, b.intBatcher), context.Canceled)
			for _, reply := range replies {
				assert.ErrorIs(t, r.refusal(reply), devices.ErrClosed)
			}
			receive(r, ctx.Done())
			release()
			r.answered(running)
			r.ok(shutdown(r.ctx, r, q, b.intBatcher))
			assert.Equal(t, [][]int{{1}}, b.batches())
		})
	}
}

func TestAQueueWithAnIdleBatcherShutsDownWithoutItsContext(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	b := r.batching(q, queue.BatcherOptions{}, negate)
	r.answered(b.ask(1, 2, 3))
	r.ok(q.Shutdown(givingUp(r.ctx)))
	assert.ErrorIs(t, errOf(b.Submit(r.ctx, 4)), devices.ErrClosed)
}

func TestDrainWaitsForRequestsThatAreGathering(t *testing.T) {
	r := start(t)
	q := r.jobQueue(fourWorkers)
	b := r.batching(q, queue.BatcherOptions{}, negate)
	releaseFirst := b.occupy(1)
	started, release := b.holdAt(2)
	replies := b.ask(2)
	ctx, giveUp := context.WithCancel(r.ctx)
	impatient := r.untilBlocked(func() error { return q.Drain(ctx) })
	drained := r.untilBlocked(func() error { return q.Drain(r.ctx) })
	releaseFirst()
	receive(r, started)
	giveUp()
	assert.ErrorIs(t, receive(r, impatient), context.Canceled)
	release()
	r.ok(receive(r, drained))
	assert.True(t, hasResolved(replies[2]))
	r.answered(b.ask(3))
}

func TestAJobOfTheSameQueueIsRefused(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	b := r.batching(q, queue.BatcherOptions{}, negate)
	j, end := r.runningJob(q, anyJob)
	assert.ErrorIs(t, errOf(b.Submit(j.Context(), 1)), devices.ErrBadArgument)
	replies := b.ask(2)
	assert.ErrorIs(t, errOf(replies[2].Wait(j.Context())), devices.ErrBadArgument)
	end()
	r.answered(replies)

	other := r.contextOfRunningJob(r.jobQueue(fourWorkers))
	assert.Equal(t, -3, must(must(b.Submit(other, 3))(t).Wait(other))(t))
}

func TestABatcherRefusesBadInput(t *testing.T) {
	r := start(t)
	q := r.jobQueue(smallestQueue)
	for _, opts := range []queue.BatcherOptions{
		{MaxBatch: -1}, {MaxRequests: -1}, {MaxDelay: -1}, {Job: queue.JobOptions{Priority: 99}},
		{Job: after(r.submit(q, anyJob, emptyJob))}, {Memory: func(int) int64 { return -1 }},
	} {
		assert.ErrorIs(t, errOf(queue.NewBatcher(q, opts, negate)), devices.ErrBadArgument)
	}
	tooLarge := queue.BatcherOptions{Memory: func(n int) int64 { return 100 * int64(n) }}
	assert.ErrorIs(t, errOf(queue.NewBatcher(q, tooLarge, negate)), devices.ErrOutOfMemory)
	assert.ErrorIs(t, errOf(queue.NewBatcher(nil, queue.BatcherOptions{}, negate)), devices.ErrBadArgument)
	assert.ErrorIs(t, errOf(queue.NewBatcher[int, int](q, queue.BatcherOptions{}, nil)), devices.ErrBadArgument)
	for _, b := range []*intBatcher{nil, {}} {
		assert.ErrorIs(t, errOf(b.Submit(r.ctx, 1)), devices.ErrBadArgument)
		assert.Zero(t, b.Stats())
		assert.NoError(t, b.Close())
	}
	for _, reply := range []*queue.Reply[int]{nil, {}} {
		reply.Cancel()
		assert.ErrorIs(t, r.refusal(reply), devices.ErrBadArgument)
	}
	unbounded := queue.BatcherOptions{MaxBatch: math.MaxInt, MaxDelay: math.MaxInt64}
	r.answered(r.batching(q, unbounded, negate).ask(1, 2, 3))
}

func TestRequestsAndResultsMayBeNilInterfaces(t *testing.T) {
	r := start(t)
	b := must(queue.NewBatcher(r.jobQueue(fourWorkers), queue.BatcherOptions{}, func(_ *queue.Job, requests []error) (queue.Results[error], error) {
		return func(i int) (error, error) { return requests[i], nil }, nil
	}))(t)
	assert.NoError(t, must(must(b.Submit(r.ctx, nil))(t).Wait(r.ctx))(t))
}

func TestDownloadRowsCutsOneDownloadIntoRowsThatCannotGrowIntoEachOther(t *testing.T) {
	r := start(t)
	buf := r.buffer(0)
	r.ok(queue.Upload(r.s, buf, series(0, words)))
	rows := must(queue.DownloadRows(r.s, buf, 4))(t)
	r.sync()
	_ = append(must(rows(0))(t), 99)
	assert.Equal(t, series(4, 4), must(rows(1))(t))
	assert.ErrorIs(t, errOf(rows(4)), devices.ErrBadArgument)
	for _, n := range []int{-1, 0, 3} {
		assert.ErrorIs(t, errOf(queue.DownloadRows(r.s, buf, n)), devices.ErrBadArgument)
	}
}

// countingContext counts those who are waiting to be told of its end.
type countingContext struct {
	endlessContext
	watchers *atomic.Int64
}

func (c countingContext) AfterFunc(func()) func() bool {
	c.watchers.Add(1)
	return func() bool { return c.watchers.Add(-1) >= 0 }
}

func TestAReplyKeepsNeitherItsRequestNorTheRestOfItsBatch(t *testing.T) {
	type block = [1024]byte
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	b := must(queue.NewBatcher(q, queue.BatcherOptions{MaxDelay: time.Hour}, func(*queue.Job, []*block) (queue.Results[*block], error) {
		return func(int) (*block, error) { return new(block), nil }, nil
	}))(t)
	ctx := countingContext{endlessContext{context.Background(), make(chan struct{})}, new(atomic.Int64)}
	_, release := r.blockingJob(q, anyJob)
	var blocks []weak.Pointer[block]
	var replies []*queue.Reply[*block]
	for range 5 {
		request := new(block)
		blocks = append(blocks, weak.Make(request))
		replies = append(replies, must(b.Submit(ctx, request))(t))
	}
	assert.EqualValues(t, 5, ctx.watchers.Load())
	replies[1].Cancel()
	release()
	for i := 3; i < 5; i++ {
		blocks = append(blocks, weak.Make(must(replies[i].Wait(r.ctx))(t)))
		replies[i] = nil
	}
	for _, p := range blocks {
		r.eventually("a request or a result is collected", func() bool {
			runtime.GC()
			return p.Value() == nil
		})
	}
	r.eventually("no context is watched", func() bool { return ctx.watchers.Load() == 0 })
	runtime.KeepAlive(replies)
	runtime.KeepAlive(b)
}

func TestSlowResultsLeaveTheDeviceToTheNextBatch(t *testing.T) {
	r := start(t)
	entered := make(chan struct{})
	released, release := r.latch()
	defer release()
	b := must(queue.NewBatcher(r.jobQueue(queue.JobQueueOptions{}), queue.BatcherOptions{}, func(_ *queue.Job, in []int) (queue.Results[int], error) {
		return func(i int) (int, error) {
			if in[i] == 0 {
				close(entered)
				<-released
			}
			return in[i], nil
		}, nil
	}))(t)
	must(b.Submit(r.ctx, 0))(t)
	receive(r, entered)
	receive(r, must(b.Submit(r.ctx, 1))(t).Done())
}
