package queue_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/queue"
)

func TestTheDeviceDoesTheWaitingForItsOwnEvent(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, other := r.buffer(0), r.stream()
		runs := r.gpu.LogLaunches()
		release := r.stall(other)
		r.ok(r.mix(other, b, 1))
		r.ok(r.s.WaitFor(must(other.Record())(r)))
		r.ok(r.mix(r.s, b, 2))
		assert.Equal(r, 2, r.gpu.Calls(fakedriver.Launch), "both launches are with the driver")
		r.gpu.Settle()
		assert.Empty(r, runs())
		release()
		r.expect(mixed(0, 1, 2), b)
	})
}

func TestElapsedCoversTheKernelsBetweenTwoEvents(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		const each = 2 * time.Millisecond
		b := r.buffer(0)
		r.gpu.SetLaunchTime(each)
		begin := must(r.s.RecordTimed())(r)
		r.ok(r.mix(r.s, b, 1, 2, 3))
		end := must(r.s.RecordTimed())(r)
		r.ok(end.Wait(r.ctx))
		assert.GreaterOrEqual(r, must(queue.Elapsed(begin, end))(r), 3*each)
	})
}

func TestAnEventThatTheDriverRefusesLeavesTheStreamUsable(t *testing.T) {
	for _, call := range []fakedriver.Call{fakedriver.NewEvent, fakedriver.Record} {
		t.Run(string(call), func(t *testing.T) {
			r := start(t)
			b := r.buffer(0)
			r.gpu.Fail(call, 1, devices.ErrOutOfMemory)
			assert.ErrorIs(t, errOf(r.s.Record()), devices.ErrOutOfMemory)
			r.ok(r.mix(r.s, b, 1))
			r.ok(must(r.s.Record())(t).Wait(r.ctx))
			r.expect(1, b)
		})
	}
}
