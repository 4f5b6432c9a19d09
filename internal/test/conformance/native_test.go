package conformance_test

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/internal/test/otherlib"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func nothingNative(queue.Handles) error { return nil }

// sandwich enqueues a launch on a, the library's copy from a to b, and a launch on b. It returns what b then holds.
func (r *rig) sandwich(a, b memory.Buffer[uint32], inA []uint32) (inB []uint32) {
	r.Helper()
	r.mix(r.s, a, 1)
	r.ok(nativeCopy(r.s, b, a))
	r.mix(r.s, b, 2)
	return mixed(inA, 1, 2)
}

func TestANativeCommandRunsBetweenTwoOfHoists(t *testing.T) {
	r := start(t)
	// The large size takes a copy engine where there is one.
	for _, n := range []int{1, 1000, 3 << 20} {
		data := random[uint32](r, n)
		a, b := upload(r, data), alloc[uint32](r, n)
		r.ok(nativeCopy(r.s, b, a))
		expect(r, data, b)
		expect(r, r.sandwich(a, b, data), b)
	}
}

func TestANativeCommandKeepsItsPlaceBehindWhatIsHeldUp(t *testing.T) {
	startRunning(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data := random[uint32](r, 1000)
		a, b := upload(r, data), alloc[uint32](r, len(data))
		r.ok(nativeCopy(r.s, b, a))
		r.sync()
		release := block(r.s)
		r.sandwich(a, b, data)
		want := r.sandwich(b, a, mixed(data, 1, 2))
		assert.False(r, must(r.s.Query())(r))
		release()
		expect(r, want, a)
	})
}

func TestANativeCommandFollowsABatchAndAnEvent(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 1000)
	a, b, other := upload(r, data), alloc[uint32](r, len(data)), r.stream()
	r.batch(func() {
		for range 9 {
			r.mix(r.s, a, 7)
		}
		data = r.sandwich(a, b, mixed(data, 7, 7, 7, 7, 7, 7, 7, 7, 7))
	})
	r.ok(other.WaitFor(must(r.s.Record())(t)))
	r.ok(nativeCopy(other, a, b))
	r.ok(r.s.WaitFor(must(other.Record())(t)))
	expect(r, data, a)
}

func TestSyncWaitsForANativeCommandThatComesLast(t *testing.T) {
	needGPU(t)
	r := startRunning(t)
	data := random[uint32](r, 1000)
	src, dst := upload(r, data), must(memory.AllocPinned[uint32](r.dev, len(data)))(t)
	r.ok(nativeCopy(r.s, dst, src))
	r.sync()
	r.ok(dst.Write(make([]uint32, len(data))))
	release := r.stall(r.s)
	r.ok(nativeCopy(r.s, dst, src))
	assert.False(t, must(r.s.Query())(t))
	release()
	r.sync()
	got := make([]uint32, len(data))
	r.ok(dst.Read(got))
	same(t, data, got)
}

func TestNativeGivesTheHandlesAndTheAddresses(t *testing.T) {
	r := start(t)
	whole := alloc[uint32](r, 100)
	view, pinned := must(whole.View(10, 20))(t), must(memory.AllocPinned[float64](r.dev, 3))(t)
	var got queue.Handles
	r.ok(r.s.Native(func(h queue.Handles) error {
		got = h
		got.Addresses = slices.Clone(h.Addresses)
		return nil
	}, whole, nil, view, pinned))
	if !onCPU() {
		assert.NotZero(t, got.Stream, "on an idle stream the function has run when Native returns")
	}
	r.sync()
	base := uintptr(must(whole.Address())(t))
	assert.Equal(t, []uintptr{base, 0, base + 40, uintptr(must(pinned.Address())(t))}, got.Addresses)
	assert.Equal(t, target.Backend, got.Backend)
	assert.Equal(t, !onCPU(), got.Context != 0)
	assert.Equal(t, onLevelZero(), got.Driver != 0)
	assert.Equal(t, !onLevelZero() || slices.Contains(target.FastPaths, "in-order lists"), got.InOrder)
}

func TestANativeFunctionsBuffersOutliveTheirClose(t *testing.T) {
	startRunning(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data := random[uint32](r, 1000)
		src, dst := upload(r, data), alloc[uint32](r, len(data))
		r.ok(nativeCopy(r.s, dst, alloc[uint32](r, len(data))))
		r.sync()
		release := block(r.s)
		r.ok(nativeCopy(r.s, dst, src))
		r.ok(src.Close())
		assert.GreaterOrEqual(r, r.usage().Device.Pending, int64(4*len(data)))
		release()
		expect(r, data, dst)
	})
}

func TestANativeFunctionThatFailsIsAFaultAndKeepsTheOrder(t *testing.T) {
	errLibrary := errors.New("the library gave up")
	endings := map[string]struct {
		end  func() error
		text string
	}{
		"an error": {func() error { return errLibrary }, errLibrary.Error()},
		"a panic":  {func() error { panic("out of handles") }, "panic: out of handles"},
		"Goexit":   {func() error { runtime.Goexit(); return nil }, "Goexit"},
	}
	r := start(t)
	for name, ending := range endings {
		for place, held := range map[string]bool{"at once": false, "behind a host function": true} {
			r.run(name+" "+place, func(r *rig) {
				data := random[uint32](r, 1000)
				a, b, release := upload(r, data), alloc[uint32](r, len(data)), func() {}
				if held {
					release = r.hold(r.s)
				}
				r.mix(r.s, a, 1)
				returned := make(chan struct{})
				go func() {
					defer close(returned)
					assert.NoError(r, r.s.Native(func(h queue.Handles) error {
						assert.NoError(r, otherlib.Copy(h, h.Addresses[0], h.Addresses[1], 4*len(data)))
						return ending.end()
					}, b, a))
				}()
				r.receive(returned)
				r.mix(r.s, b, 2)
				release()
				err := r.s.Sync(r.ctx)
				assert.ErrorContains(r, err, "a native function: ")
				assert.ErrorContains(r, err, ending.text)
				expect(r, mixed(data, 1, 2), b)
			})
		}
	}
}

func TestCommandsFromElsewhereFollowARunningNativeFunction(t *testing.T) {
	r := start(t)
	data := random[uint32](r, 1000)
	a, b := upload(r, data), alloc[uint32](r, len(data))
	earlier := must(r.s.Record())(t)
	begun, open := make(chan struct{}), make(chan struct{})
	release := r.gate(func() { close(open) })
	native := r.background(func() error {
		return r.s.Native(func(h queue.Handles) error {
			close(begun)
			<-open
			return otherlib.Copy(h, h.Addresses[0], h.Addresses[1], 4*len(data))
		}, b, a)
	})
	r.receive(begun)
	r.mix(r.s, b, 5)
	r.ok(nativeCopy(r.s, a, b))
	synced := r.background(func() error { return r.s.Sync(r.ctx) })
	r.ok(earlier.Wait(r.ctx))
	for range 100 {
		require.False(t, must(r.s.Query())(t))
	}
	release()
	r.ok(cmp.Or(native(), synced()))
	expect(r, mixed(data, 5), a)
}

func TestANativeFunctionMayAllocateAndCloseBuffers(t *testing.T) {
	r := start(t)
	named := alloc[uint32](r, 100)
	r.ok(r.s.Native(func(queue.Handles) error {
		fresh, err := memory.Alloc[byte](r.dev, 1<<20)
		return errors.Join(err, fresh.Close(), named.Close(), memory.Trim(r.dev))
	}, named))
	r.stillWorks()
}

func TestAWorkspaceThatANativeFunctionAllocatesSpoilsNoLaterCommand(t *testing.T) {
	r := startRunning(t)
	const n = 1000
	data, got := random[uint32](r, n), make([]uint32, n)
	closedEarly, zeros := upload(r, data), upload(r, make([]uint32, n))
	release := r.hold(r.s)
	r.ok(r.s.Native(func(h queue.Handles) error {
		workspace, errAlloc := queue.Alloc[uint32](r.s, n)
		addr, err := workspace.Address()
		if err != nil {
			return errors.Join(errAlloc, err)
		}
		return otherlib.Copy(h, uintptr(addr), h.Addresses[0], 4*n)
	}, zeros))
	r.ok(queue.Download(r.s, got, closedEarly))
	r.ok(closedEarly.Close())
	release()
	r.sync()
	same(t, data, got)
}

func TestASlowNativeFunctionHoldsUpNoOtherStream(t *testing.T) {
	r := start(t)
	other, begun, open := r.stream(), make(chan struct{}), make(chan struct{})
	release := r.gate(func() { close(open) })
	slow := r.background(func() error {
		return r.s.Native(func(queue.Handles) error { close(begun); <-open; return nil })
	})
	r.receive(begun)
	// An old Level Zero driver makes this one wait.
	made := r.background(func() error { return errOf(queue.NewStream(r.dev)) })
	for range 200 {
		r.ok(other.Native(nothingNative))
		r.ok(other.Sync(r.ctx))
		runtime.Gosched()
	}
	release()
	r.ok(cmp.Or(slow(), made()))
}

func TestAnEngineThatWaitsForEachCommandReturnsANativeFunctionsError(t *testing.T) {
	r := startWith(t, engine.Options{Mode: engine.Sync})
	assert.EqualError(t, r.s.Native(func(queue.Handles) error { return errOfAJob }), "a native function: "+errOfAJob.Error())
	r.stillWorks()
}

func TestNativeFunctionsOfManyGoroutinesTakeTurns(t *testing.T) {
	r := start(t)
	rounds, running := scaled(100), 0
	data := random[uint32](r, 64)
	var results [8]memory.Buffer[uint32]
	r.concurrently(len(results), func(i int) error {
		a, b := upload(r, data), alloc[uint32](r, len(data))
		for range rounds {
			r.mix(r.s, a, 3)
			r.ok(r.s.Native(func(h queue.Handles) error {
				running++ // The race detector shows whether two run at once.
				return otherlib.Copy(h, h.Addresses[0], h.Addresses[1], 4*len(data))
			}, b, a))
			a, b = b, a
		}
		results[i] = a
		return nil
	})
	for _, result := range results {
		expect(r, mixed(data, slices.Repeat([]uint32{3}, rounds)...), result)
	}
	assert.Equal(t, len(results)*rounds, running)
}

func TestNativeWorksInJobsThatAreAloneOrMerged(t *testing.T) {
	r := start(t)
	q, mix := r.jobQueue(queue.JobQueueOptions{}), r.kernel("mix_in")
	job := func(data []uint32) func(*queue.Job) ([]uint32, error) {
		return func(j *queue.Job) ([]uint32, error) {
			a, errA := queue.Scratch[uint32](j, len(data))
			b, errB := queue.Scratch[uint32](j, len(data))
			s, grid, n, got := j.Stream(), kernels.Over(len(data)), int32(len(data)), make([]uint32, len(data))
			return got, cmp.Or(errA, errB, queue.Upload(s, a, data), s.Launch(mix, grid, a, uint32(1), n),
				nativeCopy(s, b, a), s.Launch(mix, grid, b, uint32(2), n), queue.Download(s, got, b))
		}
	}
	for range 20 {
		data := random[uint32](r, 100)
		same(t, mixed(data, 1, 2), jobResult(r, submitJob(r, q, anyJob, job(data))))
	}
	var futures []*queue.Future[[]uint32]
	var wants [][]uint32
	for i := range scaled(400) {
		data := random[uint32](r, 1+r.rng.IntN(300))
		f, want := job(data), mixed(data, 1, 2)
		if i%3 > 0 {
			f, want = mixJob(mix, data, 9), mixed(data, 9)
		}
		futures, wants = append(futures, submitJob(r, q, anyJob, f)), append(wants, want)
	}
	for i, f := range futures {
		same(t, wants[i], jobResult(r, f))
	}
	failing := submitJob(r, q, anyJob, func(j *queue.Job) (int, error) {
		return 1, j.Stream().Native(func(queue.Handles) error { return errOfAJob })
	})
	assert.ErrorIs(t, jobError(r, failing), errOfAJob)
	r.jobsStillWork(q)
}

func TestNativeRefusesBadCallsAndRunsNothing(t *testing.T) {
	r := start(t)
	forbidden := func(queue.Handles) error { t.Error("a refused function ran"); return nil }
	open, closed := alloc[uint32](r, 4), alloc[uint32](r, 4)
	r.ok(closed.Close())
	refused(t, r.s.Native(nil), devices.ErrBadArgument, "nil")
	refused(t, r.s.Native(forbidden, open, []uint32{1}), devices.ErrBadArgument, "buffer 1", "[]uint32", "not a memory.Buffer")
	refused(t, r.s.Native(forbidden, &open), devices.ErrBadArgument, "*memory.Buffer")
	refused(t, r.s.Native(forbidden, memory.Buffer[uint32]{}), devices.ErrBadArgument, "zero Buffer")
	refused(t, r.s.Native(forbidden, closed), devices.ErrClosed, "buffer 0")
	refused(t, r.s.Native(forbidden, alloc[uint32](r.another(), 4)), devices.ErrBadArgument, "another engine")
	refused(t, (*queue.Stream)(nil).Native(forbidden), devices.ErrBadArgument, "stream is nil")
	refused(t, errOf(queue.NewGraph(r.dev, func(s *queue.Stream) error { return s.Native(forbidden, open) })),
		devices.ErrBadArgument, "a graph cannot record a native function")
	r.stillWorks()
	r.ok(r.s.Close())
	refused(t, r.s.Native(forbidden), devices.ErrClosed)
}

func TestNativeAllocatesNothingOnAGPU(t *testing.T) {
	needGPU(t)
	need(t, !race, "a build without the race detector")
	r := start(t)
	a, b := alloc[uint32](r, 1), alloc[float64](r, 1)
	assert.Zero(t, testing.AllocsPerRun(scaled(2000), func() { r.ok(r.s.Native(nothingNative, a, b)) }))
}

func TestANativeFunctionIsASpanOfTheTimeline(t *testing.T) {
	r, finish := startTimeline(t)
	r.ok(r.s.Native(nothingNative))
	r.sync()
	spans := traceEventsOf(finish(), func(e traceEvent) bool { return e.Category == "native" })
	require.Len(t, spans, 1)
	assert.Equal(t, "native function", spans[0].Name)
}

func TestAStreamThatCannotBeLentHasAFault(t *testing.T) {
	need(t, onFake(), "the fake driver")
	r := start(t)
	fake.GPU(0).Fail(fakedriver.Lend, 1, devices.ErrOutOfMemory)
	r.ok(r.s.Native(func(queue.Handles) error { t.Error("the function ran"); return nil }))
	refused(t, r.s.Sync(r.ctx), devices.ErrOutOfMemory, "a native function")
	r.stillWorks()
}

func (r *rig) cuda() *otherlib.CUDAProcs {
	r.Helper()
	need(r.T, target.Backend == "cuda" && !onFake(), "NVIDIA's driver")
	return otherlib.CUDA()
}

func TestTheThreadGetsItsContextBackFromANativeFunction(t *testing.T) {
	r := start(t)
	lib := r.cuda()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var given, second, current uintptr
	data := random[uint32](r, 1000)
	b := upload(r, data)
	r.mix(r.s, b, 1)
	r.ok(r.s.Native(func(h queue.Handles) error {
		given = h.Context
		assert.NoError(t, otherlib.Call(&lib.NewContext, uintptr(unsafe.Pointer(&second)), 0, h.Device))
		panic("with another context on the thread")
	}))
	r.ok(otherlib.Call(&lib.GetContext, uintptr(unsafe.Pointer(&current))))
	assert.Equal(t, given, current)
	r.mix(r.s, b, 2)
	assert.ErrorContains(t, r.s.Sync(r.ctx), "with another context")
	expect(r, mixed(data, 1, 2), b)
	r.ok(otherlib.Call(&lib.EndContext, second))
}

func TestACaptureThatIsLeftOpenSwallowsNoCommand(t *testing.T) {
	r := start(t)
	lib := r.cuda()
	data := random[uint32](r, 1000)
	b := upload(r, data)
	r.mix(r.s, b, 1)
	r.sync()
	r.ok(r.s.Native(func(h queue.Handles) error { return otherlib.Call(&lib.BeginCapture, h.Stream, 0) }))
	r.mix(r.s, b, 2)
	refused(t, r.s.Sync(r.ctx), devices.ErrBadArgument, "capturing a graph")
	expect(r, mixed(data, 1, 2), b)
}
