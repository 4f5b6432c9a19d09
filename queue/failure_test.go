package queue_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

func TestALaunchThatTheDriverRefusesIsReportedOnceByItsCall(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b := r.buffer(0)
		r.gpu.Fail(fakedriver.Launch, 1, devices.ErrOutOfMemory)
		err := r.mix(r.s, b, 1)
		assert.ErrorIs(r, err, devices.ErrOutOfMemory)
		assert.ErrorContains(r, err, "mix_in")
		r.ok(r.mix(r.s, b, 2))
		r.expect(2, b)
	})
}

func TestALaunchThatTheDriverRefusesFromTheBacklogIsAFault(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b := r.buffer(0)
		release := r.stall(r.s)
		r.ok(r.mix(r.s, b, 1))
		r.ok(r.s.Call(func(error) error { return nil }))
		r.gpu.Fail(fakedriver.Launch, 1, devices.ErrOutOfMemory)
		r.ok(r.mix(r.s, b, 2, 3))
		release()
		assert.ErrorIs(r, r.s.Sync(r.ctx), devices.ErrOutOfMemory)
		r.expect(mixed(0, 1, 3), b)
	})
}

func TestAStreamFinishesThoughNoMarkOfProgressCanBeMade(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, values := r.buffer(0), series(1, 3*window)
		r.gpu.FailAll(fakedriver.Signal, nil)
		r.gpu.FailAll(fakedriver.Record, nil)
		r.ok(r.mix(r.s, b, values...))
		r.expect(mixed(0, values...), b)
	})
}

func TestAFailedQueryDoesNotCountAsProgressOrAsALoss(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b := r.buffer(0)
		release := r.stall(r.s)
		r.ok(r.mix(r.s, b, 1))
		stop := r.gpu.FailAll(fakedriver.QueryStream, nil)
		asked := r.callsDuring(fakedriver.QueryStream, func() { assert.False(r, must(r.s.Query())(r)) })
		assert.Positive(r, asked)
		stop()
		release()
		r.expect(1, b)
	})
}

func TestADeviceThatCanNeverBeAskedForProgressCountsAsLost(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	r.stall(r.s)
	r.ok(r.mix(r.s, b, 1))
	r.gpu.FailAll(fakedriver.QueryStream, nil)
	assert.ErrorIs(t, r.s.Sync(r.ctx), devices.ErrDeviceLost)
	// Hoist has given the GPU up, and frees what its commands use, so they must never run.
	r.gpu.Lose()
}

func TestALossEndsAWaitThoughTheCounterStandsStill(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, got := r.buffer(7), make([]uint32, words)
		r.stall(r.s)
		r.ok(queue.Download(r.s, got, b))
		event := must(r.s.Record())(r)
		done := event.Done()
		r.gpu.Lose()
		select {
		case <-done:
		case <-r.ctx.Done():
			r.Fatal("nobody noticed the loss")
		}
		assert.ErrorIs(r, event.Err(), devices.ErrDeviceLost)
		assert.ErrorIs(r, r.s.Sync(r.ctx), devices.ErrDeviceLost)
		assert.Equal(r, make([]uint32, words), got, "a download that did not finish leaves its slice alone")
	})
}

func TestALossWakesACallerThatTheWindowBlocks(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b := r.buffer(0)
		r.stall(r.s)
		result := make(chan error, 1)
		go func() { result <- r.mix(r.s, b, series(1, window+1)...) }()
		r.eventually("the window is full", func() bool { return r.gpu.Calls(fakedriver.Launch) >= window })
		r.gpu.Lose()
		select {
		case err := <-result:
			assert.ErrorIs(r, err, devices.ErrDeviceLost)
		case <-r.ctx.Done():
			r.Fatal("the launch is still blocked")
		}
	})
}

func TestALossInAnyKindOfCallIsReportedAndLeaksNothing(t *testing.T) {
	for _, call := range []fakedriver.Call{
		fakedriver.Alloc, fakedriver.Build, fakedriver.FindKernel, fakedriver.Launch, fakedriver.Copy, fakedriver.Fill,
		fakedriver.Signal, fakedriver.NewEvent, fakedriver.Record, fakedriver.Wait, fakedriver.EventTime,
		fakedriver.NewGraph, fakedriver.UpdateGraph, fakedriver.LaunchGraph,
	} {
		t.Run(string(call), func(t *testing.T) {
			r := start(t)
			b, other := r.buffer(0), r.stream()
			r.gpu.Fail(call, 1, devices.ErrDeviceLost)
			release := r.stall(r.s)
			errs := []error{queue.Upload(r.s, b, series(0, words)), queue.Fill(r.s, b, 1)}
			for i := range uint32(window / 2 / burst) {
				errs = append(errs, r.mixInBatch(r.s, b, series(i, burst)...))
			}
			event, err := r.s.RecordTimed()
			if err == nil {
				err = other.WaitFor(event)
			}
			release()
			errs = append(errs, err, r.s.Sync(r.ctx), other.Sync(r.ctx))
			assert.ErrorIs(t, errors.Join(errs...), devices.ErrDeviceLost)
			assert.ErrorIs(t, r.dev.Err(), devices.ErrDeviceLost)
		})
	}
}
