package conformance_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func allAre(t testing.TB, kind error, errs ...error) {
	t.Helper()
	for i, err := range errs {
		assert.ErrorIs(t, err, kind, "call %d", i)
	}
}

func TestAClosedBufferAndItsViewsAreErrors(t *testing.T) {
	r := start(t)
	other := alloc[uint32](r, 1)
	for _, k := range kinds {
		b := must(tryAlloc[uint32](r.dev, k, 1))(t)
		view, duplicate := must(b.View(0, 1))(t), b
		r.ok(errors.Join(b.Close(), b.Close(), duplicate.Close()))
		allAre(t, devices.ErrClosed, bufferCalls(r, b, other, []uint32{0})...)
		allAre(t, devices.ErrClosed, bufferCalls(r, view, other, []uint32{0})...)
		assert.Equal(t, k.in(r.usage()).Cached, int64(256), "it went back once")
	}
	r.stillWorks()
}

func TestABusyProgramIsUnloadedAfterItsLastLaunch(t *testing.T) {
	for _, gate := range []string{"stall", "hold"} {
		t.Run(gate, func(t *testing.T) {
			r, data := startTraced(t), []uint32{1, 2, 3}
			b, kernel := upload(r, data), r.kernel("mix_in")
			r.mix(r.s, b, 1)
			release := map[string]func(*queue.Stream) func(){"stall": r.stall, "hold": r.hold}[gate](r.s)
			r.mix(r.s, b, 2)
			r.ok(errors.Join(r.prog.Close(), r.prog.Close()))
			allAre(t, devices.ErrClosed, r.s.Launch(kernel, kernels.Over(3), b, uint32(3), int32(3)),
				errOf(r.prog.Kernel("empty")), r.prog.Build(r.ctx, r.dev), errOf(kernel.Limits(r.dev)))
			assert.Zero(t, r.log.unloads())
			release()
			r.eventually("the module is unloaded", func() bool { return onCPU() || r.log.unloads() == 1 })
			expect(r, mixed(data, 1, 2), b)
		})
	}
}

func TestABusyStreamFinishesItsWorkAfterClose(t *testing.T) {
	startTraced(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, got := random[uint32](r, 1000), make([]uint32, 1000)
		b, one := upload(r, data), alloc[uint32](r, 1)
		release := block(r.s)
		r.mix(r.s, b, 1)
		r.ok(queue.Download(r.s, got, b))
		event, freed := must(r.s.Record())(r), r.log.streamsFreed()
		r.ok(errors.Join(r.s.Close(), r.s.Close()))
		allAre(r, devices.ErrClosed, streamCalls(r, r.s, one, event)...)
		assert.Equal(r, freed, r.log.streamsFreed())
		release()
		r.ok(event.Wait(r.ctx))
		same(r, mixed(data, 1), got)
		r.eventually("the stream is freed", func() bool { return onCPU() || r.log.streamsFreed() > freed })
		other := r.on(r.dev)
		r.ok(other.s.WaitFor(event))
		other.stillWorks()
		r.Cleanup(func() { runtime.KeepAlive(other) }) // or its cleanup would count as a freed stream
	})
}

func TestAFaultThatNobodySawIsLoggedAtClose(t *testing.T) {
	r := start(t)
	r.ok(r.s.Call(func(error) error { return errors.New("noticed") }))
	require.Error(t, r.s.Sync(r.ctx))
	r.ok(r.s.Call(failing))
	r.ok(errors.Join(r.s.Close(), r.eng.Close()))
	assert.Contains(t, r.log.text(), errBoom.Error())
	assert.NotContains(t, r.log.text(), "noticed")
}

func TestEngineCloseFinishesQueuedRunningAndFailedWork(t *testing.T) {
	r := startRunning(t)
	data, got := random[uint32](r, 1000), make([]uint32, 1000)
	b, held, failed := upload(r, data), r.stream(), r.stream()
	r.ok(failed.Call(failing))
	assert.Error(t, failed.Launch(r.kernel("mix_in"), kernels.Over(1)))
	afterFault := must(failed.Record())(t)
	releases := []func(){r.hold(held), r.stall(r.s)}
	r.mix(r.s, b, 1)
	r.ok(held.WaitFor(must(r.s.Record())(t)))
	r.mix(held, b, 2)
	r.ok(queue.Download(held, got, b))
	last := must(held.Record())(t)

	assert.ErrorIs(t, r.eng.Shutdown(cancelled()), context.Canceled)
	assert.ErrorIs(t, queue.Fill(r.s, b, 0), devices.ErrClosed)
	closers := []func() error{r.background(r.eng.Close), r.background(r.eng.Close)}
	assert.False(t, must(last.Query())(t))
	for i := range releases {
		releases[i]()
	}
	r.ok(errors.Join(closers[0](), closers[1]()))
	same(t, mixed(data, 1, 2), got)
	assert.True(t, must(last.Query())(t))
	assert.ErrorIs(t, afterFault.Err(), errBoom)
}

func TestEngineCloseWakesACallerThatTheWindowBlocks(t *testing.T) {
	r := startRunning(t)
	b := alloc[byte](r, 1)
	release := r.stall(r.s)
	var accepted atomic.Int64
	enqueued := r.background(func() (err error) {
		for ; err == nil; accepted.Add(1) {
			err = queue.Fill(r.s, b, 1)
		}
		return err
	})
	r.eventually("the window is full", func() bool { return accepted.Load() >= window-1 })
	assert.ErrorIs(t, r.eng.Shutdown(cancelled()), context.Canceled)
	release()
	assert.ErrorIs(t, enqueued(), devices.ErrClosed)
}

func TestEverythingOfAClosedEngineIsAnError(t *testing.T) {
	r := start(t)
	b, other := must(memory.AllocShared[uint32](r.dev, 1))(t), alloc[uint32](r, 1)
	used, unused := r.kernel("mix_in"), r.kernel("empty")
	first := must(r.s.RecordTimed())(t)
	r.mix(r.s, b, 1)
	second := must(r.s.RecordTimed())(t)
	r.ok(errors.Join(r.eng.Close(), r.eng.Close()))

	allAre(t, devices.ErrClosed, bufferCalls(r, b, other, []uint32{0})...)
	allAre(t, devices.ErrClosed, r.dev.Err(), errOf(r.eng.NewStream()), errOf(r.eng.Load(testkernels.PTX())),
		errOf(memory.Alloc[byte](r.dev, 1)), errOf(queue.Alloc[byte](r.s, 1)), errOf(memory.UsageOf(r.dev)), memory.Trim(r.dev),
		errOf(r.prog.Kernel("empty")), r.prog.Build(r.ctx, r.dev),
		errOf(used.Limits(r.dev)), errOf(unused.Limits(r.dev)), errOf(used.Occupancy(r.dev, 1, 0)),
		r.s.Launch(used, kernels.Over(1), b, uint32(0), int32(0)), r.s.Launch(unused, kernels.Over(1)),
		r.s.Call(failing), r.s.Sync(r.ctx), errOf(r.s.Query()), errOf(r.s.Record()), r.s.WaitFor(first))
	assert.NoError(t, errors.Join(b.Close(), r.s.Close(), r.prog.Close()))
	assert.Equal(t, target, r.dev.Info())

	// Events outlive it.
	assert.NoError(t, errors.Join(second.Wait(r.ctx), errOf(queue.Elapsed(first, second))))
	r.receive(second.Done())
	next := r.another()
	r.ok(next.s.WaitFor(second))
	next.stillWorks()
}

func TestAnUnreachableBufferIsClosed(t *testing.T) {
	r := start(t)
	for _, k := range kinds {
		for range 2 { // the second has a block from the pool
			must(tryAlloc[byte](r.dev, k, blockSize))(t)
			r.afterGC("the buffer is closed", func() bool { return k.in(r.usage()).InUse == 0 })
		}
		r.ok(must(tryAlloc[byte](r.dev, k, blockSize))(t).Close())
		must(tryAlloc[byte](r.dev, k, blockSize))(t)
		r.afterGC("the buffer after a closed one is closed", func() bool { return k.in(r.usage()).InUse == 0 })
	}
}

func TestAViewOrAnExposedAddressKeepsItsBufferOpen(t *testing.T) {
	r := start(t)
	view := must(alloc[byte](r, blockSize).View(1, 2))(t)
	must(alloc[byte](r, blockSize).Address())(t)
	direct := must(must(memory.AllocPinned[byte](r.dev, blockSize))(t).UnsafeSlice())(t)
	must(memory.AllocShared[byte](r.dev, blockSize))(t)
	r.afterGC("cleanups have run", func() bool { return r.usage().Shared.InUse == 0 })
	assert.EqualValues(t, 2*blockSize, r.usage().Device.InUse)
	assert.EqualValues(t, len(direct), r.usage().Pinned.InUse)
	r.ok(queue.Fill(r.s, view, 7))
	expect(r, []byte{7}, view)
}

func TestAnUnreachableStreamFinishesItsWorkAndIsFreed(t *testing.T) {
	r := startTraced(t)
	data, got := random[uint32](r, 1000), make([]uint32, 1000)
	b := upload(r, data)
	r.sync()
	s := r.stream()
	release := r.hold(s)
	r.ok(queue.Download(s, got, b))
	event, alive := must(s.Record())(t), weak.Make(s)
	r.afterGC("the stream is collected", func() bool { return alive.Value() == nil })
	release()
	r.ok(event.Wait(r.ctx))
	same(t, data, got)
	r.eventually("the stream is freed", func() bool { return onCPU() || r.log.streamsFreed() == 1 })
}

func TestAProgramLivesAsLongAsAnyOfItsKernels(t *testing.T) {
	needGPU(t)
	r := startTraced(t)
	kernel := r.kernel("empty")
	r.ok(r.s.Launch(kernel, kernels.Over(1)))
	r.prog = nil
	alloc[byte](r, 1)
	r.afterGC("cleanups have run", func() bool { return r.usage().Device.InUse == 0 })
	r.ok(r.s.Launch(kernel, kernels.Over(1)))
	r.afterGC("the module is unloaded", func() bool { return r.log.unloads() == 1 })
	r.stillWorks()
}
