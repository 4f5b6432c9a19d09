package queue_test

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

var (
	anyJob  = queue.JobOptions{}
	lowJob  = queue.JobOptions{Priority: queue.Low}
	highJob = queue.JobOptions{Priority: queue.High}
	// smallestQueue has room for one job that declares all of its memory.
	smallestQueue = queue.JobQueueOptions{MaxJobs: 1, Workers: 1, Streams: 1, InFlight: 1, Memory: 1024}
)

type jobFunc = func(*queue.Job) (int, error)

// startOnCPU returns a rig whose only device is the CPU.
func startOnCPU(t *testing.T) *rig { return startWith(t, engine.Options{Devices: "host"}) }

func (r *rig) cpu() devices.Device {
	all := r.eng.Devices()
	return all[len(all)-1]
}

func (r *rig) jobQueue(opts queue.JobQueueOptions) *queue.JobQueue {
	r.Helper()
	return must(r.eng.NewJobQueue(opts))(r)
}

func (r *rig) submit(q *queue.JobQueue, opts queue.JobOptions, f jobFunc) *queue.Future[int] {
	r.Helper()
	return must(queue.Submit(r.ctx, q, opts, f))(r)
}

func (r *rig) submitMany(n int, q *queue.JobQueue, opts queue.JobOptions, f jobFunc) []*queue.Future[int] {
	r.Helper()
	futures := make([]*queue.Future[int], n)
	for i := range futures {
		futures[i] = r.submit(q, opts, f)
	}
	return futures
}

func (r *rig) result(f *queue.Future[int]) int {
	r.Helper()
	return must(f.Wait(r.ctx))(r)
}

func (r *rig) allSucceed(futures []*queue.Future[int]) {
	r.Helper()
	for _, f := range futures {
		r.result(f)
	}
}

// failure returns the error of a job, and calls none of that error's methods.
func (r *rig) failure(f *queue.Future[int]) error {
	r.Helper()
	receive(r, f.Done())
	_, err := f.Wait(r.ctx)
	require.True(r, err != nil, "the job failed")
	return err
}

func after(needs ...queue.Dependency) queue.JobOptions { return queue.JobOptions{After: needs} }

func emptyJob(*queue.Job) (int, error) { return 1, nil }

func emptyTask(*queue.Job) error { return nil }

// kernelJob launches one kernel, and does not wait for it.
func (r *rig) kernelJob(j *queue.Job) (int, error) {
	b, err := queue.Scratch[uint32](j, words)
	if err != nil {
		return 0, err
	}
	return 1, r.mix(j.Stream(), b, 1)
}

// runChild submits f as a child of j, and waits for it.
func runChild(j *queue.Job, q *queue.JobQueue, opts queue.JobOptions, f jobFunc) (int, error) {
	child, err := queue.Submit(j.Context(), q, opts, f)
	if err != nil {
		return 0, err
	}
	return child.Wait(j.Context())
}

// latch returns a channel that is closed by open, or when the test ends or hangs.
func (r *rig) latch() (opened <-chan struct{}, open func()) {
	c := make(chan struct{})
	return c, r.gate(sync.OnceFunc(func() { close(c) }))
}

// blockingJob returns a job that has started, and that keeps its worker until release whatever its context does.
func (r *rig) blockingJob(q *queue.JobQueue, opts queue.JobOptions) (f *queue.Future[int], release func()) {
	r.Helper()
	started := make(chan struct{})
	released, release := r.latch()
	f = r.submit(q, opts, func(*queue.Job) (int, error) {
		close(started)
		<-released
		return 1, nil
	})
	receive(r, started)
	return f, release
}

// runningJob lets the test act as a job. The job runs until end, which waits for it.
func (r *rig) runningJob(q *queue.JobQueue, opts queue.JobOptions) (j *queue.Job, end func()) {
	r.Helper()
	jobs := make(chan *queue.Job, 1)
	released, release := r.latch()
	f := r.submit(q, opts, func(j *queue.Job) (int, error) {
		jobs <- j
		<-released
		return 1, nil
	})
	return receive(r, jobs), func() {
		release()
		r.result(f)
	}
}

// contextOfRunningJob returns the context of a job that runs until the test ends.
func (r *rig) contextOfRunningJob(q *queue.JobQueue) context.Context {
	r.Helper()
	j, _ := r.runningJob(q, anyJob)
	return j.Context()
}

// allAtOnce returns n jobs that have each called first, and keep their workers until release.
func (r *rig) allAtOnce(n int, q *queue.JobQueue, opts queue.JobOptions, first jobFunc) (futures []*queue.Future[int], release func()) {
	var arrived atomic.Int64
	released, release := r.latch()
	for range n {
		futures = append(futures, r.submit(q, opts, func(j *queue.Job) (int, error) {
			v, err := first(j)
			arrived.Add(1)
			<-released
			return v, err
		}))
	}
	r.eventually("all the jobs run", func() bool { return arrived.Load() == int64(n) })
	return futures, release
}

// functionsReturn waits until no job's function is running. Their commands may still be on the device.
func (r *rig) functionsReturn(q *queue.JobQueue) {
	r.Helper()
	r.eventually("the jobs' functions have returned", func() bool { return q.Stats().Running == 0 })
}

// heldJob returns a job that has given up its worker, and that stays in flight until release.
func (r *rig) heldJob(q *queue.JobQueue) (f *queue.Future[int], release func()) {
	r.Helper()
	running := q.Stats().Running
	enqueued := make(chan struct{})
	released, release := r.latch()
	f = r.submit(q, anyJob, func(j *queue.Job) (int, error) {
		defer close(enqueued)
		return 1, j.Stream().Call(func(error) error {
			<-released
			return nil
		})
	})
	receive(r, enqueued)
	r.eventually("the job's function has returned", func() bool { return q.Stats().Running == running })
	return f, release
}

// holdBack enqueues a host function that keeps the later commands of s on the host until release.
func (r *rig) holdBack(s *queue.Stream) (release func()) {
	r.Helper()
	released, release := r.latch()
	r.ok(s.Call(func(error) error {
		<-released
		return nil
	}))
	return release
}

// receive fails the test if nothing arrives before its patience ends.
func receive[T any](r *rig, c <-chan T) (v T) {
	r.Helper()
	select {
	case v = <-c:
	case <-r.ctx.Done():
	}
	// The end of patience opens every gate, so what arrives after it proves nothing.
	require.NoError(r, r.ctx.Err(), "waiting on a channel")
	return v
}

// inBackground runs f on a goroutine of its own.
func inBackground(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	return result
}

// returns runs f, and fails the test if f hangs.
func (r *rig) returns(f func() error) error {
	r.Helper()
	return receive(r, inBackground(f))
}

// noticingContext calls notice when somebody asks for its channel, as a call does just before it waits.
type noticingContext struct {
	context.Context
	notice func()
}

func (c noticingContext) Done() <-chan struct{} {
	c.notice()
	return c.Context.Done()
}

// givingUp returns a context that is cancelled only once a call has begun to wait on it.
func givingUp(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	return noticingContext{ctx, cancel}
}

// endlessContext looks as if it could be cancelled.
type endlessContext struct {
	context.Context
	done chan struct{}
}

func (c endlessContext) Done() <-chan struct{} { return c.done }

// upTo yields the numbers from 0 to n-1.
func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

// collect returns a Map's results up to its error.
func collect[T any](results iter.Seq2[T, error]) (values []T, err error) {
	for v, err := range results {
		if err != nil {
			return values, err
		}
		values = append(values, v)
	}
	return values, nil
}

func identity(_ *queue.Job, i int) (int, error) { return i, nil }

func untilCancelled(j *queue.Job) (int, error) {
	ctx := j.Context()
	<-ctx.Done()
	return 0, ctx.Err()
}
