package conformance_test

import (
	"encoding/binary"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// loadFeature replaces r's program with the SPIR-V and PTX of the modules.
func (r *rig) loadFeature(modules ...string) {
	r.Helper()
	r.prog = must(r.eng.Load(features.Portable(modules...)...))(r)
}

// countingSource is the module globals, from one packed file, with its Go twin.
func countingSource() kernels.Source {
	counter, table, primes := int32(7), [16]uint32{}, [4]int16{2, 3, 5, 7}
	return kernels.Source{
		Images: features.Images("globals.hoist"),
		Vars:   map[string]any{"counter": &counter, "table": &table, "primes": &primes},
		Funcs: map[string]any{"count": func(_ kernels.Group, out []int32, i int32) {
			counter = counter*2 + int32(primes[i&3])
			table[i&15]++
			out[0] = counter
		}},
	}
}

func startCounting(t *testing.T, opts engine.Options) *rig {
	t.Helper()
	r := startWith(t, opts)
	r.prog = must(r.eng.LoadSource(countingSource()))(t)
	return r
}

func globalOf[T any](r *rig, name string) memory.Buffer[T] {
	r.Helper()
	return must(must(globals.LookupArray[T](r.prog, name))(r).On(r.dev))(r)
}

func TestGlobalsAreReadAndWrittenInStreamOrder(t *testing.T) {
	r := startCounting(t, engine.Options{})
	counter := must(must(globals.Lookup[int32](r.prog, "counter"))(t).On(r.dev))(t)
	table, out := globalOf[uint32](r, "table"), alloc[int32](r, 1)
	expect(r, []int32{7}, counter)
	expect(r, make([]uint32, 16), table)
	expect(r, []int16{2, 3, 5, 7}, globalOf[int16](r, "primes"))

	data, seen := random[uint32](r, 16), make([]int32, 3)
	r.ok(queue.Upload(r.s, table, data))
	r.launch("count", kernels.Over(1), out, int32(1))
	r.ok(queue.Download(r.s, seen[:1], counter))
	r.ok(queue.Upload(r.s, counter, []int32{100}))
	r.launch("count", kernels.Over(1), out, int32(2))
	r.ok(queue.Download(r.s, seen[1:2], counter))
	r.ok(queue.Fill(r.s, counter, -10))
	r.launch("count", kernels.Over(1), out, int32(15))
	r.ok(queue.Download(r.s, seen[2:], out))
	r.sync()
	same(t, []int32{17, 205, -13}, seen)
	for _, i := range []int{1, 2, 15} {
		data[i]++
	}
	expect(r, data, table)
	expect(r, data[14:], must(table.View(14, 16))(t))

	// A global is a buffer like any other.
	r.launch("count", kernels.Over(1), must(memory.Cast[int32](table))(t), int32(4))
	expect(r, []int32{-24}, must(globalOf[int32](r, "table").View(0, 1))(t))
}

func TestAGlobalsNameAndSizeAreChecked(t *testing.T) {
	r := startCounting(t, engine.Options{})
	refused(t, errOf(globals.Lookup[int32](r.prog, "absent")), devices.ErrNotFound, "absent", "counter, primes, table")
	refused(t, errOf(globals.Lookup[int64](r.prog, "counter")), devices.ErrBadArgument, "counter has 4 bytes", "int64 has 8")
	refused(t, errOf(globals.Lookup[uint32](r.prog, "table")), devices.ErrBadArgument, "64 bytes")
	refused(t, errOf(globals.LookupArray[[3]uint32](r.prog, "table")), devices.ErrBadArgument, "64 bytes", "12")
	refused(t, errOf(globals.Lookup[*int](r.prog, "primes")), devices.ErrBadArgument, "Go memory")
	refused(t, errOf(globals.Lookup[int32](nil, "counter")), devices.ErrBadArgument, "nil")
	whole := must(globals.Lookup[[16]uint32](r.prog, "table"))(t)
	assert.Equal(t, 1, must(whole.On(r.dev))(t).Len())
	refused(t, errOf(whole.On(nil)), devices.ErrBadArgument)
	refused(t, errOf(whole.On(r.another().dev)), devices.ErrBadArgument, "another engine")
	for _, v := range []*globals.Var[int32]{nil, {}} {
		refused(t, errOf(v.On(r.dev)), devices.ErrBadArgument, "nil")
	}
	for _, v := range []any{nil, 1, (*int32)(nil), new(string), new(struct{})} {
		src := countingSource()
		src.Vars["odd"] = v
		refused(t, errOf(r.eng.LoadSource(src)), devices.ErrBadArgument, "Go variable odd")
	}
}

func TestAConstantGlobalRefusesWrites(t *testing.T) {
	need(t, onLevelZero(), "SPIR-V: CUDA's __constant__ memory and Go variables may be written")
	r := startCounting(t, engine.Options{})
	primes := globalOf[int16](r, "primes")
	for _, err := range []error{
		queue.Upload(r.s, primes, make([]int16, 4)), queue.Fill(r.s, must(primes.View(1, 2))(t), 0),
		queue.Copy(r.s, primes, alloc[int16](r, 4)), queue.CopyPeer(r.s, primes, alloc[int16](r, 4)),
	} {
		refused(t, err, devices.ErrBadArgument, "constant")
	}
	expect(r, []int16{2, 3, 5, 7}, primes)
}

func TestEachDeviceHasItsOwnGlobals(t *testing.T) {
	needGPU(t)
	r := startCounting(t, engine.Options{Devices: target.ID + "," + target.Backend + ",host"})
	var rigs []*rig
	for i, dev := range r.eng.Devices() {
		on := r.on(dev)
		r.ok(queue.Upload(on.s, globalOf[int32](on, "counter"), []int32{int32(10 * i)}))
		on.launch("count", kernels.Over(1), alloc[int32](on, 1), int32(0))
		on.sync()
		rigs = append(rigs, on)
	}
	for i, on := range rigs {
		expect(on, []int32{int32(20*i + 2)}, globalOf[int32](on, "counter"))
	}
}

func TestAGoVariableIsTheCPUsGlobal(t *testing.T) {
	r := startWith(t, engine.Options{Devices: "host," + target.ID})
	src, level := countingSource(), 1.5
	src.Vars["level"] = &level
	delete(src.Vars, "table")
	r.prog = must(r.eng.LoadSource(src))(t)
	r.ok(queue.Upload(r.s, globalOf[float64](r, "level"), []float64{2.5}))
	r.sync()
	assert.Equal(t, 2.5, level)
	refused(t, errOf(must(globals.LookupArray[uint32](r.prog, "table"))(t).On(r.dev)), devices.ErrNoImage, "global table")
	for _, gpu := range r.eng.Devices()[1:] {
		refused(t, errOf(must(globals.Lookup[float64](r.prog, "level"))(t).On(gpu)), devices.ErrNoImage, "only in Go")
	}
}

func TestAGlobalClosesWithItsProgramAfterItsCommands(t *testing.T) {
	needExecution(t)
	r := startCounting(t, engine.Options{})
	v := must(globals.Lookup[int32](r.prog, "counter"))(t)
	counter, got := must(v.On(r.dev))(t), []int32{0}
	refused(t, counter.Close(), devices.ErrBadArgument)
	release := r.hold(r.s)
	r.ok(queue.Upload(r.s, counter, []int32{20}))
	r.launch("count", kernels.Over(1), alloc[int32](r, 1), int32(0))
	r.ok(queue.Download(r.s, got, counter))
	r.ok(r.prog.Close())
	refused(t, queue.Fill(r.s, counter, 0), devices.ErrClosed)
	refused(t, errOf(v.On(r.dev)), devices.ErrClosed)
	refused(t, errOf(globals.Lookup[int32](r.prog, "counter")), devices.ErrClosed)
	release()
	r.sync()
	assert.Equal(t, []int32{42}, got)
}

func TestAGlobalKeepsItsProgramOpen(t *testing.T) {
	r := startCounting(t, engine.Options{})
	counter := globalOf[int32](r, "counter")
	r.prog = nil
	for range 3 {
		runtime.GC()
		expect(r, []int32{7}, counter)
	}
}

func TestUnloadingResetsGlobals(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	for round := range 3 {
		r.loadFeature("globals")
		counter := globalOf[int32](r, "counter")
		expect(r, []int32{7}, counter)
		r.ok(queue.Fill(r.s, counter, 1))
		r.ok(r.prog.Close())
		r.sync()
		r.eventually("the module is unloaded", func() bool { return r.log.unloads() == round+1 })
	}
}

func TestProgramDataIsFilledAtLoad(t *testing.T) {
	needGPU(t)
	const heap = 1 << 20
	for _, c := range []struct {
		name, module string
		words, heap  int
	}{{"whole", "openmp", 8, 0}, {"with a heap", "openmp", 8, heap}, {"short", "openmp-short", 3, heap}} {
		t.Run(c.name, func(t *testing.T) {
			r := startWith(t, engine.Options{Devices: "host," + target.ID, ThreadLimit: 48, OpenMPHeap: int64(c.heap)})
			r = r.on(r.eng.Devices()[1])
			r.loadFeature(c.module)
			r.ok(r.prog.Build(r.ctx, r.dev))
			hasHeap := c.heap > 0 && c.words == 8
			assert.Equal(t, hasHeap, r.usage().Device.InUse >= heap, "only a block that can tell of a heap gets one")
			out := alloc[uint64](r, c.words+1)
			r.launch("read_block", kernels.Over(1), out, int32(c.words))
			words := download(r, out)
			expect(r, []uint64{1, 1, 1, 1, 1, 1, 1, 1}, globalOf[uint64](r, "before"))
			expect(r, []uint64{3, 3, 3, 3, 3, 3, 3, 3}, globalOf[uint64](r, "after"))
			if executes() {
				checkProgramData(r, words[:c.words], c.heap)
			}
			if hasHeap {
				sum := alloc[uint32](r, 1)
				r.launch("use_heap", kernels.Over(1), sum, uint32(20))
				expect(r, []uint32{41}, sum)
				r.ok(r.prog.Close())
				r.eventually("the heap is freed", func() bool { return r.usage().Device.InUse < heap })
			}
		})
	}
}

func checkProgramData(r *rig, words []uint64, heap int) {
	field := func(offset int) int { return int(binary.LittleEndian.Uint32(layout.Bytes(words)[offset:])) }
	assert.Equal(r, []int{1, 2, 1}, []int{field(0), field(4), field(8)}, "initialized, devices, and this one's number")
	assert.Equal(r, target.ComputeUnits*target.ThreadsPerUnit, field(12)*field(16), "EUs and their threads")
	if len(words) == 8 {
		assert.Equal(r, uint64(heap), words[4]-words[3], "the heap's size")
		assert.Equal(r, heap > 0, words[3] != 0)
		assert.Equal(r, 48, field(56), "the thread limit")
	}
}
