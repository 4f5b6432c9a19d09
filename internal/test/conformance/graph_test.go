package conformance_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func (r *rig) graph(record func(s *queue.Stream) error) *queue.Graph {
	r.Helper()
	return must(queue.NewGraph(r.dev, record))(r)
}

// mixGraph records a launch of mix_in on all of b for each value.
func (r *rig) mixGraph(b memory.Buffer[uint32], values ...uint32) *queue.Graph {
	r.Helper()
	return r.graph(func(s *queue.Stream) error {
		for _, value := range values {
			r.mix(s, b, value)
		}
		return nil
	})
}

// updateMix makes a launch of mix_in mix value into all of b.
func updateMix(g *queue.Graph, launch int, b memory.Buffer[uint32], value uint32) error {
	return g.Update(launch, kernels.Over(b.Len()), b, value, int32(b.Len()))
}

func (r *rig) graphSupport() driver.GraphSupport { return must(device.Of(r.dev))(r).Traits.Graphs }

// graphCalls counts the driver's calls that concern graphs, and its plain launches.
type graphCalls struct{ made, launched, patched, plain int }

func (l *recorder) graphCalls() graphCalls {
	return graphCalls{
		made:     l.count("cuGraphInstantiate", "zeCommandListCreate") - l.count("zeCommandListCreateImmediate"),
		launched: l.count("cuGraphLaunch", "AppendCommandLists"),
		patched:  l.count("cuGraphExecKernelNodeSetParams", "UpdateMutableCommands"),
		plain:    l.count("LaunchKernel"),
	}
}

// graphCallsOf returns the calls that f makes.
func (r *rig) graphCallsOf(f func()) graphCalls {
	a := r.log.graphCalls()
	f()
	b := r.log.graphCalls()
	return graphCalls{b.made - a.made, b.launched - a.launched, b.patched - a.patched, b.plain - a.plain}
}

func TestAGraphRunsItsCommandsInOrderAtEachReplay(t *testing.T) {
	r := start(t)
	const n = 1000
	in, out := must(memory.AllocPinned[uint32](r.dev, n))(r), must(memory.AllocPinned[uint32](r.dev, n))(r)
	a, b := alloc[uint32](r, n), uploadTo(r, sharedMemory, make([]uint32, n))
	g := r.graph(func(s *queue.Stream) error {
		r.ok(queue.Copy(s, a, in))
		r.mix(s, a, 1)
		r.ok(queue.Fill(s, must(a.View(10, 20))(r), 7))
		r.mix(s, a, 2)
		r.ok(queue.Copy(s, b, a))
		r.mix(s, b, 3)
		return queue.Copy(s, out, b)
	})
	expect(r, make([]uint32, n), b) // recording runs nothing
	for range 3 {
		data, got := random[uint32](r, n), make([]uint32, n)
		r.ok(in.Write(data))
		r.ok(r.s.Replay(g))
		r.sync()
		r.ok(out.Read(got))
		want := mixed(data, 1)
		copy(want[10:20], slices.Repeat([]uint32{7}, 10))
		same(r, mixed(want, 2, 3), got)
	}
}

func graphFills[T comparable](r *rig) {
	r.run(fmt.Sprintf("%T", *new(T)), func(r *rig) {
		for _, k := range []kind{deviceMemory, sharedMemory} {
			for _, n := range []int{1, 7, 30_001} {
				data, value := random[T](r, n+2), random[T](r, 1)[0]
				b := uploadTo(r, k, data)
				g := r.graph(func(s *queue.Stream) error { return queue.Fill(s, must(b.View(1, n+1))(r), value) })
				want := slices.Concat(data[:1], slices.Repeat([]T{value}, n), data[n+1:])
				for range 2 {
					r.ok(errors.Join(queue.Upload(r.s, b, data), r.s.Replay(g)))
					expect(r, want, b)
				}
				r.ok(errors.Join(g.Close(), b.Close()))
			}
		}
	})
}

func TestAGraphFillsElementsOfAnySize(t *testing.T) {
	r := start(t)
	for _, fills := range []func(*rig){
		graphFills[uint8], graphFills[uint16], graphFills[[3]byte], graphFills[uint32], graphFills[uint64],
		graphFills[[3]uint32], graphFills[[2]uint64], graphFills[[17]byte], graphFills[[32]uint64],
	} {
		fills(r)
	}
	r.eventually("the graphs' patterns are freed", func() bool { return r.usage().Pinned.InUse == 0 })
}

func TestAGraphKeepsItsPlaceAmongOtherCommands(t *testing.T) {
	r := start(t)
	want := random[uint32](r, 100)
	b := upload(r, want)
	g := r.mixGraph(b, 1, 2, 3)
	for i := range uint32(scaled(2 * window)) {
		r.ok(r.s.Replay(g))
		if want = mixed(want, 1, 2, 3); i%3 == 0 {
			r.mix(r.s, b, i)
			want = mixed(want, i)
		}
	}
	expect(r, want, b)
}

func TestAGraphReplaysOnSeveralStreams(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 1000)
	b, streams := upload(r, data), []*queue.Stream{r.s, r.stream(), r.stream()}
	g, want := r.mixGraph(b, 1, 2), data
	for i := range uint32(12) {
		s := streams[i%3]
		r.ok(errors.Join(updateMix(g, 1, b, i), s.Replay(g)))
		r.ok(streams[(i+1)%3].WaitFor(must(s.Record())(t)))
		want = mixed(want, 1, i)
	}
	expect(r, want, b)

	// At once, and under updates, with a kernel that has no memory to race on.
	empty := r.graph(func(s *queue.Stream) error {
		return errors.Join(s.Launch(r.kernel("empty"), kernels.Over(1)), s.Launch(r.kernel("empty"), kernels.Over(1)))
	})
	r.concurrently(len(streams), func(i int) (err error) {
		for n := range scaled(100) {
			err = errors.Join(err, empty.Update(i%2, kernels.Over(n+1)), streams[i].Replay(empty))
		}
		return errors.Join(err, streams[i].Sync(r.ctx))
	})
}

func TestAnUpdateLeavesEnqueuedReplaysAlone(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		const n = 256
		first, second := random[uint32](r, n), random[uint32](r, n)
		a, b := upload(r, first), upload(r, second)
		g := r.mixGraph(a, 1, 2)
		r.ok(r.s.Replay(g))
		release := block(r.s)
		r.ok(r.s.Replay(g))
		first = mixed(first, 1, 2, 1, 2)
		// There are more of them than a stream keeps copies of one graph.
		for value := range uint32(20) {
			r.ok(errors.Join(updateMix(g, 0, a, value), r.s.Replay(g)))
			first = mixed(first, value, 2)
		}
		r.ok(errors.Join(updateMix(g, 1, b, 3), r.s.Replay(g)))
		first, second = mixed(first, 19), mixed(second, 3)
		r.ok(errors.Join(g.Update(0, kernels.Groups(3).Group(16), a, uint32(4), int32(n)), r.s.Replay(g)))
		copy(first, mixed(first[:48], 4))
		r.ok(updateMix(g, 0, a, 5)) // which no replay has yet
		release()
		expect(r, first, a)
		expect(r, mixed(second, 3), b)
		r.ok(r.s.Replay(g))
		expect(r, mixed(first, 5), a)
	})
}

func TestAnUpdateChangesLocalMemoryAndGroups(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		const n = 256
		want := random[uint32](r, n)
		b := upload(r, want)
		args := func(size int) []any { return []any{b, kernels.Local[byte](size), kernels.Local[uint32](size)} }
		g := r.graph(func(s *queue.Stream) error {
			return s.Launch(r.kernel("mirror"), kernels.Groups(n/2).Group(2), args(2)...)
		})
		replay := func(size int) {
			r.ok(errors.Join(g.Update(0, kernels.Groups(n/size).Group(size), args(size)...), r.s.Replay(g)))
			for group := range slices.Chunk(want, size) {
				slices.Reverse(group)
			}
		}
		for _, size := range []int{2, 128, 8} { // on an idle stream, so that one graph is patched
			replay(size)
			expect(r, want, b)
		}
		release := block(r.s)
		for _, size := range []int{4, 256, 16, 64} {
			replay(size)
		}
		release()
		expect(r, want, b)
	})
}

func TestAnUpdateToAndFromNothing(t *testing.T) {
	r := start(t)
	in, out := upload(r, []uint32{5}), upload(r, []uint32{0})
	g := r.graph(func(s *queue.Stream) error { return s.Launch(r.kernel("load_or"), kernels.Over(1), in, uint32(1), out) })
	for _, c := range []struct {
		items           int
		in              any
		otherwise, want uint32
	}{{1, in, 1, 5}, {1, nil, 2, 2}, {1, in, 3, 5}, {0, nil, 4, 5}, {1, nil, 6, 6}} {
		r.ok(errors.Join(g.Update(0, kernels.Over(c.items), c.in, c.otherwise, out), r.s.Replay(g)))
		expect(r, []uint32{c.want}, out)
	}

	g = r.graph(func(s *queue.Stream) error {
		return s.Launch(r.kernel("mix_in"), kernels.Over(0), out, uint32(1), int32(1))
	})
	r.ok(errors.Join(r.s.Replay(g), updateMix(g, 0, out, 2), r.s.Replay(g)))
	expect(r, mixed([]uint32{6}, 2), out)
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 100)
	b := upload(r, data)
	g, inUse := r.mixGraph(b, 1), r.usage().Device.InUse
	other, closed, grid := alloc[uint32](r, 100), alloc[uint32](r, 100), kernels.Over(100)
	r.ok(errors.Join(closed.Close(), r.s.Replay(g)))
	allAre(t, devices.ErrBadArgument,
		updateMix(g, -1, other, 2), updateMix(g, 1, other, 2),
		g.Update(0, grid, other, uint32(2)), g.Update(0, grid, other, uint32(2), "100"), g.Update(0, grid, other, uint32(2), int64(100)),
		g.Update(0, kernels.Over(-1), other, uint32(2), int32(100)), g.Update(0, grid.Group(1<<30), other, uint32(2), int32(100)),
		g.Update(0, grid, memory.Buffer[uint32]{}, uint32(2), int32(100)), updateMix(g, 0, alloc[uint32](r.another(), 100), 2))
	assert.ErrorIs(t, g.Update(0, grid, closed, uint32(2), int32(100)), devices.ErrClosed)
	r.ok(errors.Join(other.Close(), r.s.Replay(g)))
	expect(r, mixed(data, 1, 1), b)
	assert.Equal(t, inUse, r.usage().Device.InUse, "the graph holds no buffer of a failed update")
}

func TestAGraphKeepsClosedBuffersUntilItLetsThemGo(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		block(r.s)() // skips now if it must, leaving no buffer for the next subtest to count
		const n = 1000
		held := func() int64 { u := r.usage().Device; return u.InUse + u.Pending }
		data, out := random[uint32](r, n), must(memory.AllocShared[uint32](r.dev, n))(r)
		before := held()
		a := upload(r, data)
		each, b := held()-before, alloc[uint32](r, n)
		g := r.graph(func(s *queue.Stream) error {
			r.mix(s, a, 1)
			r.mix(s, b, 2)
			return queue.Copy(s, out, a)
		})
		r.ok(errors.Join(updateMix(g, 1, a, 2), a.Close(), b.Close(), r.s.Replay(g)))
		r.sync()
		r.eventually("the buffer that the update replaced is free", func() bool { return held() == before+each })

		// Memory that went back to the pool too early would be overwritten here.
		reuse := func() {
			other := alloc[uint32](r, n)
			r.ok(errors.Join(queue.Fill(r.s, other, 0), other.Close()))
		}
		reuse()
		release := block(r.s)
		r.ok(errors.Join(r.s.Replay(g), g.Close(), g.Close()))
		assert.GreaterOrEqual(r, held(), before+each, "a replay still uses the buffer")
		reuse()
		release()
		expect(r, mixed(data, 1, 2, 1, 2), out)
		r.eventually("the buffers are free", func() bool { return held() == before })
	})
}

func TestAGraphKeepsAClosedProgramUntilItsLastReplay(t *testing.T) {
	for _, gate := range []string{"stall", "hold"} {
		t.Run(gate, func(t *testing.T) {
			r, data := startTraced(t), []uint32{1, 2, 3}
			b := upload(r, data)
			g := r.mixGraph(b, 1)
			r.ok(r.s.Replay(g))
			block := map[string]func(*queue.Stream) func(){"stall": r.stall, "hold": r.hold}[gate]
			release := block(r.s)
			r.ok(errors.Join(r.prog.Close(), r.s.Replay(g)))
			release()
			r.sync()
			release = r.hold(r.s)
			r.ok(errors.Join(updateMix(g, 0, b, 2), r.s.Replay(g), g.Close()))
			assert.Zero(t, r.log.unloads())
			release()
			r.eventually("the module is unloaded", func() bool { return onCPU() || r.log.unloads() == 1 })
			expect(r, mixed(data, 1, 1, 2), b)
		})
	}
}

func TestAnUnreachableGraphLetsGo(t *testing.T) {
	r := startTraced(t)
	func() {
		b := alloc[uint32](r, 100)
		r.ok(errors.Join(r.s.Replay(r.mixGraph(b, 1)), b.Close(), r.prog.Close()))
	}()
	r.sync()
	r.afterGC("the buffer and the module are free", func() bool {
		u := r.usage().Device
		return u.InUse+u.Pending == 0 && (onCPU() || r.log.unloads() == 1)
	})
	r.stillWorks()
}

func TestAReplayIsOneCallWhereTheDriverHasGraphs(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	data, support := random[uint32](r, 100), r.graphSupport()
	b := upload(r, data)
	g := r.mixGraph(b, 1, 2, 3, 4, 5)
	r.ok(r.s.Replay(g))
	r.sync()
	want, calls := mixed(data, 1, 2, 3, 4, 5), graphCalls{plain: 50}
	if support.Native {
		calls = graphCalls{launched: 10}
	}
	assert.Equal(t, calls, r.graphCallsOf(func() {
		for range 10 {
			r.ok(r.s.Replay(g))
			r.sync()
			want = mixed(want, 1, 2, 3, 4, 5)
		}
	}))
	if calls = (graphCalls{plain: 50}); support.Updates {
		calls = graphCalls{launched: 10, patched: 10}
	}
	assert.Equal(t, calls, r.graphCallsOf(func() {
		for i := range uint32(10) {
			r.ok(errors.Join(updateMix(g, 2, b, 10+i), r.s.Replay(g)))
			r.sync()
			want = mixed(want, 1, 2, 10+i, 4, 5)
		}
	}), "with an update before each")
	expect(r, want, b)
}

func TestManyGraphsTakeTurnsOnOneStream(t *testing.T) {
	r := startTraced(t)
	want := random[uint32](r, 10)
	b := upload(r, want)
	var graphs []*queue.Graph
	for i := range uint32(50) {
		graphs = append(graphs, r.mixGraph(b, i))
	}
	for round := range 3 {
		for i, g := range graphs {
			r.ok(r.s.Replay(g))
			if want = mixed(want, uint32(i)); round == 1 {
				r.sync()
			}
		}
	}
	expect(r, want, b)
	assert.LessOrEqual(t, r.log.graphCalls().made-r.log.count("cuGraphExecDestroy", "zeCommandListDestroy"), 32, "native graphs")
}

func TestAReplayAllocatesNothing(t *testing.T) {
	needGPU(t)
	need(t, !race, "a build without the race detector, which allocates")
	r := start(t)
	a, b := upload(r, make([]uint32, 64)), alloc[uint32](r, 64)
	g := r.graph(func(s *queue.Stream) error {
		r.mix(s, a, 1)
		return errors.Join(queue.Fill(s, b, 2), queue.Copy(s, a, b))
	})
	replays := func() {
		for range scaled(100) {
			r.ok(r.s.Replay(g))
		}
	}
	r.reachSteadyState(replays)
	// The average is rounded down, which forgives a queue that grows once.
	assert.Zero(t, testing.AllocsPerRun(20, replays), "for many replays")
	r.sync()
	value := uint32(1000)
	assert.Zero(t, testing.AllocsPerRun(200, func() {
		value++
		r.ok(g.Update(0, kernels.Over(64), a, value, int32(64)))
		r.ok(r.s.Replay(g))
		r.ok(r.s.Sync(r.ctx))
	}), "for an update, a replay and a Sync")
}
