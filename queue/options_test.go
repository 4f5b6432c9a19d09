package queue_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

func TestTheLargestValueOfAnOptionMeansNoLimit(t *testing.T) {
	const most, inputs = math.MaxInt, 50
	for name, opts := range map[string]queue.JobQueueOptions{
		"MaxJobs":  {MaxJobs: most},
		"Memory":   {Memory: math.MaxInt64},
		"Workers":  {Workers: most},
		"Streams":  {Streams: most},
		"InFlight": {InFlight: most},
		"all":      {MaxJobs: most, Memory: math.MaxInt64, Workers: most, Streams: most, InFlight: most},
		// These are the smallest for which four or two times the value overflows.
		"a quarter of the largest Streams": {Streams: most/4 + 1},
		"half of the largest InFlight":     {InFlight: most/2 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			// With two devices, the queue adds up their memory and multiplies the window.
			r := startWith(t, engine.Options{Devices: "cuda,host"})
			q := r.jobQueue(opts)
			declared := queue.JobOptions{Memory: 4 * words}
			withChild := func(j *queue.Job, i int) (int, error) { return i, errOf(runChild(j, q, declared, r.kernelJob)) }
			for _, shape := range []queue.MapOptions[int]{{}, {Window: most}, {Window: most, Unordered: true}} {
				shape.Job = declared
				got := must(collect(queue.Map(r.ctx, q, upTo(inputs), shape, withChild)))(t)
				assert.ElementsMatch(t, slices.Collect(upTo(inputs)), got)
			}
			r.result(must(queue.TrySubmit(r.ctx, q, highJob, r.kernelJob))(t))
			for i, d := range q.Stats().Devices {
				assert.Positive(t, d.MemoryLimit)
				assert.LessOrEqual(t, d.MemoryLimit, r.eng.Devices()[i].Info().Memory)
				assert.Zero(t, d.Reserved)
			}
		})
	}
}

func TestAMapWithNoLimitTakesEveryInputAheadOfItsResults(t *testing.T) {
	const inputs = 500
	for name, c := range map[string]struct {
		queue  queue.JobQueueOptions
		window int
	}{
		"Window":   {window: math.MaxInt},
		"InFlight": {queue: queue.JobQueueOptions{InFlight: math.MaxInt}},
		"Workers":  {queue: queue.JobQueueOptions{Workers: math.MaxInt}},
		"Streams":  {queue: queue.JobQueueOptions{Streams: math.MaxInt}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(c.queue)
			first, release := r.heldJob(q)
			shape := queue.MapOptions[int]{Job: after(first), Window: c.window}
			done := inBackground(func() error { return errOf(collect(queue.Map(r.ctx, q, upTo(inputs), shape, identity))) })
			r.eventually("every input is taken", func() bool { return q.Stats().Waiting == inputs })
			release()
			r.ok(receive(r, done))
		})
	}
}

func TestTheLargestAmountOfMemoryIsRefusedAndCountsForNothing(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Memory: math.MaxInt64})
	for _, shape := range []queue.MapOptions[int]{
		{Job: queue.JobOptions{Memory: math.MaxInt64}},
		{Memory: func(int) int64 { return math.MaxInt64 }},
	} {
		assert.ErrorIs(t, errOf(collect(queue.Map(r.ctx, q, upTo(3), shape, identity))), devices.ErrOutOfMemory)
	}
	r.result(r.submit(q, queue.JobOptions{Memory: 1024}, func(j *queue.Job) (int, error) {
		assert.NoError(t, errOf(queue.Scratch[byte](j, 512)))
		assert.Error(t, errOf(queue.Scratch[byte](j, math.MaxInt)))
		assert.Error(t, errOf(queue.Output[uint64](j, math.MaxInt)))
		assert.Error(t, errOf(queue.Alloc[byte](j.Stream(), math.MaxInt)))
		assert.EqualValues(t, 1024, q.Stats().Memory)
		return 1, errOf(queue.Scratch[byte](j, 512))
	}))
	assert.Zero(t, q.Stats().Memory)
}

func TestThreeThousandWorkersAllRun(t *testing.T) {
	const workers = 3000
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: workers})
	// Quick jobs come first, since they teach the queue to use few workers.
	r.allSucceed(r.submitMany(2000, q, anyJob, emptyJob))
	futures, release := r.allAtOnce(workers, q, anyJob, emptyJob)
	extra := r.submit(q, anyJob, emptyJob)
	stats := q.Stats()
	assert.Equal(t, workers, stats.Running)
	assert.Equal(t, 1, stats.Queued)
	release()
	r.allSucceed(append(futures, extra))
}
