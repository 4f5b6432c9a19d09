package conformance_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// batch runs f in a batch of r.s.
func (r *rig) batch(f func()) {
	r.Helper()
	r.ok(r.s.Batch(func() error { f(); return nil }))
}

// mixBurst launches mix_in n times with new values, and does the same to want.
func (r *rig) mixBurst(b memory.Buffer[uint32], want []uint32, n int) {
	r.Helper()
	for range n {
		value := r.rng.Uint32()
		r.mix(r.s, b, value)
		copy(want, mixed(want, value))
	}
}

// variedBurst launches n kernels that depend on their place alone, with new
// buffers, values and grids, and does the same to want. Buffers have 64 elements.
func (r *rig) variedBurst(buffers []memory.Buffer[uint32], want [][]uint32, n int) {
	r.Helper()
	for i := range n {
		which, value := r.rng.IntN(len(buffers)), r.rng.Uint32()
		b, data := buffers[which], want[which]
		switch i % 5 {
		case 1:
			r.launch("store", kernels.Over(1), b, int64(value%64), value)
			data[value%64] = value
		case 3:
			size := 2 << (value % 6)
			r.launch("mirror", kernels.Groups(64/size).Group(size), b, kernels.Local[byte](size), kernels.Local[uint32](size))
			for group := range slices.Chunk(data, size) {
				slices.Reverse(group)
			}
		default:
			items := 1 + int(value%64)
			r.launch("mix_in", kernels.Over(items), b, value, int32(items))
			copy(data, mixed(data[:items], value))
		}
	}
}

func TestABatchGivesTheResultsOfPlainLaunches(t *testing.T) {
	r := start(t)
	for _, n := range []int{0, 1, 3, 4, 5, 8, 31, 63, 64, 65, 127, 128, 129, scaled(window + 100)} {
		r.run(fmt.Sprint(n), func(r *rig) {
			want := [][]uint32{random[uint32](r, 64), random[uint32](r, 64)}
			buffers := []memory.Buffer[uint32]{upload(r, want[0]), uploadTo(r, sharedMemory, want[1])}
			r.variedBurst(buffers, want, n) // plainly, which checks the reference too
			for round := range 5 {
				r.batch(func() { r.variedBurst(buffers, want, n) })
				if round != 2 {
					expect(r, want[0], buffers[0])
					expect(r, want[1], buffers[1])
				}
			}
		})
	}
}

func TestBatchesBehindAGateKeepTheirArguments(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		want := random[uint32](r, 100)
		b := upload(r, want)
		bursts := func(n int) {
			for range n {
				r.batch(func() { r.mixBurst(b, want, 16) })
			}
		}
		bursts(3)
		release := block(r.s)
		bursts(12)
		release()
		expect(r, want, b)
	})
}

func TestOtherCommandsKeepTheirPlaceInABatch(t *testing.T) {
	r := start(t)
	want := random[uint32](r, 100)
	b, copied, second := upload(r, want), alloc[uint32](r, 100), r.stream()
	g := r.mixGraph(b, 1, 2)
	for range 3 {
		var checks []func()
		// snapshot returns a slice that must come to hold what b holds at this point.
		snapshot := func() []uint32 {
			then, got := slices.Clone(want), make([]uint32, len(want))
			checks = append(checks, func() { same(t, then, got) })
			return got
		}
		r.batch(func() {
			for _, command := range []func() error{
				func() error { return queue.Download(r.s, snapshot(), b) },
				func() error { return errors.Join(queue.Copy(r.s, copied, b), queue.Download(r.s, snapshot(), copied)) },
				func() error { clear(want[:10]); return queue.Fill(r.s, must(b.View(0, 10))(t), 0) },
				func() error {
					copy(want[:5], random[uint32](r, 5))
					return queue.Upload(r.s, must(b.View(0, 5))(t), want[:5])
				},
				func() error { copy(want, mixed(want, 1, 2)); return r.s.Replay(g) },
				func() error { return r.s.Launch(r.kernel("empty"), kernels.Over(0)) },
				func() error { return r.s.Batch(func() error { r.mixBurst(b, want, 4); return nil }) },
				func() error { return r.s.Call(func(err error) error { return err }) },
				func() error { return r.s.Sync(r.ctx) },
				func() error { return must(r.s.Record())(t).Wait(r.ctx) },
				func() error {
					return errors.Join(second.WaitFor(must(r.s.Record())(t)), queue.Download(second, snapshot(), b), second.Sync(r.ctx))
				},
				func() error {
					r.eventually("Query reports the end", func() bool { return must(r.s.Query())(t) })
					return nil
				},
			} {
				r.mixBurst(b, want, 9)
				r.ok(command())
			}
			r.mixBurst(b, want, 9)
		})
		expect(r, want, b)
		for _, check := range checks {
			check()
		}
	}
}

func TestABufferClosedInABatchLastsUntilItsLaunches(t *testing.T) {
	r := start(t)
	out := alloc[uint32](r, 8)
	for range 4 {
		want := random[uint32](r, 8)
		var inputs []memory.Buffer[uint32]
		for i := range want {
			inputs = append(inputs, upload(r, want[i:i+1]))
		}
		r.sync()
		second := r.stream()
		r.batch(func() {
			for i, in := range inputs {
				r.launch("load_or", kernels.Over(1), in, uint32(0), must(out.View(i, i+1))(t))
				r.ok(in.Close())
			}
			// This overwrites memory that went back to the pool too early.
			r.ok(errors.Join(queue.Fill(second, must(queue.Alloc[uint32](second, 1))(t), 0), second.Sync(r.ctx)))
		})
		expect(r, want, out)
	}
}

func TestABatchRunsItsLaunchesHoweverItEnds(t *testing.T) {
	r := startTraced(t)
	want, mine := random[uint32](r, 100), errors.New("mine")
	b := upload(r, want)
	for range 3 {
		assert.ErrorIs(t, r.s.Batch(func() error { r.mixBurst(b, want, 8); return mine }), mine)
		assert.PanicsWithValue(t, mine, func() { r.batch(func() { r.mixBurst(b, want, 8); panic(mine) }) })
		r.batch(func() {
			r.mixBurst(b, want, 4)
			refused(t, r.s.Launch(r.kernel("mix_in"), kernels.Over(100), b, "1", int32(100)), devices.ErrBadArgument, "mix_in")
			r.mixBurst(b, want, 4)
		})
		expect(r, want, b)
	}
	if !onCPU() {
		assert.Equal(t, graphCalls{plain: 1}, r.graphCallsOf(func() { r.mixBurst(b, want, 1) }), "no batch is still open")
	}
	last := alloc[uint32](r, 1)
	r.batch(func() {
		r.mixBurst(b, want, 8)
		r.mix(r.s, last, 0)
		r.ok(errors.Join(last.Close(), r.s.Close()))
	})
	r.eventually("the closed stream has run its launches", func() bool { return r.usage().Device.Pending == 0 })
	expect(r.on(r.dev), want, b)
}

func TestABatchRefusesNilAndClosedValues(t *testing.T) {
	r := start(t)
	never := func() error { t.Error("the function ran"); return nil }
	allAre(t, devices.ErrBadArgument, r.s.Batch(nil), (*queue.Stream)(nil).Batch(never), new(queue.Stream).Batch(never))
	r.ok(r.s.Close())
	assert.ErrorIs(t, r.s.Batch(never), devices.ErrClosed)
}

func TestARepeatedBurstGoesOutAsPatchedGraphs(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	want := random[uint32](r, 100)
	b := upload(r, want)
	r.sync()
	burst := func() {
		r.batch(func() { r.mixBurst(b, want, 64+32+2) })
		r.sync()
	}
	assert.Equal(t, graphCalls{plain: 98}, r.graphCallsOf(burst), "a burst that may never come again")
	burst()
	calls := graphCalls{plain: 98}
	if r.graphSupport().Updates {
		calls = graphCalls{launched: 2, patched: 96, plain: 2}
	}
	for range 5 {
		assert.Equal(t, calls, r.graphCallsOf(burst))
	}
	expect(r, want, b)
}
