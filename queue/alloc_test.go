package queue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// memoryLimit is the Memory of the queues in these tests.
const memoryLimit = 4096

// alloc takes bytes in the order of s, and keeps them from the collector until the test ends.
func (r *rig) alloc(s *queue.Stream, bytes int) memory.Buffer[byte] {
	r.Helper()
	b := must(queue.Alloc[byte](s, bytes))(r)
	r.Cleanup(func() { b.Close() })
	return b
}

func (r *rig) expectCounted(q *queue.JobQueue, bytes int64) {
	r.Helper()
	stats := q.Stats()
	assert.Equal(r, bytes, stats.Memory, "Memory")
	assert.Equal(r, bytes, stats.Devices[0].Reserved, "Reserved")
}

func TestAllocCountsUntilItsJobEnds(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
	j, end := r.runningJob(q, anyJob)
	r.alloc(r.s, 100)
	r.expectCounted(q, 0)
	kept := r.alloc(j.Stream(), 1000)
	r.expectCounted(q, 1000)
	r.alloc(j.Stream(), 500)
	r.expectCounted(q, 1500)
	end()
	r.expectCounted(q, 0)
	assert.NoError(t, queue.Fill(r.s, kept, 1), "the buffer outlives the job")
}

func TestAllocCountsUntilTheCommandsOfAFailedJobHaveFinished(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
	release := r.gate(r.gpu.Stall())
	f := r.submit(q, anyJob, func(j *queue.Job) (int, error) {
		b, err := queue.Alloc[byte](j.Stream(), 1000)
		assert.NoError(t, err)
		defer b.Close()
		assert.NoError(t, queue.Fill(j.Stream(), b, 1))
		return 0, assert.AnError
	})
	r.functionsReturn(q)
	r.expectCounted(q, 1000)
	release()
	assert.ErrorIs(t, r.failure(f), assert.AnError)
	r.expectCounted(q, 0)
}

func TestAllocAndScratchCountTogetherOnceTheyExceedWhatWasDeclared(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
	j, end := r.runningJob(q, queue.JobOptions{Memory: 1000})
	r.alloc(j.Stream(), 600)
	r.expectCounted(q, 1000)
	must(queue.Scratch[byte](j, 1000))(t)
	r.expectCounted(q, 1600)
	r.alloc(j.Stream(), 100)
	r.expectCounted(q, 1700)
	end()
	r.expectCounted(q, 0)
}

func TestAllocOverTheLimitIsNotRefusedAndHoldsOtherJobsBack(t *testing.T) {
	for name, opts := range map[string]queue.JobOptions{"that declare memory": {Memory: 1}, "that declare none": anyJob} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit, Workers: 2})
			j, end := r.runningJob(q, anyJob)
			r.alloc(j.Stream(), memoryLimit/2)
			r.result(r.submit(q, opts, emptyJob))

			r.alloc(j.Stream(), memoryLimit)
			r.expectCounted(q, memoryLimit/2+memoryLimit)
			other := r.submit(q, opts, emptyJob)
			assert.Equal(t, 1, q.Stats().Queued)
			r.alloc(j.Stream(), 10*memoryLimit)
			end()
			r.result(other)
			r.expectCounted(q, 0)
		})
	}
}

func TestAJobThatIsOverTheLimitStillGetsItsChildren(t *testing.T) {
	for name, split := range splits {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
			j, end := r.runningJob(q, anyJob)
			r.alloc(j.Stream(), 10*memoryLimit)
			for _, opts := range []queue.JobOptions{anyJob, {Memory: memoryLimit}} {
				r.ok(r.returns(func() error { return split(j, q, opts, r.kernelJob) }))
			}
			end()
			r.expectCounted(q, 0)
		})
	}
}

// allocAndCloseBeside checks what a job is charged for a loop that holds one buffer at a time, beside some of one byte.
func (r *rig) allocAndCloseBeside(open int) {
	r.Helper()
	q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
	j, end := r.runningJob(q, anyJob)
	for range open {
		r.alloc(j.Stream(), 1)
	}
	for range 200 {
		b := r.alloc(j.Stream(), 1000)
		r.ok(queue.Fill(j.Stream(), b, 1))
		r.ok(b.Close())
	}
	r.expectCounted(q, int64(1000+open))
	end()
}

func TestALoopOfAllocAndCloseDoesNotAddUp(t *testing.T) {
	for _, open := range []int{0, 10} {
		start(t).allocAndCloseBeside(open)
	}
}

func TestALoopOfAllocAndCloseDoesNotAddUpBesideManyOpenBuffers(t *testing.T) {
	start(t).allocAndCloseBeside(40)
}

func TestAllocIsCountedAtItsPeakWhenTheOldestBufferIsClosedFirst(t *testing.T) {
	const open, each = 40, 10
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: memoryLimit})
	j, end := r.runningJob(q, anyJob)
	var ring [open]memory.Buffer[byte]
	for i := range 10 * open {
		r.ok(ring[i%open].Close())
		ring[i%open] = r.alloc(j.Stream(), each)
	}
	r.expectCounted(q, open*each)
	end()
}
