package reliability

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// ownPages is a count of uint32s for which Go's allocator gives a slice pages of its own.
const ownPages = 1 << 14

const registeredMemory = "registered memory"

func TestASliceThatTheDriverDoesNotUnpinIsNeverCollected(t *testing.T) {
	need(t, onTestDriver() && slices.Contains(target.FastPaths, registeredMemory), "a test driver with "+registeredMemory)
	defer zetest.Restore()
	eng := must(engine.Open(engine.Options{Devices: target.ID, Logger: quiet}))(t)
	data := make([]uint32, ownPages)
	pinned := weak.Make(&data[0])
	b := must(memory.Register(eng.Devices()[0], data, nil))(t)
	zetest.Fail("zeMemFree", 1, zetest.OutOfDeviceMemory)
	assert.NoError(t, b.Close())
	require.ErrorIs(t, eng.Close(), devices.ErrOutOfMemory)
	runtime.GC()
	assert.NotNil(t, pinned.Value(), "Go may give the pinned pages to another slice")
}

// What follows are the stages of the sweep that share a device with another library. That library
// makes no calls of the driver here, since the sweep would count and fail them with Hoist's.

// releasedOnce makes a buffer with a release function, which must have been called
// once when the engine has closed, or never if the buffer could not be made.
func (w *work) releasedOnce(adopt func(release func()) (memory.Buffer[uint32], error)) memory.Buffer[uint32] {
	var calls atomic.Int32
	b, err := adopt(func() { calls.Add(1) })
	want := int32(1)
	if err != nil {
		want = 0
	}
	w.late = append(w.late, func() error {
		if got := calls.Load(); got != want {
			return fmt.Errorf("%w: release was called %d times, want %d", errWrong, got, want)
		}
		return nil
	})
	return get(b, err)
}

// native lends a stream between copies on the copy engine, and again behind a host function.
func (w *work) native() {
	s, data := w.stream(), words(chunk/4, 10)
	b := w.upload(s, data)
	var calls atomic.Int32
	count := func(queue.Handles) error { calls.Add(1); return nil }
	try(s.Native(count, b))
	w.expect(s, data, b)
	try(queue.Fill(s, b, 7))
	open := make(chan struct{})
	try(s.Call(func(error) error { <-open; return nil }))
	err := s.Native(count, b)
	close(open)
	try(err)
	w.expect(s, slices.Repeat([]uint32{7}, len(data)), b)
	if calls.Load() != 2 {
		try(fmt.Errorf("%w: two native functions made %d calls", errWrong, calls.Load()))
	}
}

// importing closes one imported buffer while a copy may be using it, and leaves another to the engine.
func (w *work) importing() {
	s, data := w.stream(), words(100, 11)
	// Memory of Hoist's own stands in for the library's. Its address keeps it open until the engine closes.
	owner := get(memory.Alloc[uint32](w.dev, 2*len(data)))
	half := func(i int) memory.Buffer[uint32] {
		address := get(get(owner.View(i*len(data), (i+1)*len(data))).Address())
		return w.releasedOnce(func(release func()) (memory.Buffer[uint32], error) {
			return memory.Import[uint32](w.dev, uintptr(address), len(data), release)
		})
	}
	x, y := half(0), half(1)
	try(cmp.Or(queue.Upload(s, x, data), queue.Copy(s, y, x), x.Close()))
	w.expect(s, data, y)
}

// registering does the same with registered slices.
func (w *work) registering() {
	const n = ownPages
	register := func(data []uint32) memory.Buffer[uint32] {
		return w.releasedOnce(func(release func()) (memory.Buffer[uint32], error) { return memory.Register(w.dev, data, release) })
	}
	s, got := w.stream(), make([]uint32, n)
	src, between, dst := register(words(n, 12)), get(memory.Alloc[uint32](w.dev, n)), register(got)
	try(cmp.Or(queue.Copy(s, between, src), src.Close(), queue.Copy(s, dst, between)))
	try(s.Sync(w.ctx))
	try(compare(words(n, 12), got))
}
