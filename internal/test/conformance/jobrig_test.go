package conformance_test

import (
	"cmp"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

var (
	anyJob    queue.JobOptions
	oneWorker = queue.JobQueueOptions{Workers: 1}
	errOfAJob = errors.New("the job gave up")
)

// jobQueue returns a queue over r's device alone. The engine closes it.
func (r *rig) jobQueue(opts queue.JobQueueOptions) *queue.JobQueue {
	r.Helper()
	return must(queue.NewJobQueue([]devices.Device{r.dev}, opts))(r)
}

// startJobsOnTwo returns a rig and a queue with the device under test, and then the CPU.
func startJobsOnTwo(t *testing.T, opts queue.JobQueueOptions) (r *rig, q *queue.JobQueue, cpu devices.Device) {
	t.Helper()
	needGPU(t)
	r = startWith(t, engine.Options{Devices: target.ID + ",host"})
	return r, must(r.eng.NewJobQueue(opts))(t), r.eng.Devices()[1]
}

func submitJob[T any](r *rig, q *queue.JobQueue, opts queue.JobOptions, f func(*queue.Job) (T, error)) *queue.Future[T] {
	r.Helper()
	return must(queue.Submit(r.ctx, q, opts, f))(r)
}

func jobResult[T any](r *rig, f *queue.Future[T]) T { r.Helper(); return must(f.Wait(r.ctx))(r) }

func jobError[T any](r *rig, f *queue.Future[T]) error { return errOf(f.Wait(r.ctx)) }

func afterJobs(needs ...queue.Dependency) queue.JobOptions { return queue.JobOptions{After: needs} }

func emptyJob(*queue.Job) (int, error) { return 1, nil }

// forbiddenJob fails the test if it runs.
func (r *rig) forbiddenJob(*queue.Job) (int, error) {
	r.Error("a job ran that must not")
	return 0, nil
}

// blockingJob returns a job whose function has begun, and returns at release.
func (r *rig) blockingJob(q *queue.JobQueue, opts queue.JobOptions) (f *queue.Future[int], release func()) {
	r.Helper()
	begun, open := make(chan struct{}), make(chan struct{})
	release = r.gate(func() { close(open) })
	f = submitJob(r, q, opts, func(*queue.Job) (int, error) { close(begun); <-open; return 1, nil })
	r.receive(begun)
	return f, release
}

// heldJob returns a job whose function has returned, and whose stream is held up until release.
func (r *rig) heldJob(q *queue.JobQueue, opts queue.JobOptions) (f *queue.Future[int], release func()) {
	r.Helper()
	begun, open := make(chan struct{}), make(chan struct{})
	release = r.gate(func() { close(open) })
	running := q.Stats().Running
	f = submitJob(r, q, opts, func(j *queue.Job) (int, error) {
		return 1, j.Stream().Call(func(error) error { close(begun); <-open; return nil })
	})
	r.receive(begun)
	r.eventually("the job's function has returned", func() bool { return q.Stats().Running == running })
	return f, release
}

// jobResultAtReturn runs f as a job, and returns its result without waiting for its commands.
func jobResultAtReturn[T any](r *rig, q *queue.JobQueue, f func(*queue.Job) T) (result T) {
	r.Helper()
	returned := make(chan struct{})
	submitJob(r, q, anyJob, func(j *queue.Job) (int, error) {
		defer close(returned)
		result = f(j)
		return 1, nil
	})
	r.receive(returned)
	return result
}

// patientJob returns a job whose function has begun, and fails when its context ends.
func patientJob(r *rig, submit func(func(*queue.Job) (int, error)) (*queue.Future[int], error)) *queue.Future[int] {
	r.Helper()
	begun := make(chan struct{})
	f := must(submit(func(j *queue.Job) (int, error) { close(begun); return 0, r.untilJobCancelled(j) }))(r)
	r.receive(begun)
	return f
}

func (r *rig) untilJobCancelled(j *queue.Job) error {
	select {
	case <-j.Context().Done():
		return j.Context().Err()
	case <-r.ctx.Done():
		return errors.New("the job was never cancelled")
	}
}

// echoJob sends data to the device and back. It builds no kernel.
func echoJob(data []uint32) func(*queue.Job) ([]uint32, error) {
	return func(j *queue.Job) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, len(data))
		got := make([]uint32, len(data))
		return got, cmp.Or(err, queue.Upload(j.Stream(), b, data), queue.Download(j.Stream(), got, b))
	}
}

// mixJob is echoJob with a launch of mix_in.
func mixJob(mix *kernels.Kernel, data []uint32, value uint32) func(*queue.Job) ([]uint32, error) {
	return func(j *queue.Job) ([]uint32, error) {
		b, err := queue.Scratch[uint32](j, len(data))
		s, got := j.Stream(), make([]uint32, len(data))
		return got, cmp.Or(err, queue.Upload(s, b, data),
			s.Launch(mix, kernels.Over(len(data)), b, value, int32(len(data))), queue.Download(s, got, b))
	}
}

// jobsStillWork checks that q takes another job, and is then left with nothing.
func (r *rig) jobsStillWork(q *queue.JobQueue) {
	r.Helper()
	data := random[uint32](r, 100)
	same(r, data, jobResult(r, submitJob(r, q, anyJob, echoJob(data))))
	r.noJobIsLeft(q)
}

// noJobIsLeft drains q, and checks that each job ended once and holds nothing.
func (r *rig) noJobIsLeft(q *queue.JobQueue) queue.Stats {
	r.Helper()
	r.ok(q.Drain(r.ctx))
	s := q.Stats()
	assert.Equal(r, [5]int{}, [5]int{s.Blocked, s.Waiting, s.Queued, s.InFlight, s.Running})
	assert.Equal(r, s.Submitted, s.Succeeded+s.Failed+s.Cancelled)
	assert.Zero(r, s.Memory)
	for _, d := range s.Devices {
		assert.Zero(r, d.Reserved, "reserved on %s", d.ID)
		assert.Zero(r, d.InUse, "in use on %s", d.ID)
	}
	return s
}

// jobLog records the order in which jobs run.
type jobLog struct {
	mu    sync.Mutex
	order []int
}

func (l *jobLog) job(id int) func(*queue.Job) (int, error) {
	return func(*queue.Job) (int, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.order = append(l.order, id)
		return id, nil
	}
}

// jobCopies counts the copies that a traced engine has asked its driver for.
func (r *rig) jobCopies() int { return r.log.count("zeCommandListAppendMemoryCopy", "cuMemcpy") }
