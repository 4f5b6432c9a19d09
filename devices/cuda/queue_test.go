//go:build !hoist_nogpu && linux && (amd64 || arm64)

package cuda

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
	"github.com/hoist-gpu/hoist/internal/test/headertest"
)

// fixture is a device, and a call of its driver that only tests need.
type fixture struct {
	*device
	fn struct {
		GetPriority ffi.Proc `c:"cuStreamGetPriority"`
	}
}

// onFakeDriver puts testdata/streams.c in the driver's place until the test ends.
func onFakeDriver(t *testing.T) *fixture {
	library := headertest.Library(t, "testdata/streams.c")
	var fake struct {
		Range        ffi.Proc `c:"cuCtxGetStreamPriorityRange"`
		Create       ffi.Proc `c:"cuStreamCreate"`
		WithPriority ffi.Proc `c:"cuStreamCreateWithPriority"`
		Synchronize  ffi.Proc `c:"cuStreamSynchronize"`
		Destroy      ffi.Proc `c:"cuStreamDestroy_v2"`
		Write        ffi.Proc `c:"cuStreamWriteValue64_v2"`
		Alloc        ffi.Proc `c:"cuMemHostAlloc"`
		Free         ffi.Proc `c:"cuMemFreeHost"`
		ErrorName    ffi.Proc `c:"cuGetErrorName"`
	}
	require.NoError(t, ffi.Load(library, &fake))
	f := &fixture{device: &device{api: new(cu.Caller), system: new(system), counts: true}}
	require.NoError(t, ffi.Load(library, &f.fn))
	before := cu.Fn
	cu.Fn = cu.Procs{
		CtxGetStreamPriorityRange: fake.Range, StreamCreate: fake.Create, StreamCreateWithPriority: fake.WithPriority,
		StreamSynchronize: fake.Synchronize, StreamDestroy: fake.Destroy, StreamWriteValue64: fake.Write,
		MemHostAlloc: fake.Alloc, MemFreeHost: fake.Free, GetErrorName: fake.ErrorName,
	}
	t.Cleanup(func() {
		assert.NoError(t, f.counters.close(f.device))
		cu.Fn = before
	})
	return f
}

func onGPU(t *testing.T) *fixture {
	if !strings.HasPrefix(os.Getenv("HOIST_DEVICE"), Name) {
		t.Skip("needs an NVIDIA GPU, and HOIST_DEVICE=cuda")
	}
	found, err := open(driver.Config{})
	require.NoError(t, err)
	f := &fixture{device: found[0].(*device)}
	require.NoError(t, ffi.Load("libcuda.so.1", &f.fn))
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func onBothDrivers(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("fake", func(t *testing.T) { test(t, onFakeDriver(t)) })
	t.Run("GPU", func(t *testing.T) { test(t, onGPU(t)) })
}

func (f *fixture) stream(t *testing.T, o driver.StreamOptions) driver.Stream {
	s, err := f.NewStream(o)
	require.NoError(t, err)
	return s
}

func (f *fixture) priority(handle uintptr) (int32, error) {
	var priority int32
	err := f.api.Do(&f.fn.GetPriority, handle, uintptr(unsafe.Pointer(&priority)))
	return priority, err
}

func handleOf(s driver.Stream) uintptr {
	if counting, ok := s.(*countingStream); ok {
		return counting.handle
	}
	return s.(*stream).handle
}

// countTo signals each number from first to last, and waits until s has reached the last.
func countTo(t *testing.T, s driver.Stream, first, last uint64) {
	counter := s.(driver.Counter)
	for n := first; n <= last; n++ {
		assert.NoError(t, counter.Signal(n))
	}
	assert.Eventually(t, func() bool { return counter.Reached() == last }, time.Minute, time.Millisecond)
}

func TestOnlyAHighPriorityStreamHasTheGreatestPriority(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, f *fixture) {
		high := f.stream(t, driver.StreamOptions{HighPriority: true})
		defer high.Close()
		plain := f.stream(t, driver.StreamOptions{})
		defer plain.Close()
		var greatest int32
		require.NoError(t, f.api.Do(&cu.Fn.CtxGetStreamPriorityRange, uintptr(unsafe.Pointer(new(int32))), uintptr(unsafe.Pointer(&greatest))))
		require.Negative(t, greatest)

		priority, err := f.priority(handleOf(high))
		require.NoError(t, err)
		assert.Equal(t, greatest, priority)
		priority, err = f.priority(handleOf(plain))
		require.NoError(t, err)
		assert.Zero(t, priority)
	})
}

func TestStreamsOnOneQueueCountApartAndCloseInEitherOrder(t *testing.T) {
	onBothDrivers(t, func(t *testing.T, f *fixture) {
		if !f.counts {
			t.Skip("this GPU's streams have no counter")
		}
		for closedFirst := range 2 {
			var pair [2]driver.Stream
			pair[0] = f.stream(t, driver.StreamOptions{})
			pair[1] = f.stream(t, driver.StreamOptions{SameQueueAs: pair[0]})
			require.Equal(t, handleOf(pair[0]), handleOf(pair[1]))

			var both sync.WaitGroup
			both.Go(func() { countTo(t, pair[0], 1, 100) })
			both.Go(func() { countTo(t, pair[1], 1, 200) })
			both.Wait()
			assert.EqualValues(t, 100, pair[0].(driver.Counter).Reached())
			assert.EqualValues(t, 200, pair[1].(driver.Counter).Reached())

			require.NoError(t, pair[closedFirst].Close())
			survivor := pair[1-closedFirst]
			countTo(t, survivor, 300, 300)
			require.NoError(t, survivor.Close())
		}
	})
}

// The real driver may crash when it is asked about a destroyed stream.
func TestTheLastStreamOnAQueueDestroysIt(t *testing.T) {
	f := onFakeDriver(t)
	first := f.stream(t, driver.StreamOptions{})
	second := f.stream(t, driver.StreamOptions{SameQueueAs: first})
	require.NoError(t, first.Close())
	third := f.stream(t, driver.StreamOptions{SameQueueAs: second})
	require.NoError(t, second.Close())
	_, err := f.priority(handleOf(first))
	require.NoError(t, err)

	require.NoError(t, third.Close())
	_, err = f.priority(handleOf(first))
	require.ErrorContains(t, err, "CUDA_ERROR_INVALID_HANDLE")
}

func TestStreamsWithoutACounterShareNoQueue(t *testing.T) {
	f := onFakeDriver(t)
	f.counts = false
	first := f.stream(t, driver.StreamOptions{HighPriority: true})
	defer first.Close()
	second := f.stream(t, driver.StreamOptions{HighPriority: true, SameQueueAs: first})
	defer second.Close()
	assert.NotEqual(t, handleOf(first), handleOf(second))
	priority, err := f.priority(handleOf(second))
	require.NoError(t, err)
	assert.Negative(t, priority)
}
