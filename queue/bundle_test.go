package queue_test

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// flood is several bundles of jobs.
const flood = 400

// amidBundle submits a flood of quick jobs to a queue with one worker, again and
// again, until one in its middle runs as a rider with others behind it. That one
// calls special, and is then returned with its index. The others call usual.
func (r *rig) amidBundle(ctx context.Context, q *queue.JobQueue, usual, special jobFunc) (futures []*queue.Future[int], at int) {
	r.Helper()
	resume := queue.StopClock(q)
	for {
		require.NoError(r, r.ctx.Err(), "waiting until a job rides")
		futures = make([]*queue.Future[int], flood)
		submitted, chosen := make(chan struct{}), make(chan int, 1)
		var found atomic.Bool
		for i := range futures {
			futures[i] = must(queue.Submit(ctx, q, anyJob, func(j *queue.Job) (int, error) {
				<-submitted
				if queue.RidesAmidOthers(j) && !found.Swap(true) {
					resume()
					chosen <- i
					return special(j)
				}
				if i == flood-1 && !found.Load() {
					chosen <- -1
				}
				return usual(j)
			}))(r)
		}
		close(submitted)
		if at = receive(r, chosen); at >= 0 {
			return futures, at
		}
		r.allSucceed(futures)
	}
}

var oneWorker = queue.JobQueueOptions{Workers: 1}

func TestARiderThatBlocksHoldsUpNoJobBeforeIt(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(oneWorker)
	released, release := r.latch()
	futures, at := r.amidBundle(r.ctx, q, emptyJob, func(*queue.Job) (int, error) { <-released; return 1, nil })
	r.allSucceed(futures[:at])
	s := q.Stats()
	assert.Equal(t, []int{1, 1, flood - at - 1}, []int{s.Running, s.InFlight, s.Queued})
	release()
	r.allSucceed(futures)
}

func TestARiderMayWaitForAJobBehindItThatAnotherWorkerRuns(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	next := make(chan *queue.Future[int], 1)
	futures, at := r.amidBundle(r.ctx, q, emptyJob, func(*queue.Job) (int, error) { return (<-next).Wait(r.ctx) })
	next <- futures[at+1]
	r.allSucceed(futures)
}

func TestARiderMayWaitForAChild(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(oneWorker)
	futures, _ := r.amidBundle(r.ctx, q, emptyJob, func(j *queue.Job) (int, error) { return runChild(j, q, anyJob, emptyJob) })
	r.allSucceed(futures)
}

func TestARiderThatFailsFailsAlone(t *testing.T) {
	for name, special := range map[string]jobFunc{
		"an error": func(*queue.Job) (int, error) { return 0, errors.New("on purpose") },
		"a panic":  func(*queue.Job) (int, error) { panic("on purpose") },
		"Goexit":   func(*queue.Job) (int, error) { runtime.Goexit(); return 0, nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := startOnCPU(t)
			q := r.jobQueue(oneWorker)
			futures, at := r.amidBundle(r.ctx, q, emptyJob, special)
			assert.Error(t, r.failure(futures[at]))
			r.allSucceed(futures[:at])
			r.allSucceed(futures[at+1:])
			s := q.Stats()
			assert.Equal(t, []int64{1, s.Submitted - 1}, []int64{s.Failed, s.Succeeded})
		})
	}
}

func TestTheEndOfAContextReachesARiderAndThoseBehindIt(t *testing.T) {
	r := startOnCPU(t)
	ctx, cancel := context.WithCancel(r.ctx)
	futures, at := r.amidBundle(ctx, r.jobQueue(oneWorker), emptyJob, untilCancelled)
	cancel()
	r.allSucceed(futures[:at])
	for _, f := range futures[at:] {
		require.ErrorIs(t, r.failure(f), context.Canceled)
	}
	assert.Nil(t, futures[at+1].Device(), "it never ran")
}

func TestAHighJobGoesBeforeTheRestOfABundle(t *testing.T) {
	r := startOnCPU(t)
	q := r.jobQueue(oneWorker)
	var calls, before atomic.Int64
	count := func(*queue.Job) (int, error) { return int(calls.Add(1)), nil }
	urgent := make(chan *queue.Future[int], 1)
	futures, _ := r.amidBundle(r.ctx, q, count, func(*queue.Job) (int, error) {
		before.Store(calls.Load())
		f, err := queue.Submit(r.ctx, q, highJob, count)
		urgent <- f
		return 1, err
	})
	place := r.result(receive(r, urgent))
	assert.EqualValues(t, before.Load()+1, place)
	r.allSucceed(futures)
}

func TestRidersWhoseCommandsRunAreDrainedAndDependedOn(t *testing.T) {
	r := start(t)
	q := r.mergingQueue()
	var resume func()
	futures, at := r.amidBundle(r.ctx, q, r.kernelJob, func(j *queue.Job) (int, error) {
		resume = r.gate(r.gpu.Stall())
		return r.kernelJob(j)
	})
	r.eventually("the rider's function has returned", func() bool { return queue.HasReturned(futures[at]) })
	dependant := r.submit(q, after(futures[at]), emptyJob)
	assert.ErrorIs(t, q.Drain(givingUp(r.ctx)), context.Canceled)
	assert.Equal(t, 1, q.Stats().Waiting)
	resume()
	r.result(dependant)
	r.allSucceed(futures)
}

func TestScratchFromASlabEndsWithItsJob(t *testing.T) {
	r := start(t)
	var kept memory.Buffer[uint32]
	futures, _ := r.amidBundle(r.ctx, r.mergingQueue(), r.kernelJob, func(j *queue.Job) (_ int, err error) {
		kept, err = queue.Scratch[uint32](j, words)
		return 1, err
	})
	r.allSucceed(futures)
	assert.ErrorIs(t, queue.Fill(r.s, kept, 1), devices.ErrClosed)
	assert.Zero(t, must(memory.UsageOf(r.dev))(t).Device.InUse)
}

func TestAFloodIntoAFullQueueKeepsItsOrderAndItsBound(t *testing.T) {
	const places, jobs = 100, 20_000
	r := startOnCPU(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1, MaxJobs: places})
	var started atomic.Int64
	for i := range int64(jobs) {
		r.submit(q, anyJob, func(*queue.Job) (int, error) {
			assert.Equal(t, i, started.Add(1)-1)
			return 1, nil
		})
		require.LessOrEqual(t, i+1-started.Load(), int64(places))
	}
	r.ok(q.Drain(r.ctx))
	assert.EqualValues(t, jobs, q.Stats().Succeeded)
}

// Older jobs start first, so a job may wait for one in a way that the queue cannot see.
func TestJobsThatEachWaitForTheOneBeforeDoNotDeadlock(t *testing.T) {
	for _, workers := range []int{2, 4} {
		r := startOnCPU(t)
		q := r.jobQueue(queue.JobQueueOptions{Workers: workers})
		turn := make(chan struct{})
		close(turn)
		for range 20_000 {
			own, next := turn, make(chan struct{})
			turn = next
			r.submit(q, anyJob, func(*queue.Job) (int, error) {
				// Functions must take long enough to be given several workers.
				for start := time.Now(); time.Since(start) < 2*time.Microsecond; {
				}
				defer close(next)
				select {
				case <-own:
				case <-r.ctx.Done():
				}
				return 1, nil
			})
		}
		receive(r, turn)
	}
}

func TestJobsInBundlesTakeNoMoreMemoryThanTheyDeclare(t *testing.T) {
	const jobs, large, small = 200, 16 << 10, 256
	r := start(t)
	q := r.mergingQueue()
	r.Cleanup(queue.StopClock(q))
	for range 5 {
		resume := r.gate(r.gpu.Stall())
		var futures []*queue.Future[int]
		_, release := r.blockingJob(q, anyJob)
		for i := range jobs {
			n := small
			if i%16 == 0 {
				n = large
			}
			futures = append(futures, r.submit(q, queue.JobOptions{Memory: 4 * int64(n)}, func(j *queue.Job) (int, error) {
				b, err := queue.Scratch[uint32](j, n)
				return 1, cmp.Or(err, queue.Fill(j.Stream(), b, 1))
			}))
		}
		release()
		r.eventually("all have run", func() bool { return queue.HasReturned(futures[jobs-1]) })
		device := q.Stats().Devices[0]
		assert.Equal(t, device.Reserved, device.InUse)
		resume()
		r.allSucceed(futures)
	}
}
