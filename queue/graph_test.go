package queue_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAFailedCheckInAGraphIsTheFaultOfThatReplayAlone(t *testing.T) {
	for name, gpu := range map[string]fakedriver.Options{"native": {}, "plain": {NoGraphs: true}} {
		t.Run(name, func(t *testing.T) {
			r := startWith(t, engine.Options{}, gpu)
			k, b := r.checkedKernels(), r.buffer(0)
			g := must(queue.NewGraph(r.dev, func(s *queue.Stream) error { return k.Poke(s, kernels.Over(1), b, 0, 0) }))(t)
			replayAt := func(index int32) {
				r.ok(g.Update(0, kernels.Over(1), b, index, uint32(0)))
				r.ok(r.s.Replay(g))
			}
			release := r.stall(r.s)
			replayAt(0)
			before := must(r.s.Record())(t)
			replayAt(words)
			after := must(r.s.Record())(t)
			replayAt(1)
			release()
			assert.NoError(t, before.Wait(r.ctx))
			assert.ErrorContains(t, after.Wait(r.ctx), "index out of range")
			assert.ErrorAs(t, r.s.Sync(r.ctx), new(*devices.PanicError))
			replayAt(2)
			r.sync()
			assert.Equal(t, gpu.NoGraphs, r.gpu.Calls(fakedriver.LaunchGraph) == 0)
		})
	}
}

func TestAReplayRunsOnceWhicheverGraphCallFails(t *testing.T) {
	for _, call := range []fakedriver.Call{fakedriver.NewGraph, fakedriver.UpdateGraph, fakedriver.LaunchGraph} {
		t.Run(string(call), func(t *testing.T) {
			r := start(t)
			b := r.buffer(0)
			g, want := r.mixGraph(b, 1, 2), uint32(0)
			r.gpu.Fail(call, 1, nil)
			release := r.stall(r.s)
			for _, value := range series(10, 4) {
				r.ok(g.Update(1, kernels.Over(words), b, value, int32(words)))
				r.ok(r.s.Replay(g))
				want = mixed(want, 1, value)
			}
			release()
			r.expect(want, b)
			assert.Positive(t, r.gpu.Calls(call), "the call that fails was made")
		})
	}
}

func TestNoNativeGraphIsClosedWhileItsReplayIsUnfinished(t *testing.T) {
	r := start(t)
	b, values := r.buffer(0), series(1, 100)
	release := r.stall(r.s)
	for _, value := range values {
		g := r.mixGraph(b, value)
		r.ok(r.s.Replay(g))
		r.ok(g.Close())
	}
	assert.Less(t, r.gpu.Calls(fakedriver.NewGraph), len(values), "a stream's native graphs have a bound")
	assert.Zero(t, r.gpu.Calls(fakedriver.CloseGraph))
	release()
	r.expect(mixed(0, values...), b)
}

func TestAGraphFillsAndCopiesSharedMemoryThatIsPinned(t *testing.T) {
	r := startWith(t, engine.Options{}, fakedriver.Options{SharedIsPinned: true})
	first := must(memory.AllocShared[uint32](r.dev, words))(t)
	second := must(memory.AllocShared[uint32](r.dev, words))(t)
	pinned := must(memory.AllocPinned[uint32](r.dev, words))(t)
	graph := must(queue.NewGraph(r.dev, func(s *queue.Stream) error {
		return errors.Join(queue.Fill(s, first, 7), queue.Copy(s, second, first), queue.Copy(s, pinned, second))
	}))(t)
	r.ok(r.s.Replay(graph))
	r.ok(r.s.Sync(r.ctx))
	assert.Equal(t, slices.Repeat([]uint32{7}, words), must(pinned.UnsafeSlice())(t))
}
