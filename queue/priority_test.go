package queue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

// stallRegularKernels holds up every kernel that is not on a stream of high priority.
func (r *rig) stallRegularKernels() (release func()) {
	released, release := r.latch()
	r.gpu.OnLaunch(func(run fakedriver.KernelRun) {
		if !run.Stream.HighPriority() {
			<-released
		}
	})
	return release
}

// floodWithLowJobs submits more jobs than the GPU has room for, and returns once it is full.
func (r *rig) floodWithLowJobs(q *queue.JobQueue, jobs int) []*queue.Future[int] {
	futures := r.submitMany(jobs, q, lowJob, r.kernelJob)
	r.eventually("the GPU is full", func() bool {
		stats := q.Stats()
		return stats.Running == 0 && stats.Queued > 0
	})
	return futures
}

func TestAHighJobFinishesWhileTheGPUIsFullOfStalledLowJobs(t *testing.T) {
	for name, c := range map[string]struct {
		opts  queue.JobQueueOptions
		flood int
	}{
		"one job in flight": {queue.JobQueueOptions{InFlight: 1, Workers: 1, Streams: 1}, 10},
		"default options":   {queue.JobQueueOptions{}, 1500},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(c.opts)
			release := r.stallRegularKernels()
			low := r.floodWithLowJobs(q, c.flood)
			r.allSucceed(r.submitMany(5, q, highJob, r.kernelJob))
			for _, split := range splits {
				r.result(r.submit(q, highJob, func(j *queue.Job) (int, error) { return 1, split(j, q, lowJob, r.kernelJob) }))
			}
			assert.EqualValues(t, 5+3*len(splits), q.Stats().Succeeded, "no Low job of the flood has finished")
			release()
			r.allSucceed(low)
		})
	}
}

// ranAtHighPriority returns, for each kernel that runs until f returns, whether its stream has high priority.
func (r *rig) ranAtHighPriority(f func()) (high []bool) {
	runs := r.gpu.LogLaunches()
	f()
	for _, run := range runs() {
		high = append(high, run.Stream.HighPriority())
	}
	return high
}

func TestOnlyAHighJobRunsOnAStreamOfHighPriority(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	assert.Equal(t, []bool{true, false, false, true}, r.ranAtHighPriority(func() {
		for _, opts := range []queue.JobOptions{highJob, anyJob, lowJob, highJob} {
			r.result(r.submit(q, opts, r.kernelJob))
		}
	}))
}

func TestTheJobsThatAHighJobWaitsForRunOnStreamsOfHighPriority(t *testing.T) {
	r := start(t)
	// With one worker, no child starts before its parent waits.
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	child := func(j *queue.Job) (int, error) { return runChild(j, q, lowJob, r.kernelJob) }
	for name, parent := range map[string]jobFunc{
		"a child":      child,
		"a grandchild": func(j *queue.Job) (int, error) { return runChild(j, q, lowJob, child) },
		"a child's dependency": func(j *queue.Job) (int, error) {
			dependency, err := queue.Submit(r.ctx, q, lowJob, r.kernelJob)
			if err != nil {
				return 0, err
			}
			return runChild(j, q, after(dependency), emptyJob)
		},
	} {
		assert.Equal(t, []bool{true}, r.ranAtHighPriority(func() { r.result(r.submit(q, highJob, parent)) }), name)
		assert.Equal(t, []bool{false}, r.ranAtHighPriority(func() { r.result(r.submit(q, anyJob, parent)) }), name)
	}
}

func TestAChildThatAHighJobLeavesBehindRunsOnARegularStream(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 1})
	assert.Equal(t, []bool{false}, r.ranAtHighPriority(func() {
		r.submit(q, highJob, func(j *queue.Job) (int, error) { return 1, errOf(queue.Submit(j.Context(), q, anyJob, r.kernelJob)) })
		r.ok(q.Drain(r.ctx))
	}))
}

func TestManyWorkersWantNoMoreHardwareQueuesThanThereAre(t *testing.T) {
	const each = 20
	r := start(t)
	r.ok(r.s.Close())
	r.eventually("the rig's stream is closed", func() bool { return len(r.gpu.Streams()) == 0 })
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2 * each})
	resume := r.gate(r.gpu.Stall())
	regular, releaseRegular := r.allAtOnce(each, q, anyJob, r.kernelJob)
	high, releaseHigh := r.allAtOnce(each, q, highJob, r.kernelJob)
	require.Len(t, r.gpu.Streams(), 2*each, "each function has a stream to itself")
	assert.Equal(t, fakedriver.Queues, r.gpu.QueueUsage().Wanted)
	releaseRegular()
	releaseHigh()
	resume()
	r.allSucceed(append(regular, high...))

	r.allSucceed(append(r.submitMany(300, q, anyJob, r.kernelJob), r.submitMany(100, q, highJob, r.kernelJob)...))
	usage := r.gpu.QueueUsage()
	assert.Equal(t, fakedriver.Queues, usage.Wanted)
	assert.Zero(t, usage.Overflows)
}

func TestAStreamHasHighPriorityOnlyIfItAsksForThat(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	assert.Equal(t, []bool{false, false, true}, r.ranAtHighPriority(func() {
		for _, priority := range []queue.Priority{queue.Low, queue.Normal, queue.High} {
			s := must(queue.NewStreamWith(r.dev, queue.StreamOptions{Priority: priority}))(t)
			r.ok(r.mix(s, b, 1))
			r.ok(s.Sync(r.ctx))
		}
	}))
	assert.NoError(t, errOf(queue.NewStreamWith(r.cpu(), queue.StreamOptions{Priority: queue.High})), "the CPU ignores it")
}

func TestAStreamWithABadPriorityIsRefusedBeforeTheDriverIsCalled(t *testing.T) {
	r := start(t)
	for _, priority := range []queue.Priority{queue.Low - 1, queue.High + 1} {
		assert.Zero(t, r.callsDuring(fakedriver.NewStream, func() {
			s, err := queue.NewStreamWith(r.dev, queue.StreamOptions{Priority: priority})
			assert.ErrorIs(t, err, devices.ErrBadArgument)
			assert.Nil(t, s)
		}))
	}
}

func TestHighJobsThatDeclareNoMemoryPassALowSubmitThatWaitsForMemory(t *testing.T) {
	r := start(t)
	q := must(queue.NewJobQueue([]devices.Device{r.dev}, queue.JobQueueOptions{Workers: 4, Memory: 1000}))(t)
	large := queue.JobOptions{Priority: queue.Low, Memory: 600}
	_, release := r.blockingJob(q, large)
	blocked := inBackground(func() error { return errOf(queue.Submit(r.ctx, q, large, emptyJob)) })
	r.eventually("the second Low job is blocked", func() bool { return q.Stats().Blocked == 1 })

	// They take nothing that the blocked job lacks.
	for i := range 100 {
		submitted := inBackground(func() error { return errOf(queue.Submit(r.ctx, q, highJob, emptyJob)) })
		r.eventually("Submit returns or is blocked", func() bool { return len(submitted) > 0 || q.Stats().Blocked > 1 })
		require.Equal(t, 1, q.Stats().Blocked, "High job %d waits for a Low job to end", i)
		r.ok(receive(r, submitted))
	}
	release()
	r.ok(receive(r, blocked))
}
