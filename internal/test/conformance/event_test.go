package conformance_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAnEventOrdersTwoStreams(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, early := random[uint32](r, 400_000), make([]uint32, 400_000)
		b, other := upload(r, data), r.stream()
		defer other.Close()
		release := block(r.s)
		r.mix(r.s, b, 1)
		r.ok(queue.Download(r.s, early, b))
		r.ok(other.WaitFor(must(r.s.Record())(r)))
		r.mix(other, b, 2)
		second := must(other.Record())(r)
		assert.False(r, must(other.Query())(r))
		release()
		r.ok(second.Wait(r.ctx))
		same(r, mixed(data, 1), early) // the first stream's download counts too
		expect(r, mixed(data, 1, 2), b)
	})
}

func TestStreamsPassABufferRoundThroughEvents(t *testing.T) {
	r := start(t)
	data, values := random[uint32](r, 100), random[uint32](r, scaled(1500))
	b, streams := upload(r, data), []*queue.Stream{r.s, r.stream(), r.stream()}
	last := must(r.s.Record())(t)
	for _, v := range values {
		s := streams[r.rng.IntN(len(streams))]
		r.ok(s.WaitFor(last))
		r.mix(s, b, v)
		last = must([]func() (*queue.Event, error){s.Record, s.RecordTimed}[v%2]())(t)
	}
	r.ok(r.s.WaitFor(last))
	expect(r, mixed(data, values...), b)
}

func TestAnEventOrdersTwoDevices(t *testing.T) {
	r := startWith(t, engine.Options{Devices: target.ID + "," + target.Backend + ",host"})
	for i, dev := range append(r.eng.Devices()[1:], r.another().dev) {
		r.run(fmt.Sprint(i, " ", dev.Info().ID), func(r *rig) {
			r.gates(func(r *rig, block func(*queue.Stream) func()) {
				other := r.on(dev)
				for _, pair := range [][2]*rig{{r, other}, {other, r}} {
					from, to := pair[0], pair[1]
					// Only this engine's kernels can stall a stream.
					gate := block
					if !slices.Contains(r.eng.Devices(), from.dev) {
						gate = r.hold
					}
					data, between := random[uint32](r, 1000), make([]uint32, 1000)
					src, landing := upload(from, data), must(memory.AllocPinned[uint32](to.dev, 1000))(r)
					release := gate(from.s)
					r.ok(queue.Download(from.s, between, src))
					r.ok(to.s.WaitFor(must(from.s.Record())(r)))
					r.ok(to.s.Call(func(error) error { return landing.Write(between) }))
					assert.False(r, must(to.s.Query())(r))
					release()
					expect(to, data, landing)
				}
			})
		})
	}
}

func TestAnEventCarriesItsFaultToAStreamThatWaits(t *testing.T) {
	r := start(t)
	for _, finished := range []bool{false, true} {
		other, release := r.stream(), r.hold(r.s)
		r.ok(r.s.Call(failing))
		event := must(r.s.Record())(t)
		if finished {
			release()
			r.receive(event.Done())
		}
		r.ok(other.WaitFor(event))
		release()
		refused(t, other.Sync(r.ctx), errBoom, "waited for")
		assert.NoError(t, other.Sync(r.ctx))
		assert.ErrorIs(t, r.s.Sync(r.ctx), errBoom)
	}
}

// Only on the CPU is the event still unseen when the device stalls: elsewhere stall begins with a Sync.
func TestAnEventDoesNotWaitForLaterCommands(t *testing.T) {
	r := start(t)
	r.gates(func(r *rig, block func(*queue.Stream) func()) {
		data, got := random[uint32](r, 1000), make([]uint32, 1000)
		r.ok(queue.Download(r.s, got, upload(r, data)))
		event := must(r.s.Record())(r)
		release := block(r.s)
		r.ok(event.Wait(r.ctx))
		same(r, data, got)
		assert.False(r, must(r.s.Query())(r))
		release()
	})
}

func TestDoneClosesWithoutAnyoneWaiting(t *testing.T) {
	start(t).gates(func(r *rig, block func(*queue.Stream) func()) {
		data, got := random[uint32](r, 1000), make([]uint32, 1000)
		b := upload(r, data)
		release := block(r.s)
		r.ok(queue.Download(r.s, got, b))
		event := must(r.s.Record())(r)
		done := event.Done()
		assert.Equal(r, done, event.Done())
		assert.False(r, isClosed(done))
		release()
		r.receive(done)
		same(r, data, got)
		assert.NoError(r, event.Err())
	})
}

// The test driver's clock first wraps one second after it loads.
func TestTimestampsAgreeWithTheHostsClock(t *testing.T) {
	needExecution(t)
	if onTestDriver() && !inChild(t) {
		return
	}
	r := start(t)
	stamp := func() (before time.Time, e *queue.Event, after time.Time) {
		before, e = time.Now(), must(r.s.RecordTimed())(t)
		r.ok(e.Wait(r.ctx))
		return before, e, time.Now()
	}
	earliest, first, latest := stamp()
	// It runs past a second, which is also when CUDA's times get a new origin.
	for pace := time.Tick(100 * time.Millisecond); time.Since(latest) < 1200*time.Millisecond; {
		<-pace
		before, e, after := stamp()
		elapsed := must(queue.Elapsed(first, e))(t)
		const drift = 0.01
		assert.GreaterOrEqual(t, elapsed.Seconds(), before.Sub(latest).Seconds()*(1-drift))
		assert.LessOrEqual(t, elapsed.Seconds(), after.Sub(earliest).Seconds()*(1+drift))
		assert.Equal(t, -elapsed, must(queue.Elapsed(e, first))(t))
	}
}

func TestTimestampsEncloseTheKernelBetweenThem(t *testing.T) {
	r := startRunning(t)
	state := upload(r, []uint32{1})
	const rounds = 10_000_000
	r.launch("churn", kernels.Over(1), state, uint32(1))
	before := must(r.s.RecordTimed())(t)
	r.launch("churn", kernels.Over(1), state, uint32(rounds))
	after := must(r.s.RecordTimed())(t)
	r.sync()
	// No processor runs a round's six dependent steps in a tenth of a nanosecond.
	assert.Greater(t, must(queue.Elapsed(before, after))(t), time.Duration(rounds/10))
}

func TestElapsedRefusesEventsThatItCannotCompare(t *testing.T) {
	r := start(t)
	other := r.another()
	timed, plain, foreign := must(r.s.RecordTimed())(t), must(r.s.Record())(t), must(other.s.RecordTimed())(t)
	other.sync()
	r.hold(r.s)
	pending := must(r.s.RecordTimed())(t)
	refused(t, errOf(queue.Elapsed(timed, plain)), devices.ErrBadArgument, "RecordTimed")
	refused(t, errOf(queue.Elapsed(timed, pending)), devices.ErrBadArgument, "not done")
	refused(t, errOf(queue.Elapsed(timed, foreign)), devices.ErrBadArgument, "two devices")
}

func TestADroppedEventIsNotReusedWhileAStreamWaitsForIt(t *testing.T) {
	r := startRunning(t)
	data := random[uint32](r, 1000)
	b, waiter := upload(r, data), r.stream()
	r.mix(waiter, alloc[uint32](r, 1), 0)
	releaseWaiter := r.stall(waiter)
	release := func() {}
	if onCPU() {
		release = r.stall(r.s)
	}
	r.mix(r.s, b, 1)
	event := must(r.s.Record())(t)
	r.ok(waiter.WaitFor(event))
	r.mix(waiter, b, 2)
	release()
	if onTestDriver() {
		// Both streams go on, but nobody has looked at the one that waits.
		releaseWaiter()
	}
	r.ok(event.Wait(r.ctx))
	runtime.GC()
	for range 3 * window {
		must(r.s.Record())(t)
	}
	r.sync()
	releaseWaiter()
	r.ok(waiter.Sync(r.ctx))
	expect(r, mixed(data, 1, 2), b)
}

func TestAnEventIsResetOnlyAfterEveryStreamHasPassedIt(t *testing.T) {
	needTestDriver(t)
	// Later versions have counter-based events, which are never reset.
	if hasNewTestDriver() && !inChild(t, "ZETEST_API=1.7") {
		return
	}
	r := start(t)
	waiter := r.stream()
	release := r.stall(r.s)
	event := must(r.s.Record())(t)
	r.ok(waiter.WaitFor(event))
	resets := zetest.Calls("zeEventHostReset")
	release()
	r.ok(event.Wait(r.ctx))
	assert.Equal(t, resets, zetest.Calls("zeEventHostReset"))
	r.ok(waiter.Sync(r.ctx))
	assert.Greater(t, zetest.Calls("zeEventHostReset"), resets)
}
