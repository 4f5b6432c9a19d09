package queue_test

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// crowd is enough jobs for them to be merged.
const crowd = 64

// crowdJob is the function of the job numbered i in a crowd.
type crowdJob func(j *queue.Job, i uint32) ([]uint32, error)

// submitCrowd has jobs become ready all at once.
func (r *rig) submitCrowd(q *queue.JobQueue, job crowdJob) []*queue.Future[[]uint32] {
	submitted := make(chan struct{})
	defer close(submitted)
	first := must(queue.Submit(r.ctx, q, queue.JobOptions{}, func(*queue.Job) (int, error) {
		<-submitted
		return 0, nil
	}))(r)
	var futures []*queue.Future[[]uint32]
	for i := range uint32(crowd) {
		opts := queue.JobOptions{After: []queue.Dependency{first}}
		futures = append(futures, must(queue.Submit(r.ctx, q, opts, func(j *queue.Job) ([]uint32, error) { return job(j, i) }))(r))
	}
	return futures
}

// roundTrip sends the words i, i+1 and so on through b, and mixes i into each.
func (r *rig) roundTrip(s *queue.Stream, b memory.Buffer[uint32], i uint32) ([]uint32, error) {
	got := make([]uint32, words)
	return got, cmp.Or(queue.Upload(s, b, series(i, words)), r.mix(s, b, i), queue.Download(s, got, b))
}

func (r *rig) roundTripJob(j *queue.Job, i uint32) ([]uint32, error) {
	b, err := queue.Scratch[uint32](j, words)
	if err != nil {
		return nil, err
	}
	return r.roundTrip(j.Stream(), b, i)
}

func (r *rig) expectRoundTrips(futures []*queue.Future[[]uint32]) {
	r.Helper()
	for i, f := range futures {
		want := series(uint32(i), words)
		for w := range want {
			want[w] = mixed(want[w], uint32(i))
		}
		assert.Equal(r, want, must(f.Wait(r.ctx))(r), "job %d", i)
	}
}

// untilMerged repeats a round until the GPU has merged copies in one. How much
// is merged depends on timing, and on a kernel that is built in the background.
func (r *rig) untilMerged(round func()) {
	var merged atomic.Bool
	r.gpu.OnLaunch(func(run fakedriver.KernelRun) {
		if run.Kernel == "MoveMany" {
			merged.Store(true)
		}
	})
	r.eventually("copies are merged", func() bool {
		round()
		return merged.Load() || r.Failed()
	})
}

// mergingQueue returns a queue that merges a crowd's jobs on one stream.
func (r *rig) mergingQueue() *queue.JobQueue {
	q := must(queue.NewJobQueue([]devices.Device{r.dev}, queue.JobQueueOptions{Workers: 1, Streams: 1, InFlight: 4 * crowd}))(r)
	r.untilMerged(func() { r.expectRoundTrips(r.submitCrowd(q, r.roundTripJob)) })
	return q
}

func TestAMergedTransferWaitsForTheLastUserOfAReusedBlock(t *testing.T) {
	sevens := slices.Repeat([]uint32{7}, words)
	for name, write := range map[string]func(*queue.Stream, memory.Buffer[uint32]) error{
		"an upload": func(s *queue.Stream, b memory.Buffer[uint32]) error { return queue.Upload(s, b, sevens) },
		"a fill":    func(s *queue.Stream, b memory.Buffer[uint32]) error { return queue.Fill(s, b, 7) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q, owner := r.mergingQueue(), r.stream()
			r.ok(memory.Trim(r.dev))
			release := r.stall(owner)
			reused := r.reusedBlock(owner)
			sent := make(chan struct{})
			var first sync.Once
			futures := r.submitCrowd(q, func(j *queue.Job, _ uint32) (_ []uint32, err error) {
				// The first job to run has the whole crowd behind it.
				first.Do(func() {
					defer close(sent)
					// Query sends whatever has gathered.
					err = cmp.Or(write(j.Stream(), reused), errOf(j.Stream().Query()))
				})
				return nil, err
			})
			<-sent
			r.gpu.Settle()
			release()
			r.ok(owner.Sync(r.ctx))
			for _, f := range futures {
				r.ok(errOf(f.Wait(r.ctx)))
			}
			r.expect(7, reused)
		})
	}
}

func TestMergedJobsThatPassOneBlockAlongKeepTheirResults(t *testing.T) {
	r := start(t)
	q := r.mergingQueue()
	r.ok(memory.Trim(r.dev))
	// On a stalled GPU, each job's block is still in use when the next job takes it.
	release := r.gate(r.gpu.Stall())
	var returned atomic.Int32
	addresses := make([]uint64, crowd)
	futures := r.submitCrowd(q, func(j *queue.Job, i uint32) ([]uint32, error) {
		defer returned.Add(1)
		b, err := queue.Alloc[uint32](j.Stream(), words)
		if err != nil {
			return nil, err
		}
		defer b.Close()
		addresses[i], err = b.Address()
		if err != nil {
			return nil, err
		}
		return r.roundTrip(j.Stream(), b, i)
	})
	r.eventually("the jobs' functions have returned", func() bool { return returned.Load() == crowd })
	release()
	r.expectRoundTrips(futures)
	slices.Sort(addresses)
	assert.Less(t, len(slices.Compact(addresses)), crowd, "blocks were reused")
}

func TestAFailedCheckAmongMergedJobsFailsItsJobAlone(t *testing.T) {
	r := start(t)
	q, k := r.mergingQueue(), r.checkedKernels()
	const culprit = 10
	r.untilMerged(func() {
		futures := r.submitCrowd(q, func(j *queue.Job, i uint32) ([]uint32, error) {
			b, err := queue.Scratch[uint32](j, 1)
			s, got, index := j.Stream(), []uint32{0}, int32(0)
			if i == culprit {
				index = 1
			}
			return got, cmp.Or(err, queue.Upload(s, b, got), k.Poke(s, kernels.Over(1), b, index, i), queue.Download(s, got, b))
		})
		for i, f := range futures {
			got, err := f.Wait(r.ctx)
			if i == culprit {
				assert.ErrorAs(t, err, new(*devices.PanicError))
			} else if assert.NoError(t, err, "job %d", i) {
				assert.Equal(t, []uint32{uint32(i)}, got)
			}
		}
	})
}

func TestMergedCopiesGoOneByOneIfTheirKernelCannotBeLaunched(t *testing.T) {
	r := start(t)
	q := r.mergingQueue()
	// These jobs launch nothing themselves, so any launch is of merged copies.
	echo := func(j *queue.Job, i uint32) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, words)
		got := make([]uint32, words)
		return got, cmp.Or(err, queue.Upload(j.Stream(), b, series(i, words)), queue.Download(j.Stream(), got, b))
	}
	r.gpu.FailAll(fakedriver.Launch, devices.ErrOutOfMemory)
	r.eventually("a merged copy has failed", func() bool {
		return r.callsDuring(fakedriver.Launch, func() {
			for i, f := range r.submitCrowd(q, echo) {
				assert.Equal(t, series(uint32(i), words), must(f.Wait(r.ctx))(t))
			}
		}) > 0
	})
}
