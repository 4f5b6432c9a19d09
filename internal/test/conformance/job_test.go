package conformance_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestJobResolvesWhenTheDeviceHasFinished(t *testing.T) {
	startRunning(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		q, data := r.jobQueue(oneWorker), random[uint32](r, 1000)
		same(r, mixed(data, 7), jobResult(r, submitJob(r, q, anyJob, mixJob(r.kernel("mix_in"), data, 7))))
		var release func()
		f := submitJob(r, q, anyJob, func(j *queue.Job) ([]uint32, error) {
			b, err := queue.Scratch[uint32](j, len(data))
			err = cmp.Or(err, queue.Upload(j.Stream(), b, data))
			release = block(j.Stream())
			got := make([]uint32, len(data))
			return got, cmp.Or(err, queue.Download(j.Stream(), got, b))
		})
		assert.Equal(r, 1, jobResult(r, submitJob(r, q, anyJob, emptyJob)), "the only worker is free")
		held := time.Now()
		assert.False(r, isClosed(f.Done()))
		assert.ErrorIs(r, errOf(f.Wait(cancelled())), context.Canceled)
		assert.Zero(r, f.Timings())
		assert.Nil(r, f.Device())
		assert.Positive(r, r.usage().Device.InUse)
		heldFor := time.Since(held)
		release()

		r.receive(f.Done())
		same(r, data, must(f.Wait(cancelled()))(r))
		assert.Same(r, r.dev, f.Device())
		timings := f.Timings()
		assert.Positive(r, min(timings.Queued, timings.Host))
		assert.GreaterOrEqual(r, timings.Total, timings.Queued+timings.Host+heldFor)
		r.noJobIsLeft(q)
	})
}

func TestJobsOverlapAcrossStreams(t *testing.T) {
	r := start(t)
	q, data := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 2}), random[uint32](r, 100)
	held, release := r.heldJob(q, anyJob)
	for range 5 {
		same(r, data, jobResult(r, submitJob(r, q, anyJob, echoJob(data))))
	}
	assert.False(t, isClosed(held.Done()))
	release()
	r.noJobIsLeft(q)
}

func TestJobThatFailsFreesItsMemoryAndHarmsNoOther(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 1})
	for name, c := range map[string]struct {
		end  func(*queue.Job) error
		want error
	}{
		"an error": {func(*queue.Job) error { return errOfAJob }, errOfAJob},
		"a fault":  {func(j *queue.Job) error { return j.Stream().Call(func(error) error { return errOfAJob }) }, errOfAJob},
		"too much": {func(j *queue.Job) error { return errOf(queue.Scratch[byte](j, 1)) }, devices.ErrOutOfMemory},
		"a panic":  {end: func(*queue.Job) error { panic("on purpose") }},
		"Goexit":   {end: func(*queue.Job) error { runtime.Goexit(); return nil }},
		"a panic in a batch": {end: func(j *queue.Job) error {
			return j.Stream().Batch(func() error { panic("on purpose") })
		}},
	} {
		r.run(name, func(r *rig) {
			data := random[uint32](r, 100)
			f := submitJob(r, q, queue.JobOptions{Memory: 800}, func(j *queue.Job) (int, error) {
				return 5, cmp.Or(errOf(echoJob(data)(j)), errOf(queue.Output[uint32](j, 100)), c.end(j))
			})
			next := submitJob(r, q, anyJob, echoJob(data))
			value, err := f.Wait(r.ctx)
			assert.Zero(r, value)
			var panicked *devices.PanicError
			if c.want != nil {
				assert.ErrorIs(r, err, c.want)
			} else if assert.ErrorAs(r, err, &panicked) {
				assert.Equal(r, name == "Goexit", panicked.Value == nil)
				assert.Contains(r, panicked.Stack, "job_test.go")
			}
			same(r, data, jobResult(r, next))
			r.noJobIsLeft(q)
		})
	}
	r.ok(q.Close())
}

func TestJobThatTookItsFaultFromSyncMaySucceed(t *testing.T) {
	r := start(t)
	seen := jobResult(r, submitJob(r, r.jobQueue(oneWorker), anyJob, func(j *queue.Job) (error, error) {
		err := j.Stream().Call(func(error) error { return errOfAJob })
		return j.Stream().Sync(j.Context()), err
	}))
	assert.ErrorIs(t, seen, errOfAJob)
}

func TestJobWhoseKernelPanicsFailsAlone(t *testing.T) {
	need(t, onCPU(), "the CPU")
	r := start(t)
	q, bad := r.jobQueue(queue.JobQueueOptions{Workers: 1, Streams: 1}), r.goKernel(func(kernels.Group) { panic("on purpose") })
	// A kernel holds the others up, since a stream that waits for a host function is not lent on.
	release := jobResultAtReturn(r, q, func(j *queue.Job) func() { return r.stall(j.Stream()) })
	data := random[uint32](r, 100)
	before := submitJob(r, q, anyJob, mixJob(r.kernel("mix_in"), data, 1))
	f := submitJob(r, q, anyJob, func(j *queue.Job) (int, error) { return 1, j.Stream().Launch(bad, kernels.Over(1)) })
	after := submitJob(r, q, anyJob, mixJob(r.kernel("mix_in"), data, 2))
	r.eventually("all are on the stream", func() bool { s := q.Stats(); return s.InFlight == 4 && s.Running == 0 })
	release()
	assert.ErrorAs(t, jobError(r, f), new(*devices.PanicError))
	same(r, mixed(data, 1), jobResult(r, before))
	same(r, mixed(data, 2), jobResult(r, after))
	r.noJobIsLeft(q)
}

func TestJobIsRefusedOnceItsFunctionHasReturned(t *testing.T) {
	r := start(t)
	q, b := r.jobQueue(oneWorker), alloc[uint32](r, 1)
	var kept *queue.Stream
	var scratch memory.Buffer[uint32]
	used := jobResult(r, submitJob(r, q, anyJob, func(j *queue.Job) (_ *queue.Job, err error) {
		kept = j.Stream()
		scratch, err = queue.Scratch[uint32](j, 1)
		assert.Error(t, scratch.Close(), "scratch is the job's to free")
		return j, cmp.Or(err, queue.Fill(kept, scratch, 1))
	}))
	unused := jobResult(r, submitJob(r, q, anyJob, func(j *queue.Job) (*queue.Job, error) { return j, nil }))
	for _, j := range []*queue.Job{used, unused} {
		assert.ErrorIs(t, queue.Fill(j.Stream(), b, 1), devices.ErrClosed)
		assert.ErrorIs(t, queue.Upload(j.Stream(), b, []uint32{1}), devices.ErrClosed)
		assert.ErrorIs(t, errOf(queue.Scratch[byte](j, 1)), devices.ErrClosed)
		assert.ErrorIs(t, errOf(queue.Output[byte](j, 1)), devices.ErrClosed)
		assert.Same(t, r.dev, j.Device())
		assert.Equal(t, 1, jobResult(r, must(queue.Submit(j.Context(), q, anyJob, emptyJob))(t)))
	}
	assert.ErrorIs(t, queue.Fill(kept, b, 1), devices.ErrClosed)
	assert.ErrorIs(t, queue.Fill(r.s, scratch, 1), devices.ErrClosed)
	r.ok(b.Close())
	r.jobsStillWork(q)
}

func TestJobQueueRefusesZeroAndNilValues(t *testing.T) {
	r := start(t)
	q, other := r.jobQueue(oneWorker), r.jobQueue(oneWorker)
	var errs []error
	for _, none := range []*queue.JobQueue{nil, {}} {
		g := queue.NewGroup(r.ctx, none)
		g.Go(anyJob, func(*queue.Job) error { return nil })
		errs = append(errs, errOf(queue.Submit(r.ctx, none, anyJob, emptyJob)), errOf(queue.TrySubmit(r.ctx, none, anyJob, emptyJob)),
			none.Drain(r.ctx), errOf(queue.NewResident(none, []byte{1})), g.Wait(r.ctx),
			errOf(collectJobs(queue.Map(r.ctx, none, jobInputs(1), queue.MapOptions[int]{}, doubleJob))))
		assert.NoError(t, none.Shutdown(r.ctx))
		assert.Zero(t, none.Stats())
	}
	for _, f := range []*queue.Future[int]{nil, {}} {
		f.Cancel()
		errs = append(errs, jobError(r, f), errOf(queue.Submit(r.ctx, q, afterJobs(f), r.forbiddenJob)))
		assert.True(t, isClosed(f.Done()))
		assert.Nil(t, f.Device())
		assert.Zero(t, f.Timings())
	}
	foreign := must(queue.NewResident(other, []byte{1}))(t)
	for _, j := range []*queue.Job{nil, {}} {
		errs = append(errs, errOf(queue.Scratch[byte](j, 1)), errOf(queue.Output[byte](j, 1)), errOf(foreign.On(j)), j.Stream().Sync(r.ctx))
		assert.Nil(t, j.Device())
		assert.NoError(t, j.Context().Err())
	}
	for _, resident := range []*queue.Resident[byte]{nil, {}, foreign} {
		errs = append(errs, jobError(r, submitJob(r, q, anyJob, resident.On)))
		assert.NoError(t, resident.Close())
	}
	for _, g := range []*queue.Group{nil, {}} {
		g.Go(anyJob, func(j *queue.Job) error { return errOf(r.forbiddenJob(j)) })
		errs = append(errs, g.Wait(r.ctx))
	}
	stranger := r.another()
	for _, opts := range []queue.JobOptions{
		{Priority: queue.High + 1}, {Priority: queue.Low - 1}, {Memory: -1}, {Device: stranger.dev},
		{Programs: []*kernels.Program{nil}}, {Programs: []*kernels.Program{{}}}, {Programs: []*kernels.Program{stranger.prog}},
		afterJobs(nil), afterJobs(submitJob(r, other, anyJob, emptyJob)),
	} {
		errs = append(errs, errOf(queue.Submit(r.ctx, q, opts, r.forbiddenJob)))
	}
	for _, devs := range [][]devices.Device{nil, {nil}, {r.dev, r.dev}, {r.dev, stranger.dev}} {
		errs = append(errs, errOf(queue.NewJobQueue(devs, oneWorker)))
	}
	for _, opts := range []queue.JobQueueOptions{{MaxJobs: -1}, {Memory: -1}, {Workers: -1}, {Streams: -1}, {InFlight: -1}} {
		errs = append(errs, errOf(r.eng.NewJobQueue(opts)))
	}
	g := queue.NewGroup(r.ctx, q)
	g.Go(anyJob, nil)
	errs = append(errs, g.Wait(r.ctx), errOf(queue.Submit[int](r.ctx, q, anyJob, nil)), errOf(queue.NewResident(q, []*int{nil})),
		jobError(r, submitJob(r, q, anyJob, func(j *queue.Job) (memory.Buffer[byte], error) { return queue.Scratch[byte](j, -1) })),
		errOf(collectJobs(queue.Map(r.ctx, q, nil, queue.MapOptions[int]{}, doubleJob))),
		errOf(collectJobs(queue.Map[int, int](r.ctx, q, jobInputs(1), queue.MapOptions[int]{}, nil))),
		errOf(collectJobs(queue.Map(r.ctx, q, jobInputs(1), queue.MapOptions[int]{Window: -1}, doubleJob))))
	for i, err := range errs {
		assert.ErrorIs(t, err, devices.ErrBadArgument, "call %d", i)
	}
	r.jobsStillWork(q)
}

func TestJobStatsFollowEveryState(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1, MaxJobs: 4, Memory: 1000})
	held, finish := r.heldJob(q, queue.JobOptions{Memory: 100})
	_, release := r.blockingJob(q, queue.JobOptions{Memory: 20})
	submitJob(r, q, queue.JobOptions{Memory: 3}, func(*queue.Job) (int, error) { return 0, errOfAJob })
	waiting := submitJob(r, q, afterJobs(held), r.forbiddenJob)
	require.ErrorIs(t, errOf(queue.TrySubmit(r.ctx, q, anyJob, r.forbiddenJob)), queue.ErrFull)
	blocked := r.background(func() error { return errOf(queue.Submit(r.ctx, q, anyJob, emptyJob)) })
	r.eventually("Submit waits", func() bool { return q.Stats().Blocked == 1 })
	assert.Equal(t, queue.Stats{
		Blocked: 1, Waiting: 1, Queued: 1, InFlight: 2, Running: 1, Memory: 123, Submitted: 4, Rejected: 1,
		Devices: []queue.DeviceStats{{ID: target.ID, Healthy: true, InFlight: 2, Reserved: 120, MemoryLimit: 1000}},
	}, q.Stats())
	waiting.Cancel()
	r.ok(blocked())
	release()
	finish()

	s := r.noJobIsLeft(q)
	assert.Equal(t, []int64{3, 1, 1, 4}, []int64{s.Succeeded, s.Failed, s.Cancelled, s.Devices[0].Finished})
	for _, l := range []queue.Latency{s.QueuedTime, s.HostTime, s.TotalTime} {
		assert.EqualValues(t, 4, l.Count)
		assert.True(t, slices.IsSorted([]time.Duration{1, l.P50, l.P90, l.P99, l.Sum * 107 / 100}), "%+v", l)
	}
	assert.GreaterOrEqual(t, s.TotalTime.P99, held.Timings().Total*93/100)
	text := must(json.Marshal(s))(t)
	var decoded queue.Stats
	r.ok(json.Unmarshal(text, &decoded))
	assert.Equal(t, s, decoded)
	assert.Contains(t, string(text), `"succeeded":3`)
	assert.NotContains(t, string(text), `"error"`)
}

func TestJobCancellation(t *testing.T) {
	r := start(t)
	r.run("before it starts", func(r *rig) {
		q := r.jobQueue(oneWorker)
		assert.ErrorIs(r, errOf(queue.Submit(cancelled(), q, anyJob, r.forbiddenJob)), context.Canceled)
		_, release := r.blockingJob(q, anyJob)
		ctx, cancel := context.WithCancel(r.ctx)
		byContext, byHand := must(queue.Submit(ctx, q, anyJob, r.forbiddenJob))(r), submitJob(r, q, anyJob, r.forbiddenJob)
		cancel()
		byHand.Cancel()
		for _, f := range []*queue.Future[int]{byContext, byHand} {
			assert.ErrorIs(r, jobError(r, f), context.Canceled)
			assert.Nil(r, f.Device())
			assert.Zero(r, f.Timings().Host)
		}
		release()
		r.jobsStillWork(q)
	})
	r.run("while it runs", func(r *rig) {
		q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
		ctx, cancel := context.WithCancel(r.ctx)
		defer cancel()
		submit := func(f func(*queue.Job) (int, error)) (*queue.Future[int], error) {
			return queue.Submit(ctx, q, anyJob, f)
		}
		byHand, byContext := patientJob(r, submit), patientJob(r, submit)
		byHand.Cancel()
		assert.ErrorIs(r, jobError(r, byHand), context.Canceled)
		assert.False(r, isClosed(byContext.Done()))
		cancel()
		assert.ErrorIs(r, jobError(r, byContext), context.Canceled)
		assert.EqualValues(r, 2, r.noJobIsLeft(q).Cancelled)
	})
	r.run("too late", func(r *rig) {
		f, release := r.heldJob(r.jobQueue(oneWorker), anyJob)
		f.Cancel()
		assert.False(r, isClosed(f.Done()), "its commands have not finished")
		release()
		assert.Equal(r, 1, jobResult(r, f))
		f.Cancel()
		assert.Equal(r, 1, jobResult(r, f))
	})
	r.run("by a deadline", func(r *rig) {
		q := r.jobQueue(oneWorker)
		// A deadline may pass before Submit, or before the function, which must give the same error.
		expire := func(f func(*queue.Job) (int, error)) error {
			ctx, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
			defer cancel()
			future, err := queue.Submit(ctx, q, anyJob, f)
			if err != nil {
				return err
			}
			return jobError(r, future)
		}
		assert.ErrorIs(r, expire(func(j *queue.Job) (int, error) { return 0, r.untilJobCancelled(j) }), context.DeadlineExceeded)
		_, release := r.blockingJob(q, anyJob)
		assert.ErrorIs(r, expire(r.forbiddenJob), context.DeadlineExceeded)
		release()
		r.jobsStillWork(q)
	})
	r.run("its context has the submitter's values and deadline", func(r *rig) {
		type key struct{}
		ctx := jobResult(r, must(queue.Submit(context.WithValue(r.ctx, key{}, 5), r.jobQueue(oneWorker), anyJob,
			func(j *queue.Job) (context.Context, error) { return j.Context(), nil }))(r))
		want, _ := r.ctx.Deadline()
		got, _ := ctx.Deadline()
		assert.Equal(r, want, got)
		assert.Equal(r, 5, ctx.Value(key{}))
	})
}

// https://github.com/alitto/pond/issues/138
func TestJobsCancelledByTheThousandEachResolveOnce(t *testing.T) {
	const n = 10_000
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1, MaxJobs: n + 1})
	first, release := r.blockingJob(q, anyJob)
	ctx, cancel := context.WithCancel(r.ctx)
	futures := make([]*queue.Future[int], n)
	for i := range futures {
		opts := queue.JobOptions{Memory: 100}
		if i%10 == 0 {
			opts.After = []queue.Dependency{first}
		}
		futures[i] = must(queue.Submit(ctx, q, opts, r.forbiddenJob))(t)
	}
	assert.EqualValues(t, 100*n, q.Stats().Memory)
	cancel()
	for _, f := range futures {
		require.ErrorIs(t, jobError(r, f), context.Canceled)
	}
	assert.Zero(t, q.Stats().Memory)
	release()
	assert.EqualValues(t, n, r.noJobIsLeft(q).Cancelled)
}

func TestJobQueueDrainWaitsForEarlierJobsAndTheirChildren(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 3})
	r.ok(q.Drain(cancelled()))
	first, release := r.blockingJob(q, anyJob)
	open := make(chan struct{})
	finish := r.gate(func() { close(open) })
	parent := submitJob(r, q, afterJobs(first), func(j *queue.Job) (*queue.Future[int], error) {
		return queue.Submit(j.Context(), q, anyJob, func(*queue.Job) (int, error) { <-open; return 1, nil })
	})
	assert.ErrorIs(t, q.Drain(cancelled()), context.Canceled)
	waiting := &watchedJobContext{Context: r.ctx, asked: make(chan struct{}, 1)}
	drained := r.background(func() error {
		if err := q.Drain(waiting); err != nil || isClosed(open) {
			return err
		}
		return errors.New("the drain did not wait for the child")
	})
	r.receive(waiting.asked)
	later, releaseLater := r.blockingJob(q, anyJob)
	release()
	child := jobResult(r, parent)
	jobResult(r, submitJob(r, q, anyJob, emptyJob))
	finish()
	r.ok(drained())
	assert.True(t, isClosed(child.Done()))
	assert.False(t, isClosed(later.Done()))
	releaseLater()
	r.jobsStillWork(q)
}

// watchedJobContext tells when a call has begun to wait.
type watchedJobContext struct {
	context.Context
	asked chan struct{}
}

func (c *watchedJobContext) Done() <-chan struct{} {
	select {
	case c.asked <- struct{}{}:
	default:
	}
	return c.Context.Done()
}

func TestJobQueueClosesByItselfOrWithItsEngine(t *testing.T) {
	for name, closer := range map[string]func(*rig, *queue.JobQueue) func(context.Context) error{
		"the queue":  func(_ *rig, q *queue.JobQueue) func(context.Context) error { return q.Shutdown },
		"the engine": func(r *rig, _ *queue.JobQueue) func(context.Context) error { return r.eng.Shutdown },
	} {
		t.Run(name+" finishes what it has", func(t *testing.T) {
			r := start(t)
			q, data := r.jobQueue(queue.JobQueueOptions{Workers: 1, MaxJobs: 2}), random[uint32](r, 100)
			_, release := r.blockingJob(q, anyJob)
			queued := submitJob(r, q, anyJob, func(j *queue.Job) (*queue.Future[[]uint32], error) {
				return queue.Submit(j.Context(), q, anyJob, echoJob(data))
			})
			blocked := r.background(func() error { return errOf(queue.Submit(r.ctx, q, anyJob, r.forbiddenJob)) })
			r.eventually("Submit waits", func() bool { return q.Stats().Blocked == 1 })
			closed := r.background(func() error { return closer(r, q)(r.ctx) })
			assert.ErrorIs(t, blocked(), devices.ErrClosed)
			assert.ErrorIs(t, errOf(queue.TrySubmit(r.ctx, q, anyJob, r.forbiddenJob)), devices.ErrClosed)
			release()
			r.ok(closed())
			same(r, data, must(must(queued.Wait(cancelled()))(t).Wait(cancelled()))(t))
			assert.ErrorIs(t, errOf(queue.NewResident(q, data)), devices.ErrClosed)
			assert.EqualValues(t, 3, r.noJobIsLeft(q).Succeeded)
			r.ok(q.Shutdown(cancelled()))
			_, err := r.eng.NewJobQueue(oneWorker)
			assert.Equal(t, name == "the engine", errors.Is(err, devices.ErrClosed), "%v", err)
		})
		t.Run(name+" gives up with its context", func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(oneWorker)
			held, release := r.heldJob(q, anyJob)
			running := patientJob(r, func(f func(*queue.Job) (int, error)) (*queue.Future[int], error) {
				return queue.Submit(r.ctx, q, anyJob, f)
			})
			queued, waiting := submitJob(r, q, anyJob, r.forbiddenJob), submitJob(r, q, afterJobs(held), r.forbiddenJob)
			assert.ErrorIs(t, closer(r, q)(cancelled()), context.Canceled)
			assert.ErrorIs(t, jobError(r, running), context.Canceled)
			assert.ErrorIs(t, jobError(r, queued), devices.ErrClosed)
			assert.ErrorIs(t, jobError(r, waiting), devices.ErrClosed)
			release()
			assert.Equal(t, 1, jobResult(r, held))
			r.ok(closer(r, q)(r.ctx))
			assert.EqualValues(t, 3, r.noJobIsLeft(q).Cancelled)
		})
	}
}
