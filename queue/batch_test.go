package queue_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
)

// burst is the length of a batch that becomes one graph.
const burst = 16

// rehearse repeats a batch until it goes out as a graph.
func (r *rig) rehearse(batch func()) {
	r.eventually("a batch goes out as a graph", func() bool {
		defer r.sync()
		return r.callsDuring(fakedriver.LaunchGraph, batch) > 0
	})
}

func (r *rig) rehearseMix() {
	scratch := r.buffer(0)
	r.rehearse(func() { r.ok(r.mixInBatch(r.s, scratch, series(1000, burst)...)) })
}

func TestBatchesPatchOneGraphWhileItsLaunchesAreUnfinished(t *testing.T) {
	withEachSignOfProgress(t, func(r *rig) {
		const batches = 20
		b := r.buffer(0)
		r.rehearseMix()
		release := r.stall(r.s)
		launched := r.callsDuring(fakedriver.LaunchGraph, func() {
			for i := range uint32(batches) {
				r.ok(r.mixInBatch(r.s, b, series(i*burst, burst)...))
			}
		})
		assert.Equal(r, batches, launched)
		assert.Equal(r, 1, r.gpu.Calls(fakedriver.NewGraph))
		release()
		r.expect(mixed(0, series(0, batches*burst)...), b)
	})
}

func TestABatchRunsOnceWhicheverGraphCallFails(t *testing.T) {
	for call, nth := range map[fakedriver.Call]int{fakedriver.NewGraph: 1, fakedriver.UpdateGraph: 3, fakedriver.LaunchGraph: 2} {
		t.Run(string(call), func(t *testing.T) {
			r := start(t)
			b := r.buffer(0)
			r.gpu.Fail(call, nth, devices.ErrOutOfMemory)
			const batches = 6
			for i := range uint32(batches) {
				r.ok(r.mixInBatch(r.s, b, series(i*burst, burst)...))
			}
			r.expect(mixed(0, series(0, batches*burst)...), b)
			assert.GreaterOrEqual(t, r.gpu.Calls(call), nth, "the call that fails was made")
		})
	}
}

func TestALaunchThatTheDriverRefusesInABatchIsAFaultAndSparesTheRest(t *testing.T) {
	r := start(t)
	b := r.buffer(0)
	r.gpu.Fail(fakedriver.Launch, 2, devices.ErrOutOfMemory)
	r.ok(r.mixInBatch(r.s, b, 1, 2, 3))
	err := r.s.Sync(r.ctx)
	assert.ErrorIs(t, err, devices.ErrOutOfMemory)
	assert.ErrorContains(t, err, "mix_in")
	r.expect(mixed(0, 1, 3), b)
}

func TestAFailedCheckInABatchsGraphIsTheFaultOfThatBatchAlone(t *testing.T) {
	r := start(t)
	k, b := r.checkedKernels(), r.buffer(0)
	pokeFrom := func(first int32) {
		r.ok(r.s.Batch(func() error {
			for i := range int32(burst) {
				r.ok(k.Poke(r.s, kernels.Over(1), b, first+i, 5))
			}
			return nil
		}))
	}
	r.rehearse(func() { pokeFrom(0) })
	release := r.stall(r.s)
	pokeFrom(0)
	before := must(r.s.Record())(t)
	assert.Equal(t, 1, r.callsDuring(fakedriver.LaunchGraph, func() { pokeFrom(1) }))
	release()
	assert.NoError(t, before.Wait(r.ctx))
	err := r.s.Sync(r.ctx)
	assert.ErrorAs(t, err, new(*devices.PanicError))
	assert.ErrorContains(t, err, "index out of range")
	// The code word of the failed launch comes round again, and must be clear by then.
	for range 4 * window / burst {
		pokeFrom(0)
	}
	r.expect(5, b)
}
