package queue_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// backlog is the number of commands that a stream holds behind a host function.
const backlog = 1 << 15

// replayBehind enqueues f on r.s, and then more replays of g than there is room for. f runs once
// Replay is waiting. The results are the number of replays before that wait, and how the rest end.
func (r *rig) replayBehind(f func() error, g *queue.Graph) (before int, rest <-chan error) {
	full, release := r.latch()
	defer release()
	r.ok(r.s.Call(func(error) error {
		<-full
		return f()
	}))
	var replays atomic.Int64
	rest = r.untilBlocked(func() error {
		for range backlog + 1 {
			if err := r.s.Replay(g); err != nil {
				return err
			}
			replays.Add(1)
		}
		return nil
	})
	return int(replays.Load()), rest
}

func mixedRepeatedly(word, value uint32, times int) uint32 {
	for range times {
		word = mixed(word, value)
	}
	return word
}

func TestAHostFunctionUpdatesAGraphWhileReplayWaitsForRoom(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	g := r.mixGraph(b, 1)
	update := func() error { return g.Update(0, kernels.Over(words).Group(words), b, uint32(2), int32(words)) }
	before, rest := r.replayBehind(update, g)
	r.ok(receive(r, rest))
	r.expect(mixedRepeatedly(mixedRepeatedly(0, 1, before), 2, backlog+1-before), b)
}

func TestAHostFunctionClosesAGraphWhileReplayWaitsForRoom(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	g := r.mixGraph(b, 1)
	before, rest := r.replayBehind(g.Close, g)
	assert.ErrorIs(t, receive(r, rest), devices.ErrClosed)
	r.expect(mixedRepeatedly(0, 1, before), b)
}

func TestACallThatWaitsForTheDeviceHoldsUpNoOtherCall(t *testing.T) {
	type buffer = memory.Buffer[uint32]
	for name, enqueue := range map[string]func(r *rig, b buffer, g *queue.Graph) error{
		"a launch":  func(r *rig, b buffer, _ *queue.Graph) error { return r.mix(r.s, b, 1) },
		"a batch":   func(r *rig, b buffer, _ *queue.Graph) error { return r.mixInBatch(r.s, b, 1, 2, 3) },
		"a replay":  func(r *rig, _ buffer, g *queue.Graph) error { return r.s.Replay(g) },
		"an upload": func(r *rig, b buffer, _ *queue.Graph) error { return queue.Upload(r.s, b, series(0, words)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, smallStaging)
			b, other := r.buffer(0), r.stream()
			g := r.mixGraph(b, 1)
			release := r.stall(r.s)
			blocked := r.untilBlocked(func() error {
				for {
					if err := enqueue(r, b, g); err != nil {
						return err
					}
				}
			})
			spare := must(memory.Alloc[uint32](r.dev, words))(r)
			r.ok(r.returns(func() error { return errOf(r.s.Query()) }))
			assert.ErrorIs(t, r.returns(func() error { return r.s.Sync(givingUp(r.ctx)) }), context.Canceled)
			r.ok(r.returns(func() error { return g.Update(0, kernels.Over(words), spare, uint32(1), int32(words)) }))
			r.ok(r.returns(func() error { return other.Replay(g) }))
			r.ok(other.Sync(r.ctx))
			r.ok(r.returns(g.Close))
			r.ok(r.returns(b.Close))
			r.ok(r.returns(r.s.Close))
			release()
			assert.ErrorIs(t, receive(r, blocked), devices.ErrClosed)
		})
	}
}

func TestAQueueGoesOnWhileAJobIsStuckInTheDriver(t *testing.T) {
	for _, call := range []fakedriver.Call{fakedriver.Alloc, fakedriver.NewStream, fakedriver.Build, fakedriver.Launch} {
		t.Run(string(call), func(t *testing.T) {
			r := start(t)
			q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
			calls := r.gpu.Calls(call)
			release := r.gate(r.gpu.StallCalls(call))
			stuck := r.submit(q, anyJob, r.kernelJob)
			r.eventually("the job is in the driver", func() bool { return r.gpu.Calls(call) > calls })

			r.ok(r.returns(func() error {
				assert.Equal(t, 1, q.Stats().Running)
				return nil
			}))
			onCPU := queue.JobOptions{Device: r.cpu()}
			withProgram := queue.JobOptions{Programs: []*kernels.Program{r.prog}}
			r.ok(r.returns(func() error { return errOf(queue.Submit(r.ctx, q, withProgram, emptyJob)) }))
			r.result(r.submit(q, onCPU, r.kernelJob))
			assert.ErrorIs(t, r.returns(func() error { return q.Drain(givingUp(r.ctx)) }), context.Canceled)
			release()
			r.result(stuck)
		})
	}
}

func TestResidentDataIsUsedAndClosedWhileItsUploadWaitsForTheDevice(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	table := must(queue.NewResident(q, series(0, words)))(t)
	read := func(j *queue.Job) (int, error) { return 1, errOf(table.On(j)) }
	release := r.gate(r.gpu.Stall())
	waiting := r.submit(q, anyJob, read)
	r.eventually("the upload is on the device", func() bool { return r.gpu.Calls(fakedriver.Copy) > 0 })

	r.result(r.submit(q, queue.JobOptions{Device: r.cpu()}, read))
	r.ok(r.returns(table.Close))
	release()
	assert.ErrorIs(t, r.failure(waiting), devices.ErrClosed)
	for _, d := range q.Stats().Devices {
		assert.Zero(t, d.Reserved, d.ID)
	}
}

func TestAGroupTakesAFailureWhileItsGoWaitsForRoom(t *testing.T) {
	r := start(t)
	q := r.jobQueue(smallestQueue)
	_, release := r.blockingJob(q, anyJob)
	g := queue.NewGroup(r.ctx, q)
	blocked := r.untilBlocked(func() error {
		g.Go(anyJob, emptyTask)
		return nil
	})
	assert.Equal(t, 1, q.Stats().Blocked)
	r.ok(r.returns(func() error {
		g.Go(anyJob, nil)
		return nil
	}))
	r.ok(receive(r, blocked))
	assert.ErrorIs(t, g.Wait(r.ctx), devices.ErrBadArgument)
	release()
}

func TestAHostFunctionUsesTheQueueWhileItsJobWaitsForRoom(t *testing.T) {
	r := start(t)
	q := r.jobQueue(queue.JobQueueOptions{Workers: 2})
	streams := make(chan *queue.Stream)
	finished, finish := r.latch()
	job := r.submit(q, anyJob, func(j *queue.Job) (int, error) {
		streams <- j.Stream()
		<-finished
		return 1, nil
	})
	s := receive(r, streams)
	full, release := r.latch()
	r.ok(s.Call(func(error) error {
		<-full
		assert.Equal(t, 1, q.Stats().InFlight)
		table, err := queue.NewResident(q, series(0, words))
		if err != nil {
			return err
		}
		defer table.Close()
		g := queue.NewGroup(r.ctx, q)
		g.Go(anyJob, func(j *queue.Job) error { return errOf(table.On(j)) })
		return g.Wait(r.ctx)
	}))
	b := r.buffer(0)
	rest := r.untilBlocked(func() error { return r.mix(s, b, series(0, backlog)...) })
	release()
	r.ok(receive(r, rest))
	finish()
	r.result(job)
}
