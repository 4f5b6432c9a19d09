package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAStreamRunsItsCommandsInOrder(t *testing.T) {
	r := start(t)
	const n = 300
	want := random[uint32](r, n)
	b, steps := upload(r, want), scaled(2000)
	var checks []func()
	for range steps {
		value := r.rng.Uint32()
		from := r.rng.IntN(n / 2)
		part := must(b.View(from, from+n/4))(t)
		switch r.rng.IntN(12) {
		case 0:
			r.ok(queue.Fill(r.s, part, value))
			copy(want[from:], slices.Repeat([]uint32{value}, part.Len()))
		case 1:
			data := random[uint32](r, part.Len())
			r.ok(queue.Upload(r.s, part, data))
			copy(want[from:], data)
		case 2:
			next := must(tryAlloc[uint32](r.dev, kinds[value%3], n))(t)
			r.ok(queue.Copy(r.s, next, b))
			r.ok(b.Close())
			b = next
		case 3:
			then, got := slices.Clone(want), make([]uint32, n)
			r.ok(queue.Download(r.s, got, b))
			if value%8 == 0 {
				r.ok(r.s.Call(func(error) error { same(t, then, got); return nil }))
			}
			checks = append(checks, func() { same(t, then, got) })
		default:
			r.mix(r.s, b, value)
			want = mixed(want, value)
		}
	}
	expect(r, want, b)
	for _, check := range checks {
		check()
	}
}

func TestQueryAndCancelledWaitsLeaveTheWorkRunning(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		assert.True(r, must(r.s.Query())(r), "a new stream is idle")
		data, got := random[uint32](r, 1000), make([]uint32, 1000)
		b := upload(r, data)
		release := block(r.s)
		r.mix(r.s, b, 1)
		r.ok(queue.Download(r.s, got, b))
		event := must(r.s.Record())(r)
		assert.False(r, must(r.s.Query())(r))
		assert.False(r, must(event.Query())(r))
		assert.NoError(r, event.Err())
		assert.ErrorIs(r, r.s.Sync(cancelled()), context.Canceled)
		assert.ErrorIs(r, event.Wait(cancelled()), context.Canceled)
		r.concurrently(8, func(i int) error {
			// The deadline comes after the waiter has parked.
			ctx, cancel := context.WithTimeout(r.ctx, time.Duration(i)*time.Millisecond)
			defer cancel()
			assert.ErrorIs(r, []func(context.Context) error{r.s.Sync, event.Wait}[i%2](ctx), context.DeadlineExceeded)
			return nil
		})
		release()
		r.eventually("the stream is idle", func() bool { return must(r.s.Query())(r) })
		same(r, mixed(data, 1), got)
		assert.NoError(r, r.s.Sync(cancelled()), "there is nothing to wait for")
	})
}

func TestQueryAloneFindsThatWorkHasFinished(t *testing.T) {
	r := start(t)
	for _, k := range kinds {
		data, got := random[byte](r, 3<<20), make([]byte, 3<<20)
		r.ok(queue.Download(r.s, got, uploadTo(r, k, data)))
		r.eventually("the stream is idle", func() bool { return must(r.s.Query())(t) })
		same(t, data, got)
	}
}

func TestAHeldStreamDoesNotHoldUpAnother(t *testing.T) {
	r := start(t)
	r.hold(r.stream())
	if !onLevelZero() {
		r.stall(r.stream())
	}
	r.stillWorks()
}

func TestAnEnqueueBlocksOnlyWhenTheWindowIsFull(t *testing.T) {
	r := startRunning(t)
	b, kernel := upload(r, []uint32{0}), r.kernel("mix_in")
	r.mix(r.s, b, 0)
	r.sync()
	release := r.stall(r.s)
	values := random[uint32](r, 3*window)
	var unfinished atomic.Int64
	unfinished.Store(1)
	enqueued := r.background(func() error {
		for _, v := range values {
			if err := r.s.Launch(kernel, kernels.Over(1), b, v, int32(1)); err != nil {
				return err
			}
			unfinished.Add(1)
		}
		return nil
	})
	r.eventually("the window is full", func() bool { return unfinished.Load() >= window })
	assert.False(t, must(r.s.Query())(t), "the blocked caller holds up no other")
	assert.EqualValues(t, window, unfinished.Load())
	release()
	r.ok(enqueued())
	expect(r, mixed([]uint32{0}, values...), b)
}

func TestCommandsBehindAHostFunctionMayExceedTheWindow(t *testing.T) {
	r := start(t)
	b, values := upload(r, []uint32{0}), random[uint32](r, 3*window)
	release := r.hold(r.s)
	for _, v := range values {
		r.mix(r.s, b, v)
	}
	release()
	expect(r, mixed([]uint32{0}, values...), b)
}

func TestAHostFunctionRunsBetweenItsNeighbours(t *testing.T) {
	r := start(t)
	data, seen := random[uint32](r, 1000), make([]uint32, 1000)
	b, other := uploadTo(r, pinnedMemory, data), r.stream()
	r.mix(r.s, b, 1)
	r.ok(r.s.Call(func(prior error) error {
		// It may use another stream, and wait for that.
		return errors.Join(prior, queue.Download(other, seen, b), other.Sync(r.ctx), b.Write(mixed(seen, 2)))
	}))
	r.mix(r.s, b, 3)
	expect(r, mixed(data, 1, 2, 3), b)
}

func TestAHostFunctionRunsThoughNobodyWaits(t *testing.T) {
	r := start(t)
	ran := make(chan struct{})
	r.ok(queue.Fill(r.s, alloc[byte](r, 1<<20), 1))
	r.ok(r.s.Call(func(error) error {
		// It may enqueue on its own stream.
		return r.s.Call(func(error) error { close(ran); return nil })
	}))
	r.receive(ran)
}

func TestTenThousandHostFunctionsEachRunOnceInOrder(t *testing.T) {
	r := start(t)
	b := alloc[byte](r, 1)
	var want, got []int
	for i := range 10_000 {
		want = append(want, i)
		r.ok(r.s.Call(func(error) error { got = append(got, i); return nil }))
		if i%10 == 0 && i < scaled(10_000) {
			r.ok(queue.Fill(r.s, b, 0))
		}
	}
	r.sync()
	assert.True(t, slices.Equal(want, got))
}

var errBoom = errors.New("boom")

func failing(error) error { return errBoom }

func TestAFaultIsReportedOnceAndTheStreamGoesOn(t *testing.T) {
	r := start(t)
	release := r.hold(r.s)
	before := must(r.s.Record())(t)
	r.ok(r.s.Call(failing))
	var prior error
	r.ok(r.s.Call(func(err error) error { prior = err; return errors.New("a later fault") }))
	data := random[uint32](r, 10)
	b, after := upload(r, data), must(r.s.Record())(t)
	assert.ErrorIs(t, r.s.Sync(cancelled()), context.Canceled)
	release()

	assert.NoError(t, before.Wait(r.ctx))
	refused(t, after.Wait(r.ctx), errBoom, "host function")
	assert.ErrorIs(t, prior, errBoom)
	done, err := r.s.Query()
	assert.True(t, done)
	assert.ErrorIs(t, err, errBoom)
	assert.ErrorIs(t, r.s.Sync(r.ctx), errBoom, "a query, an event and a cancelled Sync all leave the fault")
	assert.ErrorIs(t, after.Err(), errBoom)
	// The first Sync answers for both faults.
	expect(r, data, b)
	assert.NoError(t, must(r.s.Record())(t).Wait(r.ctx))
	assert.NoError(t, r.dev.Err())
}

func TestEachSyncReportsTheFaultBeforeIt(t *testing.T) {
	r := start(t)
	for i := range 300 {
		fault := fmt.Errorf("fault %d", i)
		r.ok(r.s.Call(func(error) error { return fault }))
		require.ErrorIs(t, r.s.Sync(r.ctx), fault)
	}
	r.stillWorks()
}

func explode() { panic(errBoom) }

func TestAHostFunctionThatPanicsOrExitsIsAFault(t *testing.T) {
	r := start(t)
	r.ok(r.s.Call(func(error) error { explode(); return nil }))
	expectPanic(r, errBoom, "explode")
	r.ok(r.s.Call(func(error) error { runtime.Goexit(); return nil }))
	expectPanic(r, nil, "Goexit")
}

func expectPanic(r *rig, value any, inStack string, says ...string) {
	r.Helper()
	err := r.s.Sync(r.ctx)
	var panicked *devices.PanicError
	require.ErrorAs(r, err, &panicked)
	assert.Equal(r, value, panicked.Value)
	assert.Contains(r, panicked.Stack, inStack)
	refused(r, err, panicked, append(says, inStack)...)
	r.stillWorks()
}

func TestAGoKernelThatPanicsOrExitsIsAFault(t *testing.T) {
	r := startWith(t, engine.Options{Devices: "host"})
	grid := kernels.Groups(1000).Group(1)
	for _, culprit := range []func(kernels.Group) bool{
		func(kernels.Group) bool { return true },
		func(g kernels.Group) bool { return g.ID() == 777 },
	} {
		for range 10 { // more than would use up the workers
			r.ok(r.s.Launch(r.goKernel(func(g kernels.Group) {
				if culprit(g) {
					explode()
				}
			}), grid))
			expectPanic(r, errBoom, "explode", "kernel custom")
			r.ok(r.s.Launch(r.goKernel(func(g kernels.Group) {
				if culprit(g) {
					runtime.Goexit()
				}
			}), grid))
			expectPanic(r, nil, "Goexit", "kernel custom")
		}
	}

	// A Go kernel cannot reach past its view.
	b := upload(r, []uint32{1, 2, 3})
	r.launch("store", kernels.Over(1), must(b.View(0, 2))(t), int64(2), uint32(9))
	err := r.s.Sync(r.ctx)
	assert.ErrorAs(t, err, new(runtime.Error))
	assert.ErrorContains(t, err, "twins.go")
	expect(r, []uint32{1, 2, 3}, b)
}

func TestSyncModeFinishesEachCommandAndNamesItsFault(t *testing.T) {
	r := startWith(t, engine.Options{Mode: engine.Sync, StagingChunk: smallChunk})
	data, got := random[uint32](r, 5000), make([]uint32, 5000)
	b := upload(r, data)
	r.mix(r.s, b, 1)
	assert.True(t, must(r.s.Query())(t))
	r.ok(queue.Download(r.s, got, b))
	same(t, mixed(data, 1), got)
	event := must(r.s.Record())(t)
	assert.True(t, isClosed(event.Done()))
	r.ok(r.stream().WaitFor(event))
	refused(t, r.s.Call(failing), errBoom, "host function")
	if onCPU() {
		err := r.s.Launch(r.kernel("store"), kernels.Over(1), b, int64(-1), uint32(0))
		assert.ErrorAs(t, err, new(*devices.PanicError))
		assert.ErrorContains(t, err, "store")
	}
	r.stillWorks()
}
