package conformance_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestABadLaunchNamesItsCauseAndTheStreamGoesOn(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 64)
	words, floats, longs := upload(r, data), alloc[float32](r, 64), alloc[uint64](r, 7)
	closed := alloc[float32](r, 64)
	viewOfClosed := must(closed.View(0, 8))(t)
	r.ok(closed.Close())
	odd := must(alloc[byte](r, 64).View(1, 33))(t)
	limits, one := must(r.kernel("mix_in").Limits(r.dev))(t), kernels.Over(1)
	a, n := float32(1), int32(1)
	pointer := "want *"
	if target.Backend == "cuda" {
		pointer = "want pointer"
	}
	mix := []any{words, uint32(1), int32(64)}
	local := func(l any) []any { return []any{words, words, l, n} }
	byValue := func(v any) []any { return []any{uint8(0), v, uint16(0), longs} }

	for _, c := range []struct {
		name, kernel string
		grid         kernels.Grid
		args         []any
		says         []string
	}{
		{"too few arguments", "saxpy", one, []any{a, floats, floats}, []string{"got 3", "want the 4"}},
		{"too many arguments", "saxpy", one, []any{a, floats, floats, n, n}, []string{"got 5", "want the 4"}},
		{"float64 for float", "saxpy", one, []any{1.0, floats, floats, n}, []string{"argument 1", "got float64", "want float32"}},
		{"an integer for float", "saxpy", one, []any{n, floats, floats, n}, []string{"argument 1", "got int32", "want float32"}},
		// Intel's driver accepts these two.
		{"one byte for int", "saxpy", one, []any{a, floats, floats, int8(1)}, []string{"argument 4", "got int8", "want int32"}},
		{"eight bytes for int", "saxpy", one, []any{a, floats, floats, int64(1)}, []string{"argument 4", "got int64", "want int32"}},
		{"a scalar for a pointer", "saxpy", one, []any{a, uint64(4096), floats, n}, []string{"argument 2", "got uint64", pointer}},
		{"a slice for a pointer", "saxpy", one, []any{a, []float32{1}, floats, n}, []string{"argument 2", "[]float32", "memory.Buffer"}},
		{"a buffer's address", "saxpy", one, []any{a, &floats, floats, n}, []string{"argument 2", "not its address"}},
		{"a buffer for a scalar", "saxpy", one, []any{floats, floats, floats, n}, []string{"argument 1", "Buffer[float32]"}},
		{"nil for a scalar", "saxpy", one, []any{a, floats, floats, nil}, []string{"argument 4", "got nil"}},
		{"a Go pointer for a scalar", "store", one, []any{words, new(int64), uint32(0)}, []string{"argument 2", "Go memory"}},
		{"a misaligned view", "saxpy", one, []any{a, odd, floats, n}, []string{"argument 2", "not aligned"}},
		{"the zero buffer", "saxpy", one, []any{a, floats, memory.Buffer[float32]{}, n}, []string{"argument 3", "never allocated"}},
		{"a struct of another size", "padded", one, byValue(struct{ A, B uint64 }{}), []string{"argument 2", "16 bytes"}},
		{"a struct with a pointer", "padded", one, byValue(struct{ A, B, C, D *int }{}), []string{"argument 2", "Go memory"}},
		{"a buffer for local memory", "reduce", one, local(words), []string{"argument 3", "kernels.Local"}},
		{"local memory for a pointer", "saxpy", one, []any{a, kernels.Local[float32](1), floats, n}, []string{"argument 2", "local memory"}},
		{"too much local memory", "reduce", one, local(kernels.Local[byte](target.LocalMemory + 1)), []string{"argument 3", "local memory"}},
		{"negative local memory", "reduce", one, local(kernels.Local[uint32](-1)), []string{"argument 3", "negative"}},
		{"local memory that overflows", "reduce", one, local(kernels.Local[uint32](math.MaxInt/2 + 2)), []string{"argument 3", "overflows"}},
		{"too much local memory in all", "mirror", one,
			[]any{words, kernels.Local[byte](target.LocalMemory/2 + 1), kernels.Local[byte](target.LocalMemory / 2)}, []string{"local memory"}},
		{"a group that is too wide", "mix_in", one.Group(target.MaxGroupSize[0] + 1), mix, []string{"group", "axis 0"}},
		{"a group with too many items", "mix_in", one.Group(limits.MaxGroupItems, 2), mix, []string{"group", fmt.Sprint(limits.MaxGroupItems)}},
		{"a group that overflows", "mix_in", one.Group(math.MaxInt, math.MaxInt, math.MaxInt), mix, []string{"group"}},
		{"an empty group", "mix_in", one.Group(0), mix, []string{"at least one item"}},
		{"a grid that overflows", "mix_in", kernels.Over(math.MaxInt), mix, []string{"groups along axis 0"}},
		{"too many groups", "mix_in", kernels.Groups(1, 1, math.MaxInt), mix, []string{"groups along axis 2"}},
		{"a negative grid", "mix_in", kernels.Over(4, -1), mix, []string{"negative"}},
		{"no dimensions", "mix_in", kernels.Over(), mix, []string{"1 to 3 dimensions"}},
		{"four dimensions", "mix_in", kernels.Over(1, 1, 1, 1), mix, []string{"1 to 3 dimensions"}},
		{"the zero grid", "mix_in", kernels.Grid{}, mix, []string{"zero Grid"}},
		{"a bad argument of an empty grid", "mix_in", kernels.Over(0), []any{words, 1.0, n}, []string{"argument 2"}},
	} {
		r.run(c.name, func(r *rig) {
			refused(r, r.s.Launch(r.kernel(c.kernel), c.grid, c.args...), devices.ErrBadArgument, append(c.says, c.kernel)...)
			r.stillWorks()
		})
	}
	r.run("other fields", func(r *rig) {
		need(r.T, target.Backend != "cuda", "an image that describes fields, which PTX does not")
		refused(r, r.s.Launch(r.kernel("padded"), one, byValue([4]float64{})...), devices.ErrBadArgument, "argument 2", "offset 0")
	})
	for _, b := range []memory.Buffer[float32]{closed, viewOfClosed} {
		refused(t, r.s.Launch(r.kernel("saxpy"), one, a, floats, b, n), devices.ErrClosed, "saxpy", "argument 3", "buffer")
	}
	r.mix(r.s, words, 5)
	expect(r, mixed(data, 5), words)
}

func TestAnotherDevicesBufferIsRefused(t *testing.T) {
	r := startWith(t, engine.Options{Devices: target.ID + "," + target.Backend + ",host"})
	mine, slice := alloc[uint32](r, 4), make([]uint32, 4)
	for _, dev := range append(r.eng.Devices()[1:], r.another().dev) {
		for _, k := range kinds {
			theirs := must(tryAlloc[uint32](dev, k, 4))(t)
			for _, err := range []error{
				r.s.Launch(r.kernel("store"), kernels.Over(1), theirs, int64(0), uint32(0)),
				queue.Upload(r.s, theirs, slice), queue.Download(r.s, slice, theirs),
				queue.Copy(r.s, mine, theirs), queue.Copy(r.s, theirs, mine),
				queue.Fill(r.s, theirs, 0), queue.Prefetch(r.s, theirs),
			} {
				refused(t, err, devices.ErrBadArgument, "belongs to "+dev.Info().ID)
			}
		}
	}
	r.stillWorks()
}

func TestABadAllocationNamesItsCause(t *testing.T) {
	r := start(t)
	for _, k := range kinds {
		refused(t, errOf(tryAlloc[byte](r.dev, k, -1)), devices.ErrBadArgument, "negative")
		refused(t, errOf(tryAlloc[uint64](r.dev, k, math.MaxInt/4+2)), devices.ErrBadArgument, "overflows")
		refused(t, errOf(tryAlloc[byte](r.dev, k, math.MaxInt)), devices.ErrOutOfMemory, fmt.Sprint(target.MaxAlloc))
		refused(t, errOf(tryAlloc[*int](r.dev, k, 1)), devices.ErrBadArgument, "Go memory")
		refused(t, errOf(tryAlloc[struct{ Name [2]string }](r.dev, k, 1)), devices.ErrBadArgument, "Go memory")
		refused(t, errOf(tryAlloc[any](r.dev, k, 1)), devices.ErrBadArgument, "Go memory")
		refused(t, errOf(tryAlloc[struct{}](r.dev, k, 1)), devices.ErrBadArgument, "no size")
	}
	refused(t, errOf(queue.Alloc[uint64](r.s, math.MaxInt)), devices.ErrBadArgument, "overflows")
	r.stillWorks()
}

func TestABadCopyOrViewNamesItsCause(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 8)
	b, pinned := upload(r, data), must(memory.AllocPinned[uint32](r.dev, 8))(t)
	view := func(from, to int) memory.Buffer[uint32] { return must(b.View(from, to))(t) }
	bad := func(err error, words ...string) { t.Helper(); refused(t, err, devices.ErrBadArgument, words...) }
	bad(queue.Upload(r.s, b, make([]uint32, 9)), "9", "8")
	bad(queue.Upload(r.s, b, nil), "0", "8")
	bad(queue.Download(r.s, make([]uint32, 7), b), "7", "8")
	bad(queue.Copy(r.s, view(0, 3), view(4, 8)), "3", "4")
	bad(queue.Copy(r.s, view(0, 4), view(3, 7)), "overlap")
	bad(queue.Copy(r.s, b, b), "overlap")
	bad(queue.Prefetch(r.s, b), "not shared")
	bad(pinned.Write(data[:7]), "7", "8")
	bad(b.Read(make([]uint32, 8)), "device memory")
	bad(b.Write(data), "device memory")
	bad(errOf(b.UnsafeSlice()), "device memory")
	for _, bounds := range [][2]int{{-1, 2}, {3, 2}, {0, 9}, {0, math.MaxInt}} {
		bad(errOf(b.View(bounds[0], bounds[1])), "view")
	}
	bad(errOf(view(2, 4).View(0, 3)), "view")
	bad(errOf(memory.Cast[uint64](view(0, 3))), "whole number")
	bad(errOf(memory.Cast[uint64](view(1, 3))), "aligned")
	bad(errOf(memory.Cast[*int](b)), "Go memory")
	bad(view(0, 8).Close(), "view")
	expect(r, data, b)
}

func TestEmptyCopiesAndGridsDoNothing(t *testing.T) {
	r := startTraced(t)
	data := random[uint32](r, 8)
	for _, k := range kinds {
		b := uploadTo(r, k, data)
		r.mix(r.s, b, 1)
		r.sync()
		none, end := must(tryAlloc[uint32](r.dev, k, 0))(t), must(b.View(8, 8))(t)
		commands := func() int { return r.log.count("AppendMemory", "Launch", "Memcpy", "Memset") }
		before := commands()
		for _, empty := range []memory.Buffer[uint32]{none, end} {
			assert.Zero(t, empty.Len())
			r.ok(queue.Upload(r.s, empty, nil))
			r.ok(queue.Download(r.s, nil, empty))
			r.ok(queue.Copy(r.s, empty, end))
			r.ok(queue.Fill(r.s, empty, 1))
		}
		for _, grid := range []kernels.Grid{kernels.Over(0), kernels.Over(8, 0), kernels.Over(8, 1, 0).Group(4), kernels.Groups(0)} {
			r.launch("mix_in", grid, b, uint32(1), int32(8))
		}
		r.sync()
		assert.Equal(t, before, commands())
		expect(r, mixed(data, 1), b)
	}
}

func TestNilAndZeroValuesAreErrors(t *testing.T) {
	r := start(t)
	bad := func(errs ...error) {
		t.Helper()
		for i, err := range errs {
			assert.ErrorIs(t, err, devices.ErrBadArgument, "call %d", i)
		}
	}
	b, slice, event := alloc[uint32](r, 1), []uint32{0}, must(r.s.RecordTimed())(t)
	r.sync()
	for _, eng := range []*engine.Engine{nil, {}} {
		bad(errOf(eng.NewStream()), errOf(eng.Load(testkernels.PTX())), eng.SetThreadLimit(1))
		assert.Empty(t, eng.Devices())
		assert.Empty(t, eng.Absent())
		assert.NoError(t, eng.Close())
	}
	for _, dev := range []devices.Device{nil, struct{ devices.Device }{r.dev}} {
		bad(errOf(queue.NewStream(dev)), errOf(memory.Alloc[byte](dev, 1)), errOf(memory.UsageOf(dev)), memory.Trim(dev),
			r.prog.Build(r.ctx, dev), errOf(r.kernel("empty").Limits(dev)))
	}
	for _, p := range []*kernels.Program{nil, {}} {
		bad(errOf(p.Kernel("empty")), p.Build(r.ctx, r.dev))
		assert.Empty(t, p.KernelNames())
		assert.NoError(t, p.Close())
	}
	for _, k := range []*kernels.Kernel{nil, {}} {
		bad(r.s.Launch(k, kernels.Over(1)), errOf(k.Limits(r.dev)), errOf(k.Occupancy(r.dev, 1, 0)))
		assert.Empty(t, k.Name())
	}
	for _, s := range []*queue.Stream{nil, {}} {
		bad(streamCalls(r, s, b, event)...)
		assert.Nil(t, s.Device())
		assert.NoError(t, s.Close())
	}
	for _, e := range []*queue.Event{nil, {}} {
		bad(e.Wait(r.ctx), errOf(e.Query()), e.Err(), r.s.WaitFor(e), errOf(queue.Elapsed(e, event)), errOf(queue.Elapsed(event, e)))
		r.receive(e.Done())
	}
	var zero memory.Buffer[uint32]
	bad(bufferCalls(r, zero, b, slice)...)
	assert.Zero(t, zero.Len())
	assert.Nil(t, zero.Device())
	assert.NoError(t, zero.Close())
	bad(r.s.Call(nil))
	r.stillWorks()
}

// streamCalls returns the result of each use of s. b has one element.
func streamCalls(r *rig, s *queue.Stream, b memory.Buffer[uint32], e *queue.Event) []error {
	return []error{
		s.Launch(r.kernel("empty"), kernels.Over(1)), s.Call(func(error) error { r.Error("a refused host function ran"); return nil }),
		s.Sync(r.ctx), errOf(s.Query()), errOf(s.Record()), errOf(s.RecordTimed()), s.WaitFor(e), errOf(queue.Alloc[byte](s, 1)),
		queue.Upload(s, b, []uint32{0}), queue.Download(s, []uint32{0}, b), queue.Copy(s, b, b), queue.Fill(s, b, 0), queue.Prefetch(s, b),
	}
}

// bufferCalls returns the result of each use of b.
func bufferCalls(r *rig, b, other memory.Buffer[uint32], slice []uint32) []error {
	return []error{
		errOf(b.View(0, 0)), errOf(memory.Cast[byte](b)), b.Read(slice), b.Write(slice), errOf(b.UnsafeSlice()), errOf(b.Address()),
		queue.Upload(r.s, b, slice), queue.Download(r.s, slice, b), queue.Copy(r.s, b, other), queue.Copy(r.s, other, b),
		queue.Fill(r.s, b, 0), queue.Prefetch(r.s, b),
	}
}
