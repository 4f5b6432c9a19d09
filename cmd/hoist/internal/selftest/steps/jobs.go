package steps

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func (t *trial) jobQueue() *queue.JobQueue {
	q, err := queue.NewJobQueue([]devices.Device{t.dev}, queue.JobQueueOptions{})
	t.must(err)
	t.keep(q)
	return q
}

// mixJob is a submitted job, and the result that it should have.
type mixJob struct {
	future *queue.Future[[]uint32]
	want   []uint32
}

// submitMix submits a job that uploads n values, mixes them and downloads them.
func (t *trial) submitMix(q *queue.JobQueue, opts queue.JobOptions, n int) mixJob {
	values := random[uint32](n)
	key := rand.Uint32()
	future, err := queue.Submit(t.ctx, q, opts, func(j *queue.Job) ([]uint32, error) {
		x, err := queue.Scratch[uint32](j, n)
		if err != nil {
			return nil, err
		}
		if err := queue.Upload(j.Stream(), x, values); err != nil {
			return nil, err
		}
		if err := t.program.Mix(j.Stream(), kernels.Over(n), x, key, 1); err != nil {
			return nil, err
		}
		out := make([]uint32, n)
		return out, queue.Download(j.Stream(), out, x)
	})
	t.must(err)
	want := slices.Clone(values)
	mixAll(want, key, 1)
	return mixJob{future, want}
}

func (t *trial) expectJobs(what string, submitted []mixJob) {
	for _, job := range submitted {
		got, err := job.future.Wait(t.ctx)
		t.must(err)
		t.must(compare(what, got, job.want))
	}
}

// jobs runs jobs of every priority that are too large to merge, after one that fails a check.
func jobs(t *trial) {
	q := t.jobQueue()
	failing, err := queue.Submit(t.ctx, q, queue.JobOptions{}, func(j *queue.Job) (struct{}, error) {
		x, err := queue.Scratch[uint32](j, 1)
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, t.program.Store(j.Stream(), kernels.Over(1), x, 1, 0)
	})
	t.must(err)
	var submitted []mixJob
	for range 4 {
		for _, priority := range []queue.Priority{queue.Low, queue.Normal, queue.High} {
			submitted = append(submitted, t.submitMix(q, queue.JobOptions{Priority: priority}, 50_000))
		}
	}
	t.expectJobs("a job", submitted)
	_, err = failing.Wait(t.ctx)
	if _, ok := errors.AsType[*devices.PanicError](err); !ok {
		t.failf("a job with an index out of range ended with %v, and not with a panic", err)
	}
}

// jobsMerged floods a queue with small jobs. They are fused only once Hoist has
// built two kernels in the background, which the first floods start. So on a GPU they go on until then.
func jobsMerged(t *trial) {
	q := t.jobQueue()
	until := time.Now().Add(t.Limit / 4)
	t.flood(q)
	for t.dev.Info().Type != devices.CPU && q.Stats().Fused == 0 && time.Now().Before(until) {
		t.flood(q)
	}
	t.flood(q)
}

func (t *trial) flood(q *queue.JobQueue) {
	t.expectJobs("one of many small jobs", t.submitAtOnce(q, 256))
}

// submitAtOnce holds n small jobs behind another until all are submitted, so that they are queued together.
func (t *trial) submitAtOnce(q *queue.JobQueue, n int) (submitted []mixJob) {
	release := make(chan struct{})
	defer close(release)
	gate, err := queue.Submit(t.ctx, q, queue.JobOptions{}, func(*queue.Job) (struct{}, error) {
		<-release
		return struct{}{}, nil
	})
	t.must(err)
	for i := range n {
		submitted = append(submitted, t.submitMix(q, queue.JobOptions{After: []queue.Dependency{gate}}, 100+i))
	}
	return submitted
}
