package queue_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	// longBacklog is enough jobs for a CPU that shares the work to be given some at once.
	longBacklog = 200
	// gpuMemory is the size of a GPU that has far less memory than the CPU.
	gpuMemory = 1 << 20
)

func (r *rig) allRanOn(want devices.Device, futures ...*queue.Future[int]) {
	r.Helper()
	r.allSucceed(futures)
	for _, f := range futures {
		require.Equal(r, want.Info().ID, f.Device().Info().ID)
	}
}

func TestACPUThatNobodyNamedTakesNoJobThatAHealthyGPUCanRun(t *testing.T) {
	for name, opts := range map[string]queue.JobOptions{
		"the GPU has no room":   anyJob,
		"the GPU has no memory": {Memory: gpuMemory / 2},
		"the jobs are High":     highJob,
	} {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, engine.Options{}, fakedriver.Options{Memory: gpuMemory})
			q := r.jobQueue(queue.JobQueueOptions{InFlight: 2})
			release := r.gate(r.gpu.Stall())
			futures := r.submitMany(longBacklog, q, opts, r.kernelJob)
			// These show the queue that the CPU is quick, and that the GPU is not.
			r.allRanOn(r.cpu(), r.submitMany(20, q, queue.JobOptions{Device: r.cpu()}, emptyJob)...)
			assert.EqualValues(t, 20, q.Stats().Devices[1].Finished)
			release()
			r.allRanOn(r.dev, futures...)
		})
	}
}

func TestACPUThatNobodyNamedTakesTheJobsThatTheGPUCannotRun(t *testing.T) {
	r := startWith(t, engine.Options{}, fakedriver.Options{Memory: gpuMemory})
	q := r.jobQueue(queue.JobQueueOptions{})
	r.allRanOn(r.cpu(), r.submit(q, queue.JobOptions{Memory: gpuMemory}, r.kernelJob))

	onlyGo := must(r.eng.LoadSource(kernels.Source{Funcs: testkernels.Source().Funcs}))(t)
	r.allRanOn(r.cpu(), r.submit(q, queue.JobOptions{Programs: []*kernels.Program{onlyGo}}, emptyJob))
	r.allRanOn(r.dev, r.submit(q, queue.JobOptions{Programs: []*kernels.Program{r.prog}}, r.kernelJob))
	r.ok(onlyGo.Close())
	r.allRanOn(r.dev, r.submit(q, anyJob, r.kernelJob))
}

func TestACPUThatNobodyNamedTakesAJobWhoseInputIsThere(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	made := must(queue.Submit(r.ctx, q, queue.JobOptions{Device: r.cpu()}, func(j *queue.Job) (memory.Buffer[byte], error) {
		return queue.Output[byte](j, 1)
	}))(t)
	r.allRanOn(r.cpu(), r.submit(q, after(made), emptyJob))
	r.ok(must(made.Wait(r.ctx))(t).Close())
}

func TestACPUThatNobodyNamedTakesEveryJobOnceTheLastGPUIsLost(t *testing.T) {
	r := startOnTwoGPUs(t)
	q := r.jobQueue(queue.JobQueueOptions{InFlight: 2})
	repeatable := queue.JobOptions{Repeatable: true}
	second := r.eng.Devices()[1]
	r.gpu.Lose()
	assert.ErrorIs(t, errOf(queue.NewStream(r.dev)), devices.ErrDeviceLost)
	r.allRanOn(second, r.submitMany(longBacklog, q, repeatable, r.kernelJob)...)

	r.gate(r.fake.GPU(1).Stall())
	stranded := r.submitMany(20, q, repeatable, r.kernelJob)
	r.fake.GPU(1).Lose()
	r.allRanOn(r.cpu(), stranded...)
	r.allRanOn(r.cpu(), r.submitMany(20, q, anyJob, r.kernelJob)...)
}

func TestACPUThatWasNamedSharesTheWork(t *testing.T) {
	opts := queue.JobQueueOptions{InFlight: 2}
	for name, open := range map[string]func(t *testing.T) (*rig, *queue.JobQueue){
		"in the selection": func(t *testing.T) (*rig, *queue.JobQueue) {
			r := startWith(t, engine.Options{Devices: "cuda,host"})
			return r, r.jobQueue(opts)
		},
		"in the queue's list": func(t *testing.T) (*rig, *queue.JobQueue) {
			r := start(t)
			return r, must(queue.NewJobQueue(r.eng.Devices(), opts))(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, q := open(t)
			release := r.gate(r.gpu.Stall())
			futures := r.submitMany(longBacklog, q, anyJob, r.kernelJob)
			r.eventually("the CPU has run all but the GPU's one job", func() bool { return q.Stats().Devices[1].Finished == longBacklog-1 })
			release()
			r.allSucceed(futures)
			assert.EqualValues(t, 1, q.Stats().Devices[0].Finished)
		})
	}
}

func startOnTwoGPUs(t *testing.T) *rig {
	return startWith(t, engine.Options{}, fakedriver.Options{}, fakedriver.Options{})
}

func inFlightByDevice(q *queue.JobQueue) (counts []int) {
	for _, d := range q.Stats().Devices {
		counts = append(counts, d.InFlight)
	}
	return counts
}

func TestADeviceOfUnknownPaceGetsOneJobAtATime(t *testing.T) {
	const jobs = 10
	r := startOnTwoGPUs(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: jobs})
	releaseFirst := r.gate(r.gpu.Stall())
	releaseSecond := r.gate(r.fake.GPU(1).Stall())
	futures := r.submitMany(jobs, q, anyJob, r.kernelJob)
	r.eventually("each GPU has a job", func() bool { return q.Stats().InFlight >= 2 })
	assert.Equal(t, []int{1, 1, 0}, inFlightByDevice(q))

	releaseFirst()
	r.eventually("the first GPU has run the rest", func() bool { return q.Stats().Devices[0].Finished == jobs-1 })
	assert.Equal(t, []int{0, 1, 0}, inFlightByDevice(q))
	releaseSecond()
	r.allSucceed(futures)
}

func TestAJobWaitsForAFastGPUThoughASlowOneHasRoom(t *testing.T) {
	const room = 2
	for slow := range 2 {
		t.Run(fmt.Sprintf("GPU %d is slow", slow), func(t *testing.T) {
			r := startOnTwoGPUs(t)
			q := r.jobQueue(queue.JobQueueOptions{InFlight: room, Workers: 4})
			fast := 1 - slow
			onSlow := queue.JobOptions{Device: r.eng.Devices()[slow]}
			onFast := queue.JobOptions{Device: r.eng.Devices()[fast]}
			// The slow GPU's pace is known, so that it may have more than one job.
			r.allSucceed(r.submitMany(2, q, onSlow, r.kernelJob))
			// It then spends longer on one job than the fast one does on all of
			// its own. However long those take, the fast one is the sooner.
			r.gate(r.fake.GPU(slow).Stall())
			r.submit(q, onSlow, r.kernelJob)
			// A job that is late on the host does not count against its device.
			r.functionsReturn(q)
			for range 20 {
				r.result(r.submit(q, onFast, r.kernelJob))
			}
			release := r.gate(r.fake.GPU(fast).Stall())
			r.submitMany(room, q, onFast, r.kernelJob)
			r.eventually("the fast GPU is full", func() bool { return inFlightByDevice(q)[fast] == room })

			free := r.submit(q, anyJob, r.kernelJob)
			require.Equal(t, 1, inFlightByDevice(q)[slow], "the slow GPU's jobs")
			release()
			r.allRanOn(onFast.Device, free)
		})
	}
}
