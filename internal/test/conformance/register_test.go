package conformance_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// registers reports a driver that can pin the process's memory. For Level Zero's, that came with API 1.14.
func registers() bool {
	return !onLevelZero() || slices.Contains(target.FastPaths, "single-call launches")
}

func startRegistering(t *testing.T) *rig {
	t.Helper()
	need(t, registers(), "a driver that pins the process's memory")
	return start(t)
}

// ownPages is a count of uint32s for which Go's allocator gives a slice pages of its own.
const ownPages = 1 << 14

func TestADriverThatCannotRegisterSaysSo(t *testing.T) {
	need(t, !registers(), "an older Level Zero driver")
	r := start(t)
	err := errOf(memory.Register(r.dev, make([]byte, 1<<16), func() { t.Error("a refused buffer was released") }))
	refused(t, err, devices.ErrUnsupported, "ZE_extension_external_memmap_sysmem", "queue.Upload")
	r.stillWorks()
}

func TestARegisteredSliceIsCopiedWithoutStaging(t *testing.T) {
	r := startRegistering(t)
	for _, part := range [][2]int{{0, ownPages}, {1, 2}, {1023, 1025}, {5, 3 << 20}} {
		whole := random[uint32](r, part[1]+ownPages)
		want, data := slices.Clone(whole), whole[part[0]:part[1]]
		copy(want[part[0]:], mixed(data, 1, 2))
		b, onDevice := must(memory.Register(r.dev, data, nil))(t), alloc[uint32](r, len(data))
		r.ok(queue.Copy(r.s, onDevice, b))
		r.mix(r.s, onDevice, 1)
		r.ok(queue.Copy(r.s, b, onDevice))
		r.mix(r.s, b, 2)
		r.sync()
		same(t, want, whole)
		r.ok(b.Close())
	}
	pinned := r.usage().Pinned
	assert.Zero(t, pinned.Hits+pinned.Misses, "requests for staging")
}

func TestARegisteredBufferActsAsAPinnedOne(t *testing.T) {
	r := startRegistering(t)
	data, fresh, got := random[uint32](r, ownPages), random[uint32](r, ownPages), make([]uint32, ownPages)
	b := must(memory.Register(r.dev, data, nil))(t)
	assert.Same(t, &data[0], &must(b.UnsafeSlice())(t)[0])
	r.ok(b.Write(fresh))
	assert.Equal(t, fresh, data)
	r.ok(queue.Fill(r.s, b, 0x01020304))
	expect(r, slices.Repeat([]uint32{0x01020304}, ownPages), b)
	r.ok(queue.Copy(r.s, b, uploadTo(r, pinnedMemory, fresh)))
	r.sync()
	r.ok(b.Read(got))
	same(t, fresh, got)
}

func TestARegisteredSliceStaysPinnedUntilItsLastCommand(t *testing.T) {
	needExecution(t)
	startRegistering(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, released := random[uint32](r, ownPages), make(chan struct{})
		want, dst := slices.Clone(data), alloc[uint32](r, ownPages)
		b, slice := must(memory.Register(r.dev, data, func() { close(released) }))(r), weak.Make(&data[0])
		r.ok(queue.Copy(r.s, dst, b))
		r.ok(queue.Fill(r.s, dst, 0))
		r.sync()
		release := block(r.s)
		r.ok(queue.Copy(r.s, dst, b))
		r.ok(b.Close())
		runtime.GC()
		assert.NotNil(r, slice.Value(), "the collector has taken the slice")
		assert.False(r, isClosed(released))
		release()
		r.receive(released)
		expect(r, want, dst)
		r.afterGC("the closed buffer has let go of the slice", func() bool { return slice.Value() == nil })
		runtime.KeepAlive(b)
	})
}

func TestMemoryIsRegisteredOnceAtATime(t *testing.T) {
	r := startRegistering(t)
	data := random[uint32](r, 4*ownPages)
	b := must(memory.Register(r.dev, data[ownPages:2*ownPages+1], nil))(t)
	for _, again := range [][]uint32{data, data[:ownPages+1], data[2*ownPages:], data[ownPages+5:][:1]} {
		refused(t, errOf(memory.Register(r.dev, again, nil)), devices.ErrBadArgument, "still registered", "take views")
	}
	other := r.another()
	refused(t, errOf(memory.Register(other.dev, data, nil)), devices.ErrBadArgument, "still registered")

	neighbour, err := memory.Register(r.dev, data[2*ownPages+1:], nil)
	if onLevelZero() {
		refused(t, err, devices.ErrBadArgument, "shares a page")
	} else {
		r.ok(err)
		r.ok(b.Close())
		dst := alloc[uint32](r, neighbour.Len())
		r.ok(queue.Copy(r.s, dst, neighbour))
		expect(r, data[2*ownPages+1:], dst)
	}
	r.ok(errors.Join(b.Close(), neighbour.Close()))
	must(memory.Register(r.dev, data, nil))(t)
	r.ok(r.eng.Close())
	expect(other, data, must(memory.Register(other.dev, data, nil))(t))
}

func TestOnlyARegisteredBufferWithoutAReleaseIsClosedWhenUnreachable(t *testing.T) {
	r := startRegistering(t)
	kept, dropped, released := make([]uint32, ownPages), make([]uint32, ownPages), make(chan struct{})
	must(memory.Register(r.dev, kept, func() { close(released) }))(t)
	must(memory.Register(r.dev, dropped, nil))(t)
	r.afterGC("the slice can be registered again", func() bool { return errOf(memory.Register(r.dev, dropped, nil)) == nil })
	runtime.GC()
	assert.False(t, isClosed(released))
	r.ok(r.eng.Close())
	assert.True(t, isClosed(released))
}

func TestRegisterRefusesWhatItCannotPin(t *testing.T) {
	r := startRegistering(t)
	refused(t, errOf(memory.Register(r.dev, []string{"a"}, nil)), devices.ErrBadArgument, "element type")
	refused(t, errOf(memory.Register(nil, []byte{1}, nil)), devices.ErrBadArgument, "device is nil")
	empty := must(memory.Register[uint32](r.dev, nil, nil))(t)
	r.ok(queue.Copy(r.s, alloc[uint32](r, 0), empty))
	r.ok(empty.Read(nil))
	if !onCPU() {
		pinned := must(must(memory.AllocPinned[uint32](r.dev, ownPages))(t).UnsafeSlice())(t)
		refused(t, errOf(memory.Register(r.dev, pinned, nil)), devices.ErrBadArgument, "already pinned")
	}
	if onFake() {
		data := make([]uint32, ownPages)
		fake.GPU(0).Fail(fakedriver.Register, 1, devices.ErrOutOfMemory)
		refused(t, errOf(memory.Register(r.dev, data, nil)), devices.ErrOutOfMemory)
		r.ok(must(memory.Register(r.dev, data, nil))(t).Close())
	}
	r.stillWorks()
}

func TestASliceCanBeRegisteredAgainOnceItsCommandsHaveFinished(t *testing.T) {
	r := startRegistering(t)
	data, dst := make([]uint32, ownPages), alloc[uint32](r, ownPages)
	for range 200 {
		b := must(memory.Register(r.dev, data, nil))(t)
		r.ok(queue.Copy(r.s, dst, b))
		r.ok(b.Close())
		r.sync()
	}
	again := make(chan error, 1)
	r.ok(must(memory.Register(r.dev, data, func() { again <- errOf(memory.Register(r.dev, data, nil)) }))(t).Close())
	assert.NoError(t, <-again, "in its own release")
}

func TestACopyWithinARegisteredSliceIsRefusedIfItOverlaps(t *testing.T) {
	need(t, registers(), "a driver that pins the process's memory")
	r := startWith(t, engine.Options{Devices: target.ID + ",host"})
	const n = ownPages
	data := random[uint32](r, 2*n)
	first, shifted := must(must(memory.Register(r.dev, data, nil))(t).View(0, n))(t), data[n-1:][:n]
	for _, err := range []error{first.Write(shifted), first.Read(shifted), queue.Upload(r.s, first, shifted), queue.Download(r.s, shifted, first)} {
		refused(t, err, devices.ErrBadArgument, "overlap")
	}
	if !onCPU() {
		onCPU := must(memory.Register(r.eng.Devices()[1], shifted, nil))(t)
		refused(t, queue.CopyPeer(r.s, onCPU, first), devices.ErrBadArgument, "overlap")
	}
	r.ok(queue.Download(r.s, data[n:], first))
	r.sync()
	same(t, data[:n], data[n:])
}
