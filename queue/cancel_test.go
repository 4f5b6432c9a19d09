package queue_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAMapEndsWithItsContextThoughItsJobsIgnoreTheirs(t *testing.T) {
	const running = 3
	for name, c := range map[string]struct {
		opts  queue.JobQueueOptions
		shape queue.MapOptions[int]
	}{
		"waiting for the next result":  {shape: queue.MapOptions[int]{Window: running}},
		"waiting for any result":       {shape: queue.MapOptions[int]{Window: running, Unordered: true}},
		"waiting for room":             {opts: queue.JobQueueOptions{MaxJobs: running}},
		"waiting for its last results": {shape: queue.MapOptions[int]{Window: 100}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			c.opts.Workers = running
			q := r.jobQueue(c.opts)
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			released, release := r.latch()
			// The test keeps the outputs, so that the collector closes none.
			outputs := make(chan memory.Buffer[uint32], running)
			stubborn := func(j *queue.Job, _ int) (memory.Buffer[uint32], error) {
				b, err := queue.Output[uint32](j, words)
				outputs <- b
				<-released
				return b, err
			}
			ended := r.untilBlocked(func() error { return errOf(collect(queue.Map(ctx, q, upTo(10), c.shape, stubborn))) })
			r.eventually("the jobs have their outputs", func() bool { return len(outputs) == running })
			cancel()
			assert.ErrorIs(t, receive(r, ended), context.Canceled)
			assert.Positive(t, q.Stats().Devices[0].InUse, "the running jobs still have their outputs")

			release()
			r.ok(q.Drain(r.ctx))
			r.eventually("the outputs are closed", func() bool { return q.Stats().Devices[0].InUse == 0 })
			assert.Len(t, outputs, running, "no other job ran")
		})
	}
}

func TestAMapThatWasLeftWaitsForItsJobsOnlyUntilItsContextEnds(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.gate(r.gpu.Stall())
	launched, interrupted := make(chan struct{}), make(chan struct{})
	job := func(j *queue.Job, i int) (int, error) {
		if i == 0 {
			<-launched
			return 0, nil
		}
		context.AfterFunc(j.Context(), func() { close(interrupted) })
		defer close(launched)
		return r.kernelJob(j)
	}
	ended := inBackground(func() error {
		for _, err := range queue.Map(ctx, q, upTo(2), queue.MapOptions[int]{}, job) {
			return err
		}
		return nil
	})
	receive(r, interrupted)
	assert.Empty(t, ended, "the map waits for the kernel")
	cancel()
	r.ok(receive(r, ended))
	assert.Equal(t, 1, q.Stats().InFlight)
}

func TestAWaitEndsWithItsContextThoughTheDeviceIsStalled(t *testing.T) {
	for name, wait := range map[string]func(ctx context.Context, q *queue.JobQueue, g *queue.Group) error{
		"Submit": func(ctx context.Context, q *queue.JobQueue, _ *queue.Group) error {
			return errOf(queue.Submit(ctx, q, anyJob, emptyJob))
		},
		"Group.Go": func(ctx context.Context, q *queue.JobQueue, _ *queue.Group) error {
			g := queue.NewGroup(ctx, q)
			g.Go(anyJob, emptyTask)
			return g.Wait(context.Background())
		},
		"Group.Wait": func(ctx context.Context, _ *queue.JobQueue, g *queue.Group) error { return g.Wait(ctx) },
		"Drain":      func(ctx context.Context, q *queue.JobQueue, _ *queue.Group) error { return q.Drain(ctx) },
		"Shutdown":   func(ctx context.Context, q *queue.JobQueue, _ *queue.Group) error { return q.Shutdown(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(smallestQueue)
			release := r.gate(r.gpu.Stall())
			g := queue.NewGroup(r.ctx, q)
			g.Go(anyJob, func(j *queue.Job) error { return errOf(r.kernelJob(j)) })
			r.eventually("the kernel is on the device", func() bool { return r.gpu.Calls(fakedriver.Launch) > 0 })

			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			ended := r.untilBlocked(func() error { return wait(ctx, q, g) })
			cancel()
			assert.ErrorIs(t, receive(r, ended), context.Canceled)
			release()
			assert.NoError(t, g.Wait(r.ctx), "the job that was waited for is unharmed")
			assert.EqualValues(t, 1, q.Stats().Submitted)
		})
	}
}

func TestAChildsSubmitEndsWithItsContext(t *testing.T) {
	r := start(t)
	q := r.jobQueue(smallestQueue)
	ctx, cancel := context.WithCancel(r.contextOfRunningJob(q))
	defer cancel()
	started := make(chan struct{})
	released, _ := r.latch()
	must(queue.Submit(ctx, q, anyJob, func(*queue.Job) (int, error) {
		close(started)
		<-released
		return 1, nil
	}))(t)
	ended := r.untilBlocked(func() error { return errOf(queue.Submit(ctx, q, anyJob, emptyJob)) })
	// Until its function starts, cancelling would end the first child, and make a place for the second.
	receive(r, started)
	cancel()
	assert.ErrorIs(t, receive(r, ended), context.Canceled)
	assert.Zero(t, q.Stats().Blocked)
}

func TestACancelledJobStopsWaitingForResidentDataAndOthersStillGetIt(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	table := must(queue.NewResident(q, []uint32{7, 7}))(t)
	release := r.gate(r.gpu.Stall())
	first := r.submit(q, anyJob, func(j *queue.Job) (int, error) { return 1, errOf(table.On(j)) })
	r.eventually("the upload is on the device", func() bool { return r.gpu.Calls(fakedriver.Copy) > 0 })
	second := must(queue.Submit(r.ctx, q, anyJob, table.On))(t)
	first.Cancel()
	assert.ErrorIs(t, r.failure(first), context.Canceled)
	release()
	b := must(second.Wait(r.ctx))(t)
	assert.Equal(t, 1, r.gpu.Calls(fakedriver.Copy))
	r.expect(7, b)
}

func TestAShutdownThatGivesUpFreesAJobThatWaitsForResidentData(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{})
	table := must(queue.NewResident(q, series(0, words)))(t)
	release := r.gate(r.gpu.Stall())
	job := r.submit(q, anyJob, func(j *queue.Job) (int, error) { return 1, errOf(table.On(j)) })
	r.eventually("the upload is on the device", func() bool { return r.gpu.Calls(fakedriver.Copy) > 0 })
	assert.ErrorIs(t, r.returns(func() error { return q.Shutdown(givingUp(r.ctx)) }), context.Canceled)
	assert.ErrorIs(t, r.failure(job), context.Canceled)
	r.ok(r.returns(q.Close))
	assert.ErrorIs(t, errOf(queue.Submit(r.ctx, q, anyJob, emptyJob)), devices.ErrClosed)
	release()
	r.eventually("the upload has freed its buffer", func() bool { return q.Stats().Devices[0].InUse == 0 })
}

func TestSyncEndsWithItsContextWhileAnotherCallerBuildsAProgram(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	r.holdBack(r.s)
	release := r.gate(r.gpu.StallCalls(fakedriver.Build))
	launched := inBackground(func() error { return r.mixInBatch(r.s, b, 1) })
	r.eventually("the build has begun", func() bool { return r.gpu.Calls(fakedriver.Build) > 0 })
	assert.ErrorIs(t, r.returns(func() error { return r.s.Sync(givingUp(r.ctx)) }), context.Canceled)
	release()
	r.ok(receive(r, launched))
}
