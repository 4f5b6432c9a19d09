package conformance_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// jobFate is how a random job is meant to end.
type jobFate int

const (
	jobErrs jobFate = iota
	jobPanics
	jobExits
	jobAsksTooMuch
	jobMeetsAFullDevice
	jobIsCancelled
	jobLosesItsContext
	jobHasAChild
	// Any later fate is plain success.
	jobFates = 40
)

// randomJob is a job of the property test, and what happened to it.
type randomJob struct {
	fate       jobFate
	repeatable bool
	needs      []*randomJob
	future     *queue.Future[jobOutcome]
	runs       atomic.Int32
}

// jobTrial is one queue under random load.
type jobTrial struct {
	*rig
	q      *queue.JobQueue
	mix    *kernels.Kernel
	copies *atomic.Int64
	// loseAt is the number of the function call at which the first device is lost, or zero.
	loseAt          int64
	calls, children atomic.Int64
}

func (tr *jobTrial) run(job *randomJob, seed uint64, j *queue.Job) (jobOutcome, error) {
	job.runs.Add(1)
	for _, need := range job.needs {
		assert.NoError(tr, errOf(need.future.Wait(cancelled())), "a job ran before one that it needs had succeeded")
	}
	if job.fate == jobMeetsAFullDevice && onTestDriver() {
		// The next allocation of any job meets it, and the pool may recover. Few blocks of these sizes are cached.
		zetest.Fail("zeMemAllocDevice", 1, zetest.OutOfDeviceMemory)
		if _, err := queue.Scratch[byte](j, 1<<17+int(seed%(4<<20))); err != nil {
			return jobOutcome{}, err
		}
	}
	outcome, err := scriptedJob(tr.mix, tr.copies, seed, seed%4 != 0)(j)
	if tr.calls.Add(1) == tr.loseAt {
		zetest.Lose(0)
	}
	switch job.fate {
	case jobErrs:
		return outcome, errOfAJob
	case jobPanics:
		panic("on purpose")
	case jobExits:
		runtime.Goexit()
	case jobAsksTooMuch:
		return outcome, errOf(queue.Output[byte](j, math.MaxInt/2))
	case jobHasAChild:
		child, e := queue.Submit(j.Context(), tr.q, anyJob, scriptedJob(tr.mix, tr.copies, seed+1, true))
		if e != nil {
			return outcome, e
		}
		tr.children.Add(1)
		more, e := child.Wait(j.Context())
		return jobOutcome{append(outcome.want, more.want...), append(outcome.got, more.got...)}, cmp.Or(err, e)
	}
	return outcome, err
}

// produce submits n jobs, less those that are refused for a good reason.
func (tr *jobTrial) produce(rng *rand.Rand, n int) (jobs []*randomJob, err error) {
	for range n {
		job, seed := &randomJob{fate: jobFate(rng.IntN(jobFates)), repeatable: rng.IntN(2) == 0}, rng.Uint64()
		opts := queue.JobOptions{Priority: queue.Priority(rng.IntN(3) - 1), Repeatable: job.repeatable, Memory: int64(rng.IntN(2)) << 17}
		if devs := tr.eng.Devices(); rng.IntN(5) == 0 {
			opts.Device = devs[rng.IntN(len(devs))]
		}
		for len(jobs) > 0 && rng.IntN(4) == 0 {
			need := jobs[len(jobs)-1-rng.IntN(min(len(jobs), 20))]
			job.needs, opts.After = append(job.needs, need), append(opts.After, need.future)
		}
		ctx, cancel := context.WithCancel(tr.ctx)
		tr.Cleanup(cancel)
		submit := queue.Submit[jobOutcome]
		if rng.IntN(8) == 0 {
			submit = queue.TrySubmit[jobOutcome]
		}
		job.future, err = submit(ctx, tr.q, opts, func(j *queue.Job) (jobOutcome, error) { return tr.run(job, seed, j) })
		switch {
		case errors.Is(err, queue.ErrFull), errors.Is(err, devices.ErrDeviceLost) && tr.loseAt > 0 && opts.Device == tr.dev:
			continue
		case err != nil:
			return jobs, err
		case job.fate == jobIsCancelled:
			go job.future.Cancel()
		case job.fate == jobLosesItsContext:
			go cancel()
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// judge checks that job ended as its fate allows, and reports whether it succeeded.
func (tr *jobTrial) judge(job *randomJob) bool {
	outcome, err := job.future.Wait(cancelled())
	assert.True(tr, isClosed(job.future.Done()))
	runs, stopped := job.runs.Load(), job.fate == jobIsCancelled || job.fate == jobLosesItsContext
	assert.True(tr, runs <= 1 || runs == 2 && job.repeatable && tr.loseAt > 0, "a job ran %d times", runs)
	switch {
	case slices.ContainsFunc(job.needs, func(need *randomJob) bool { return jobError(tr.rig, need.future) != nil }):
		assert.Error(tr, err)
		assert.Zero(tr, runs)
	case err == nil:
		assert.Greater(tr, job.fate, jobAsksTooMuch)
		outcome.check(tr)
	case errors.Is(err, devices.ErrDeviceLost) && tr.loseAt > 0:
	case errors.Is(err, context.Canceled) && stopped:
	case errors.Is(err, errOfAJob) && job.fate == jobErrs:
	case errors.As(err, new(*devices.PanicError)) && (job.fate == jobPanics || job.fate == jobExits):
	case errors.Is(err, devices.ErrOutOfMemory) && (job.fate == jobAsksTooMuch || onTestDriver()):
	default:
		tr.Errorf("a job of fate %d failed: %v", job.fate, err)
	}
	return err == nil
}

// tryRandomJobs returns the number of jobs that were fused.
func (r *rig) tryRandomJobs(mix *kernels.Kernel, opts queue.JobQueueOptions, copies *atomic.Int64, lose bool) (fused int64) {
	const producers = 4
	each := 20 + scaled(130)
	tr := &jobTrial{rig: r, q: must(r.eng.NewJobQueue(opts))(r), mix: mix, copies: copies}
	if lose {
		tr.loseAt = int64(each/2 + r.rng.IntN(each))
	}
	jobs, base := make([][]*randomJob, producers), r.rng.Uint64()
	r.concurrently(producers, func(i int) (err error) {
		jobs[i], err = tr.produce(rand.New(rand.NewPCG(base, uint64(i))), each)
		return err
	})
	s, all, succeeded := r.noJobIsLeft(tr.q), slices.Concat(jobs...), 0
	for _, job := range all {
		if tr.judge(job) {
			succeeded++
		}
	}
	assert.Equal(r, int64(len(all))+tr.children.Load(), s.Submitted)
	assert.InDelta(r, succeeded, s.Succeeded, float64(tr.children.Load()))
	assert.Greater(r, succeeded, len(all)/3)
	assert.Equal(r, !lose, s.Devices[0].Healthy)
	assert.LessOrEqual(r, s.Fused, tr.calls.Load()+tr.children.Load(), "more jobs were fused than ran")
	r.ok(tr.q.Shutdown(r.ctx))
	return s.Fused
}

// HOIST_TEST_SEED picks the jobs. The rig checks for handles and goroutines that are left.
func TestJobsAtRandomEachEndOnceAndLeaveNothing(t *testing.T) {
	if !withTwoDevices(t) {
		return
	}
	selection := target.ID + ",host"
	if onTestDriver() {
		selection = "levelzero:0,levelzero:1"
	}
	r := startWith(t, engine.Options{Devices: selection, Logger: slog.New(&recorder{trace: true})})
	foreign, compiled := r.kernel("mix_in"), r.fusable().mix
	tiny := queue.JobQueueOptions{MaxJobs: 3, Workers: 1, Streams: 1, InFlight: 1, Memory: 1 << 17}
	tight := queue.JobQueueOptions{MaxJobs: 30 + r.rng.IntN(50), Workers: 2, Streams: 2, Memory: 2 << 20}
	roomy, uncounted := queue.JobQueueOptions{Workers: 4}, new(atomic.Int64)
	if onCPU() {
		for _, opts := range []queue.JobQueueOptions{tiny, tight, roomy} {
			assert.Zero(t, r.tryRandomJobs(foreign, opts, uncounted, false)+r.tryRandomJobs(compiled, opts, uncounted, false))
		}
		return
	}
	q := must(r.eng.NewJobQueue(roomy))(t)
	for _, dev := range r.eng.Devices() {
		if dev.Info().Type != devices.CPU {
			r.startMergingJobs(q, dev)
			r.startFusingJobs(q, dev, compiled)
		}
	}

	unfused := r.tryRandomJobs(foreign, tiny, uncounted, false) + r.tryRandomJobs(foreign, tight, uncounted, false)
	r.untilJobsMerge(func(copies *atomic.Int64) { unfused += r.tryRandomJobs(foreign, roomy, copies, false) })
	assert.Zero(t, unfused, "jobs with a foreign kernel were fused")

	assert.Zero(t, r.tryRandomJobs(compiled, tiny, uncounted, false), "jobs were fused that were too few to be merged")
	fused := r.tryRandomJobs(compiled, tight, uncounted, false)
	r.eventually("random jobs are fused", func() bool {
		n := r.tryRandomJobs(compiled, roomy, uncounted, false)
		fused += n
		return n > 0 || r.Failed()
	})
	if onTestDriver() {
		fused += r.tryRandomJobs(compiled, roomy, uncounted, true)
	}
	t.Logf("%d random jobs were fused", fused)
}
