package conformance_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestJobAdmission(t *testing.T) {
	r := start(t)
	sized := queue.JobOptions{Memory: 600}
	for name, opts := range map[string]queue.JobQueueOptions{"by count": {MaxJobs: 1}, "by memory": {Memory: 1000}} {
		r.run(name, func(r *rig) {
			q := r.jobQueue(opts)
			_, release := r.heldJob(q, sized)
			assert.ErrorIs(r, errOf(queue.TrySubmit(r.ctx, q, sized, r.forbiddenJob)), queue.ErrFull)
			ctx, cancel := context.WithCancel(r.ctx)
			impatient := r.background(func() error { return errOf(queue.Submit(ctx, q, sized, r.forbiddenJob)) })
			patient := r.background(func() error { return errOf(queue.Submit(r.ctx, q, sized, emptyJob)) })
			r.eventually("both wait", func() bool { return q.Stats().Blocked == 2 })
			cancel()
			assert.ErrorIs(r, impatient(), context.Canceled)
			assert.Equal(r, 1, q.Stats().Blocked)
			release()
			r.ok(patient())
			assert.EqualValues(r, 2, r.noJobIsLeft(q).Succeeded)
			assert.Equal(r, 1, jobResult(r, must(queue.TrySubmit(r.ctx, q, sized, emptyJob))(r)))
		})
	}
	r.run("a job that can never fit is refused at once", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Memory: 1000, MaxJobs: 1})
		_, release := r.blockingJob(q, queue.JobOptions{Memory: 1000})
		defer release()
		refused(r, errOf(queue.NewResident(q, make([]byte, 1001))), devices.ErrOutOfMemory, "1001", "never fit")
		refused(r, errOf(queue.Submit(r.ctx, q, queue.JobOptions{Memory: 1001}, r.forbiddenJob)), devices.ErrOutOfMemory, "1001", "1000")
		refused(r, errOf(queue.Submit(r.ctx, r.jobQueue(oneWorker), queue.JobOptions{Memory: target.Memory}, r.forbiddenJob)), devices.ErrOutOfMemory)
	})
	r.run("small jobs wait behind a large one until it gives up", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Memory: 1000})
		_, release := r.heldJob(q, sized)
		defer release()
		ctx, cancel := context.WithCancel(r.ctx)
		large := r.background(func() error { return errOf(queue.Submit(ctx, q, sized, r.forbiddenJob)) })
		r.eventually("the large one waits", func() bool { return q.Stats().Blocked == 1 })
		small := r.background(func() error { return errOf(queue.Submit(r.ctx, q, queue.JobOptions{Memory: 1}, emptyJob)) })
		r.eventually("both wait", func() bool { return q.Stats().Blocked == 2 })
		cancel()
		assert.ErrorIs(r, large(), context.Canceled)
		r.ok(small())
	})
	r.run("a device has no more jobs than InFlight", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{InFlight: 1, Workers: 4})
		_, release := r.heldJob(q, anyJob)
		submitJob(r, q, anyJob, emptyJob)
		assert.Equal(r, 1, q.Stats().Queued)
		release()
		r.noJobIsLeft(q)
	})
}

// https://github.com/alitto/pond/pull/109
func TestJobQueueOfOneLosesNoProducerWhenItCloses(t *testing.T) {
	r := start(t)
	for round := range int64(100) {
		q := r.jobQueue(queue.JobQueueOptions{MaxJobs: 1})
		var ran, accepted atomic.Int64
		enough := make(chan struct{})
		r.concurrently(17, func(i int) error {
			if i == 0 {
				<-enough
				return q.Shutdown(r.ctx)
			}
			for {
				_, err := queue.Submit(r.ctx, q, anyJob, func(*queue.Job) (int, error) {
					if ran.Add(1) == round+1 {
						close(enough)
					}
					return 0, nil
				})
				if errors.Is(err, devices.ErrClosed) {
					return nil
				} else if err != nil {
					return err
				}
				accepted.Add(1)
			}
		})
		require.Equal(t, accepted.Load(), ran.Load())
		require.Equal(t, accepted.Load(), r.noJobIsLeft(q).Succeeded)
	}
}

// https://github.com/alitto/pond/issues/50
func TestJobPriorities(t *testing.T) {
	r := start(t)
	r.run("an urgent job overtakes a backlog", func(r *rig) {
		q, log := r.jobQueue(oneWorker), new(jobLog)
		_, release := r.blockingJob(q, anyJob)
		for i := range 100 {
			submitJob(r, q, anyJob, log.job(i))
		}
		submitJob(r, q, queue.JobOptions{Priority: queue.High}, log.job(-1))
		release()
		r.noJobIsLeft(q)
		assert.Len(r, log.order, 101)
		assert.True(r, slices.IsSorted(log.order), "%v", log.order)
	})
	for name, opts := range map[string]queue.JobQueueOptions{"for a worker": oneWorker, "for room": {MaxJobs: 1}} {
		r.run("none starves "+name, func(r *rig) {
			q, log := r.jobQueue(opts), new(jobLog)
			_, release := r.blockingJob(q, anyJob)
			var waits []func() error
			for i := range 300 {
				priority := queue.Priority(i%3 - 1)
				waits = append(waits, r.background(func() error {
					return errOf(queue.Submit(r.ctx, q, queue.JobOptions{Priority: priority}, log.job(int(priority))))
				}))
			}
			r.eventually("all wait", func() bool { s := q.Stats(); return s.Blocked+s.Queued == 300 })
			release()
			for _, wait := range waits {
				r.ok(wait())
			}
			r.noJobIsLeft(q)
			turns := map[queue.Priority]int{}
			for _, priority := range log.order[:5*21] {
				turns[queue.Priority(priority)]++
			}
			assert.InDeltaMapValues(r, map[queue.Priority]int{queue.High: 80, queue.Normal: 20, queue.Low: 5}, turns, 1)
		})
	}
}

func outputJob(data []uint32) func(*queue.Job) (memory.Buffer[uint32], error) {
	return func(j *queue.Job) (memory.Buffer[uint32], error) {
		b, err := queue.Output[uint32](j, len(data))
		return b, cmp.Or(err, queue.Upload(j.Stream(), b, data))
	}
}

// inputJob downloads and closes what an earlier job made.
func inputJob(from *queue.Future[memory.Buffer[uint32]]) func(*queue.Job) ([]uint32, error) {
	return func(j *queue.Job) ([]uint32, error) {
		b, err := from.Wait(j.Context())
		got := make([]uint32, b.Len())
		return got, cmp.Or(err, queue.Download(j.Stream(), got, b), b.Close())
	}
}

func TestJobDependencies(t *testing.T) {
	r := startTraced(t)
	r.run("a job waits for the commands of all that it needs", func(r *rig) {
		q := r.jobQueue(oneWorker)
		a, releaseA := r.heldJob(q, anyJob)
		b, releaseB := r.heldJob(q, anyJob)
		f := submitJob(r, q, afterJobs(a, b, a), emptyJob)
		releaseA()
		jobResult(r, a)
		assert.Equal(r, 1, q.Stats().Waiting)
		releaseB()
		assert.Equal(r, 1, jobResult(r, f))
		assert.Equal(r, 1, jobResult(r, submitJob(r, q, afterJobs(a, f), emptyJob)))
	})
	r.run("a buffer passes on with no trip through the host", func(r *rig) {
		q, data, copies := r.jobQueue(oneWorker), random[uint32](r, 1000), r.jobCopies()
		made := submitJob(r, q, anyJob, outputJob(data))
		same(r, data, jobResult(r, submitJob(r, q, afterJobs(made), inputJob(made))))
		assert.LessOrEqual(r, r.jobCopies()-copies, 2)
		r.noJobIsLeft(q)
	})
	r.run("a failure reaches every dependant", func(r *rig) {
		q := r.jobQueue(oneWorker)
		sound, release := r.blockingJob(q, anyJob)
		chain := []*queue.Future[int]{submitJob(r, q, queue.JobOptions{Name: "decode"}, func(*queue.Job) (int, error) { return 0, errOfAJob })}
		for i := range 1000 {
			chain = append(chain, submitJob(r, q, afterJobs(sound, chain[i], chain[i/2]), r.forbiddenJob))
		}
		release()
		r.ok(q.Drain(r.ctx))
		for _, f := range append(chain[1:], submitJob(r, q, afterJobs(chain[1000]), r.forbiddenJob)) {
			refused(r, jobError(r, f), errOfAJob, `"decode"`)
			require.Less(r, len(jobError(r, f).Error()), 100)
		}
		assert.EqualValues(r, 1002, r.noJobIsLeft(q).Failed)
	})
	r.run("cancellation goes down and not up", func(r *rig) {
		q := r.jobQueue(oneWorker)
		top, release := r.blockingJob(q, anyJob)
		middle, sibling := submitJob(r, q, afterJobs(top, top), r.forbiddenJob), submitJob(r, q, afterJobs(top), emptyJob)
		bottom := submitJob(r, q, afterJobs(middle), r.forbiddenJob)
		middle.Cancel()
		assert.ErrorIs(r, jobError(r, bottom), context.Canceled)
		release()
		assert.Equal(r, 1, jobResult(r, sibling))
		r.noJobIsLeft(q)
	})
}

// https://github.com/milvus-io/milvus/pull/40079
func TestJobNeedsAnotherInTheSmallestQueue(t *testing.T) {
	r := start(t)
	smallest, whole := queue.JobQueueOptions{MaxJobs: 1, Workers: 1, Streams: 1, InFlight: 1, Memory: 400}, queue.JobOptions{Memory: 400}
	r.run("its children", func(r *rig) {
		q, data := r.jobQueue(smallest), random[uint32](r, 100)
		var tree func(depth int) func(*queue.Job) (int, error)
		tree = func(depth int) func(*queue.Job) (int, error) {
			return func(j *queue.Job) (int, error) {
				got, err := echoJob(data)(j)
				if err = cmp.Or(err, j.Stream().Sync(j.Context())); err != nil || !same(r, data, got) || depth == 0 {
					return 1, err
				}
				left, e1 := queue.Submit(j.Context(), q, whole, tree(depth-1))
				right, e2 := queue.Submit(j.Context(), q, whole, tree(depth-1))
				a, e3 := left.Wait(j.Context())
				b, e4 := right.Wait(j.Context())
				return a + b, cmp.Or(e1, e2, e3, e4)
			}
		}
		assert.Equal(r, 8, jobResult(r, submitJob(r, q, whole, tree(3))))
		r.noJobIsLeft(q)
	})
	r.run("a map and a group", func(r *rig) {
		q := r.jobQueue(smallest)
		assert.Equal(r, []int{0, 2, 4, 6}, jobResult(r, submitJob(r, q, whole, func(j *queue.Job) ([]int, error) {
			g := queue.NewGroup(j.Context(), q)
			for range 3 {
				g.Go(whole, func(*queue.Job) error { return nil })
			}
			got, err := collectJobs(queue.Map(j.Context(), q, jobInputs(4), queue.MapOptions[int]{Job: whole}, doubleJob))
			return got, cmp.Or(err, g.Wait(j.Context()))
		})))
		assert.EqualValues(r, 8, r.noJobIsLeft(q).Succeeded)
	})
	r.run("jobs that are queued behind it", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Workers: 1, InFlight: 1})
		later := make(chan *queue.Future[int], 1)
		first := submitJob(r, q, anyJob, func(j *queue.Job) (int, error) { return (<-later).Wait(j.Context()) })
		later <- submitJob(r, q, afterJobs(submitJob(r, q, anyJob, emptyJob)), emptyJob)
		assert.Equal(r, 1, jobResult(r, first))
	})
	r.run("a group that is queued behind it", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Workers: 1, InFlight: 1})
		ctx, cancel := context.WithCancel(r.ctx)
		g, filled := queue.NewGroup(ctx, q), make(chan struct{})
		defer r.gate(cancel)()
		first := submitJob(r, q, anyJob, func(j *queue.Job) (int, error) { <-filled; return 1, g.Wait(j.Context()) })
		g.Go(anyJob, func(*queue.Job) error { return nil })
		close(filled)
		assert.Equal(r, 1, jobResult(r, first))
	})
	r.run("a child is cancelled with its running parent", func(r *rig) {
		q, begun := r.jobQueue(smallest), make(chan struct{})
		parent := submitJob(r, q, whole, func(j *queue.Job) (int, error) {
			child, err := queue.Submit(j.Context(), q, whole, func(j *queue.Job) (int, error) { close(begun); return 0, r.untilJobCancelled(j) })
			return 0, cmp.Or(err, errOf(child.Wait(j.Context())))
		})
		r.receive(begun)
		parent.Cancel()
		assert.EqualValues(r, 2, r.noJobIsLeft(q).Cancelled)
	})
}
