package conformance_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestARecordingRefusesWhatAGraphCannotHold(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 100)
	b, shared := upload(r, data), uploadTo(r, sharedMemory, data)
	pinned, other := uploadTo(r, pinnedMemory, data), uploadTo(r, pinnedMemory, data)
	event, inner := must(r.s.Record())(t), r.mixGraph(b, 9)
	var kept *queue.Stream
	g := r.graph(func(s *queue.Stream) error {
		kept = s
		assert.Equal(t, r.dev, s.Device())
		r.mix(s, b, 1)
		allAre(t, devices.ErrBadArgument,
			queue.Upload(s, b, data), queue.Download(s, make([]uint32, 100), b), queue.Prefetch(s, shared),
			s.Call(func(error) error { return errors.New("it ran") }), errOf(s.Record()), errOf(s.RecordTimed()), s.WaitFor(event),
			s.Replay(inner), s.Sync(r.ctx), errOf(s.Query()), s.Close(),
			s.Launch(r.kernel("mix_in"), kernels.Over(100), b), queue.Copy(s, b, b), queue.Fill(s, memory.Buffer[uint32]{}, 0))
		if !onCPU() { // a GPU leaves these to the host
			allAre(t, devices.ErrBadArgument, queue.Copy(s, pinned, other), queue.Fill(s, pinned, 1))
		}
		return s.Batch(func() error { r.mix(s, b, 2); return nil })
	})
	allAre(t, devices.ErrClosed, kept.Launch(r.kernel("empty"), kernels.Over(1)), queue.Fill(kept, b, 0), kept.Sync(r.ctx))
	r.ok(r.s.Replay(g))
	expect(r, mixed(data, 1, 2), b)
	refused(t, updateMix(g, 2, b, 0), devices.ErrBadArgument, "2 launches")

	r.ok(errors.Join(g.Close(), inner.Close(), b.Close(), shared.Close(), pinned.Close(), other.Close()))
	r.eventually("no refused command holds a buffer", func() bool {
		u := r.usage()
		return u.Device.InUse+u.Shared.InUse+u.Pinned.InUse == 0
	})
}

func TestARecordingThatFailsHoldsNothing(t *testing.T) {
	r := startTraced(t)
	b, mine := alloc[uint32](r, 100), errors.New("mine")
	g, err := queue.NewGraph(r.dev, func(s *queue.Stream) error { r.mix(s, b, 1); return mine })
	assert.Nil(t, g)
	assert.ErrorIs(t, err, mine)
	assert.PanicsWithValue(t, mine, func() { r.graph(func(s *queue.Stream) error { r.mix(s, b, 1); panic(mine) }) })
	r.ok(errors.Join(b.Close(), r.prog.Close()))
	assert.Zero(t, r.usage().Device.InUse)
	r.eventually("the module is unloaded", func() bool { return onCPU() || r.log.unloads() == 1 })
}

func TestZeroClosedAndForeignGraphs(t *testing.T) {
	r := start(t)
	nothing := func(*queue.Stream) error { return nil }
	b := upload(r, []uint32{1})
	g := r.mixGraph(b, 1)
	allAre(t, devices.ErrBadArgument, errOf(queue.NewGraph(nil, nothing)), errOf(queue.NewGraph(r.dev, nil)),
		(*queue.Stream)(nil).Replay(g), new(queue.Stream).Replay(g), r.another().s.Replay(g))
	for _, zero := range []*queue.Graph{nil, {}} {
		allAre(t, devices.ErrBadArgument, r.s.Replay(zero), updateMix(zero, 0, b, 1))
		assert.NoError(t, zero.Close())
	}

	empty := r.graph(func(s *queue.Stream) error { return queue.Fill(s, must(b.View(0, 0))(t), 1) })
	r.ok(errors.Join(r.s.Replay(empty), r.s.Replay(r.graph(nothing))))
	refused(t, updateMix(empty, 0, b, 1), devices.ErrBadArgument, "0 launches")

	closed := r.stream()
	r.ok(closed.Close())
	assert.ErrorIs(t, closed.Replay(g), devices.ErrClosed)
	r.ok(g.Close())
	allAre(t, devices.ErrClosed, r.s.Replay(g), updateMix(g, 0, b, 1))
	expect(r, []uint32{1}, b)

	g = r.mixGraph(b, 1)
	r.ok(errors.Join(r.s.Replay(g), r.eng.Close()))
	allAre(t, devices.ErrClosed, r.s.Replay(g), updateMix(g, 0, b, 1), errOf(queue.NewGraph(r.dev, nothing)))
	assert.NoError(t, g.Close())
}
