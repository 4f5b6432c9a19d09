package queue_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// loneRuns is far more than a job that may run in place takes to do so.
const loneRuns = 20

// timelessQueue returns one to which every function and every kernel seems quick.
func (r *rig) timelessQueue() *queue.JobQueue {
	q := r.jobQueue(queue.JobQueueOptions{})
	r.Cleanup(queue.StopClock(q))
	return q
}

func (r *rig) copiesNothing(f func()) bool { return r.callsDuring(fakedriver.Copy, f) == 0 }

// runAlone runs a job, checks its result, and reports whether it made no copy.
func (r *rig) runAlone(q *queue.JobQueue, want []uint32, job func(*queue.Job) ([]uint32, error)) (inPlace bool) {
	r.Helper()
	return r.copiesNothing(func() {
		require.Equal(r, want, must(must(queue.Submit(r.ctx, q, anyJob, job))(r).Wait(r.ctx))(r))
	})
}

func TestALoneJobComesToRunOnItsStaging(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		q, k, table := r.timelessQueue(), r.checkedKernels(), r.buffer(5)
		job := func(j *queue.Job) ([]uint32, error) {
			s, got := j.Stream(), make([]uint32, words-2)
			in, err1 := queue.Scratch[uint32](j, words)
			out, err2 := queue.Scratch[uint32](j, words)
			middle, err3 := out.View(1, words-1)
			grid := kernels.Over(words)
			return got, cmp.Or(err1, err2, err3, queue.Upload(s, in, series(0, words)), queue.Fill(s, out, 100),
				k.Add(s, grid, out, in), k.Add(s, grid, middle, table), queue.Download(s, got, middle))
		}
		r.eventually("it runs in place", func() bool { return r.runAlone(q, series(106, words-2), job) })
		r.ok(q.Close())
		r.eventually("no staging is held", func() bool { return must(memory.UsageOf(r.dev))(r).Pinned.InUse == 0 })
	})
}

func TestALoneJobKeepsItsCopiesIfAnythingElseCanSeeItsBuffer(t *testing.T) {
	r := start(t)
	q, shared := r.timelessQueue(), r.buffer(0)
	want := slices.Repeat([]uint32{mixed(7, 1)}, words)
	for name, buffer := range map[string]func(*queue.Job) (memory.Buffer[uint32], error){
		"it outlives the job": func(*queue.Job) (memory.Buffer[uint32], error) { return shared, queue.Fill(r.s, shared, 7) },
		"another stream has written it": func(j *queue.Job) (memory.Buffer[uint32], error) {
			b, err := queue.Scratch[uint32](j, words)
			return b, cmp.Or(err, queue.Fill(r.s, b, 7))
		},
	} {
		for range loneRuns {
			inPlace := r.runAlone(q, want, func(j *queue.Job) ([]uint32, error) {
				b, err1 := buffer(j)
				first, err2 := b.View(0, 1)
				s, got := j.Stream(), make([]uint32, words)
				return got, cmp.Or(err1, err2, r.s.Sync(r.ctx), queue.Upload(s, first, []uint32{7}), r.mix(s, b, 1), queue.Download(s, got, b))
			})
			require.False(t, inPlace, name)
		}
	}
}

func TestACheckThatFailsInPlaceFailsTheJob(t *testing.T) {
	r := start(t)
	q, k := r.timelessQueue(), r.checkedKernels()
	r.eventually("it runs in place", func() bool {
		return r.copiesNothing(func() {
			assert.ErrorAs(t, r.failure(r.submit(q, anyJob, func(j *queue.Job) (int, error) {
				b, err := queue.Scratch[uint32](j, 1)
				return 0, cmp.Or(err, queue.Upload(j.Stream(), b, []uint32{1}), k.Poke(j.Stream(), kernels.Over(1), b, 1, 0))
			})), new(*devices.PanicError))
		})
	})
}

func TestTheCommandsOfALoneJobGoOutThoughItsFunctionWaitsForThem(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	launched := make(chan struct{}, 1)
	r.gpu.OnLaunch(func(fakedriver.KernelRun) { launched <- struct{}{} })
	for range 5 {
		r.result(r.submit(q, anyJob, emptyJob))
		r.result(r.submit(q, anyJob, func(j *queue.Job) (int, error) {
			if _, err := r.roundTripJob(j, 1); err != nil {
				return 0, err
			}
			select {
			case <-launched:
			case <-r.ctx.Done():
			}
			return 1, r.ctx.Err()
		}))
	}
}
