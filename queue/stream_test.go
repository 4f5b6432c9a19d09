package queue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestALongRunOfLaunchesIsMarkedOnlyNowAndThen(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, values := r.buffer(0), series(1, window)
		marks := func() int { return r.gpu.Calls(fakedriver.Signal) + r.gpu.Calls(fakedriver.Record) }
		before := marks()
		release := r.stall(r.s)
		r.ok(r.mix(r.s, b, values...))
		assert.Positive(r, marks()-before, "without marks, a full window would have to drain before it moved")
		assert.LessOrEqual(r, marks()-before, window/32)
		release()
		r.expect(mixed(0, values...), b)
	})
}

func TestABusyStreamGivesBackMemoryAsItGoes(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		early, b := r.buffer(0), r.buffer(0)
		begin := r.stall(r.s)
		r.ok(r.mix(r.s, early, 1))
		r.ok(early.Close())
		r.ok(r.mix(r.s, b, series(1, window/2)...))
		r.stall(r.s)
		r.ok(r.mix(r.s, b, 1))
		begin()
		r.eventually("the early buffer is free", func() bool {
			assert.False(r, must(r.s.Query())(r))
			return must(memory.UsageOf(r.dev))(r).Device.Pending == 0
		})
	})
}

func TestABacklogReachesTheDriverOneWindowAtATime(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, values := r.buffer(0), series(1, 4*window)
		r.ok(r.mix(r.s, b, 0))
		r.sync()
		enqueued := make(chan struct{})
		r.ok(r.s.Call(func(error) error {
			select {
			case <-enqueued:
			case <-r.ctx.Done():
			}
			return nil
		}))
		release := r.stall(r.s)
		before := r.gpu.Calls(fakedriver.Launch)
		sent := func() int { return r.gpu.Calls(fakedriver.Launch) - before }
		ran, ahead := 0, 0
		r.gpu.OnLaunch(func(fakedriver.KernelRun) {
			ahead = max(ahead, sent()-ran)
			ran++
		})
		r.ok(r.mix(r.s, b, values...))
		assert.Zero(r, sent(), "launches overtook the host function")
		close(enqueued)
		r.eventually("a window of launches is sent", func() bool { return sent() >= window })
		release()
		r.expect(mixed(0, values...), b)
		assert.Equal(r, window, ahead, "the most unfinished launches that the driver had")
	})
}

func TestAStreamAdvancesWhileAnotherIsStalled(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		b, held, other := r.buffer(0), r.buffer(0), r.stream()
		r.stall(other)
		r.ok(queue.Fill(other, held, 1))
		values := series(1, 2*window)
		r.ok(r.mix(r.s, b, values...))
		r.expect(mixed(0, values...), b)
		assert.False(r, must(other.Query())(r))
	})
}
