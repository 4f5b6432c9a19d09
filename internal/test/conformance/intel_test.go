package conformance_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// These tests cover what Intel's driver does and the specification does not say.
// Each makes the test driver pose as the releases and the chips that do it.

// pose is a release of Intel's driver on a chip.
type pose struct{ release, chip string }

var (
	a770On25 = pose{"25.18", "a770"}
	a770On26 = pose{"26.31", "a770"}
	mtlOn25  = pose{"25.18", "mtl"}
	lnlOn26  = pose{"26.31", "lnl"}
	b580On25 = pose{"25.35", "b580"}
	b580On26 = pose{"26.31", "b580"}
	maxOn25  = pose{"25.18", "max1550"}
)

// run runs f as a subtest, in a process whose driver has that pose.
func (p pose) run(t *testing.T, f func(t *testing.T), env ...string) {
	t.Helper()
	needTestDriver(t)
	need(t, setup == "exec", "only one run, which is the one on exec")
	t.Run(p.chip+" on "+p.release, func(t *testing.T) {
		if inChild(t, append(env, "ZETEST_RELEASE="+p.release, "ZETEST_DEVICES="+p.chip)...) {
			f(t)
		}
	})
}

func posing(t *testing.T, poses []pose, f func(t *testing.T), env ...string) {
	t.Helper()
	for _, p := range poses {
		p.run(t, f, env...)
	}
}

// spin keeps the compute engine busy with a kernel on s until release. Unlike
// stall, it does not wait for the stream first, and leaves other engines running.
func (r *rig) spin(s *queue.Stream) (release func()) {
	r.Helper()
	buffer := must(memory.AllocPinned[uint32](r.dev, 1))(r)
	flag := &must(buffer.UnsafeSlice())(r)[0]
	atomic.StoreUint32(flag, 0)
	release = r.gate(func() { atomic.StoreUint32(flag, 1) })
	r.ok(s.Launch(r.kernel("spin"), kernels.Over(1), buffer))
	return release
}

func TestEachGenerationTakesItsOwnPath(t *testing.T) {
	const (
		old     = "list waits, copy engine"
		inOrder = "list waits, in-order lists, copy engine"
		graphs  = "list waits, in-order lists, graphs, copy engine"
		all     = "list waits, in-order lists, counter events, single-call launches, graphs, graph updates, copy engine, registered memory"
	)
	for p, want := range map[pose]string{
		{"24.39", "a770"}: old,
		{"25.05", "mtl"}:  inOrder,
		a770On25:          graphs,
		mtlOn25:           graphs,
		maxOn25:           "list waits, in-order lists, counter events, graphs, copy engine",
		b580On25:          "list waits, in-order lists, counter events, graphs, graph updates, copy engine",
		{"26.01", "lnl"}:  "list waits, in-order lists, single-call launches, graphs, graph updates, copy engine, registered memory",
		a770On26:          "list waits, in-order lists, counter events, single-call launches, graphs, copy engine, registered memory",
		lnlOn26:           all,
		b580On26:          all,
	} {
		p.run(t, func(t *testing.T) {
			r := startTraced(t)
			data := random[uint32](r, largeCopy)
			b := upload(r, data)
			r.ok(r.s.Replay(r.mixGraph(b, 1, 2)))
			r.ok(must(r.s.RecordTimed())(t).Wait(r.ctx))
			expect(r, mixed(data, 1, 2), b)

			barriers := r.log.count("AppendBarrier")
			for range 100 {
				r.launch("empty", kernels.Over(1))
			}
			barriers = r.log.count("AppendBarrier") - barriers
			assert.Equal(t, strings.Contains(want, "in-order"), barriers < 50, "%d barriers for 100 launches", barriers)
			assert.Equal(t, strings.Contains(want, "graphs"), r.log.graphCalls().launched > 0, "the graph went as one list")
			assert.Equal(t, strings.Contains(want, "single-call"), r.log.count("WithArguments") > 0, "launches took one call")
			assert.Equal(t, want, strings.Join(r.dev.Info().FastPaths, ", "))
		})
	}
}

func TestAnEventIsSeenWhileALaterKernelRuns(t *testing.T) {
	posing(t, []pose{{"26.01", "mtl"}, lnlOn26, a770On26}, func(t *testing.T) {
		r := start(t)
		data := random[uint32](r, 100)
		b := uploadTo(r, pinnedMemory, data)
		r.sync()
		r.mix(r.s, b, 1)
		plain, timed := must(r.s.Record())(t), must(r.s.RecordTimed())(t)
		defer r.spin(r.s)()
		r.ok(errors.Join(plain.Wait(r.ctx), timed.Wait(r.ctx)))
		same(t, mixed(data, 1), must(b.UnsafeSlice())(t))
	})
}

func TestManyGoroutinesRecoverFromNilDereferencesAtOnce(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := start(t)
		r.mix(r.s, must(memory.AllocShared[uint32](r.dev, 4096))(t), 1)
		r.sync()
		r.concurrently(8, func(int) error {
			for range 200 {
				assert.Panics(t, func() { *nowhere = 1 })
			}
			return nil
		})
	}, "GOMAXPROCS=8")
}

func TestSystemCallsWorkOnSharedMemory(t *testing.T) {
	r := start(t)
	data := random[byte](r, 1<<20)
	idle, used := must(memory.AllocShared[byte](r.dev, len(data)))(t), must(memory.AllocShared[uint32](r.dev, 1024))(t)
	r.ok(idle.Write(data))
	launch := func() { r.mix(r.s, used, 1); r.sync() }
	name, shared := filepath.Join(t.TempDir(), "data"), must(idle.UnsafeSlice())(t)

	launch()
	r.ok(os.WriteFile(name, shared, 0o600))
	clear(shared)
	launch()
	file := must(os.Open(name))(t)
	defer file.Close()
	r.ok(errOf(file.ReadAt(shared, 0)))
	assert.Equal(t, data, shared)
}

func TestNoWriteToSharedMemoryIsLostWhileKernelsRun(t *testing.T) {
	r := start(t)
	counts := must(must(memory.AllocShared[uint32](r.dev, 1<<16))(t).UnsafeSlice())(t)
	clear(counts)
	other := alloc[uint32](r, 1)
	var finished atomic.Bool
	var rounds uint32
	wait := r.background(func() error {
		for ; !finished.Load(); rounds++ {
			for i := 0; i < len(counts); i += 512 {
				counts[i]++
			}
		}
		return nil
	})
	for range scaled(200) {
		r.mix(r.s, other, 1)
		r.sync()
	}
	finished.Store(true)
	r.ok(wait())
	for i := 0; i < len(counts); i += 512 {
		if !assert.Equal(t, rounds, counts[i], "element %d", i) {
			return
		}
	}
}

func TestClosingABufferWaitsForNoKernel(t *testing.T) {
	posing(t, []pose{a770On26, mtlOn25}, func(t *testing.T) {
		r := startWith(t, engine.Options{DevicePool: engine.PoolOptions{Limit: engine.Off}})
		b := alloc[uint32](r, 1)
		defer r.spin(r.s)()
		r.ok(b.Close())
	})
}

func TestAFillOfFiveGiBReachesTheDriverInPieces(t *testing.T) {
	b580On26.run(t, func(t *testing.T) {
		r := start(t)
		b := alloc[uint32](r, 5<<28)
		r.ok(queue.Fill(r.s, b, 0x01020304))
		g := r.graph(func(s *queue.Stream) error { return queue.Fill(s, b, 0x01020304) })
		r.ok(r.s.Replay(g))
		r.sync()
	}, "ZETEST_DISCARD=1", "ZETEST_MEMORY_MIB=8192")
}

func TestPatternsOfFillsDoNotPileUpInTheDriver(t *testing.T) {
	b580On26.run(t, func(t *testing.T) {
		r := start(t)
		b := alloc[uint32](r, 100)
		for range 1000 {
			r.ok(queue.Fill(r.s, b, 0x01020304))
			r.ok(must(r.s.Record())(t).Wait(r.ctx))
		}
		assert.Less(t, zetest.Live("pattern"), 200)
	})
}

func TestStreamsLaunchAKernelThatPrintsAtOnce(t *testing.T) {
	lnlOn26.run(t, func(t *testing.T) {
		r := start(t)
		r.prog = must(r.eng.Load(features.Portable("print")...))(t)
		greet := r.kernel("greet")
		r.ok(r.prog.Build(r.ctx, r.dev))
		r.concurrently(8, func(i int) error {
			s, err := queue.NewStream(r.dev)
			if err != nil {
				return err
			}
			return errors.Join(s.Launch(greet, kernels.Over(1), int32(i)), errOf(greet.Occupancy(r.dev, i+1, 0)), s.Sync(r.ctx))
		})
	})
}

// This chip has room for eight cores, and seven of them. Each has 64 KiB of local memory.
func TestOccupancyCountsRealCoresAndRoundedLocalMemory(t *testing.T) {
	mtlOn25.run(t, func(t *testing.T) {
		r := start(t)
		assert.Equal(t, 7, r.dev.Info().ComputeUnits)
		assert.Equal(t, 7*2, must(r.kernel("reduce").Occupancy(r.dev, 32, 20<<10))(t))
	}, "ZETEST_DISCARD=1")
}

// The driver's handler must come back for memory that migrates, on drivers that install it early or late.
func TestSharedMemoryMigratesWhenThatIsAskedFor(t *testing.T) {
	posing(t, []pose{a770On25, b580On26}, func(t *testing.T) {
		r := startWith(t, engine.Options{UnsafeSharedMigration: true, Logger: slog.New(&recorder{trace: true})})
		data := random[uint32](r, 4096)
		b := must(memory.AllocShared[uint32](r.dev, len(data)))(t)
		r.ok(b.Write(data))
		r.ok(queue.Prefetch(r.s, b))
		r.mix(r.s, b, 1)
		r.sync()
		same(t, mixed(data, 1), must(b.UnsafeSlice())(t))
		assert.Panics(t, func() { *nowhere = 1 })
		assert.Equal(t, 1, r.log.count("zeMemAllocShared"))
		assert.Equal(t, 1, r.log.count("Prefetch"))
	})
}

// tally adds up three numbers in pinned memory, with atomics on total.
func (r *rig) tally(total memory.Buffer[uint32]) error {
	r.Helper()
	r.prog = must(r.eng.Load(features.Images("tally.spv")...))(r)
	in := must(memory.AllocPinned[uint32](r.dev, 3))(r)
	r.ok(in.Write([]uint32{1, 20, 300}))
	r.ok(queue.Fill(r.s, total, 0))
	if err := r.s.Launch(r.kernel("tally"), kernels.Groups(3).Group(1), in, total); err != nil {
		return err
	}
	expect(r, []uint32{321}, total)
	return nil
}

// On Data Center GPU Max, such an atomic makes Intel's driver abort the process.
func TestAtomicsInHostMemoryAreRefusedWhereTheyFault(t *testing.T) {
	areRefused := func(t *testing.T) {
		r := start(t)
		refused(t, r.tally(must(memory.AllocPinned[uint32](r.dev, 1))(t)), devices.ErrUnsupported, "argument 2", "device memory")
		refused(t, r.tally(must(memory.AllocShared[uint32](r.dev, 1))(t)), devices.ErrUnsupported, "UnsafeSharedMigration")
		r.ok(r.tally(alloc[uint32](r, 1)))
	}
	if setup == "intel-pvc" {
		areRefused(t)
		return
	}
	maxOn25.run(t, areRefused)
}

func TestAtomicsWorkInSharedMemoryElsewhere(t *testing.T) {
	work := func(t *testing.T) {
		r := start(t)
		r.ok(r.tally(must(memory.AllocShared[uint32](r.dev, 1))(t)))
	}
	posing(t, []pose{a770On25, lnlOn26, b580On26}, work)
	maxOn25.run(t, work, "HOIST_UNSAFE_SHARED_MIGRATION=1")
}
