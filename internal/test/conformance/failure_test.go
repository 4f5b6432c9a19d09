package conformance_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestEveryWaiterLearnsOfALostDeviceAndOthersGoOn(t *testing.T) {
	need(t, onTestDriver() || target.Backend == "cuda", "a device that can be lost")
	// An illegal address ends CUDA for the whole process.
	if !onTestDriver() && !inChild(t) {
		return
	}
	r := startWith(t, engine.Options{Devices: target.ID + "," + target.Backend + ",host"})
	b, one, got := upload(r, random[uint32](r, 1000)), alloc[uint32](r, 1), make([]uint32, 1000)
	r.mix(r.s, b, 1)
	second, idle, cpu := r.stream(), r.stream(), r.on(r.eng.Devices()[len(r.eng.Devices())-1])
	release := r.stall(r.s)
	if !onTestDriver() {
		r.launch("store", kernels.Over(1), nil, int64(2), uint32(0))
	}
	r.ok(queue.Download(r.s, got, b))
	event := must(r.s.RecordTimed())(t)
	prior := make(chan error, 1)
	r.ok(r.s.Call(func(err error) error { prior <- err; return nil }))
	r.mix(r.s, b, 2)
	r.ok(errors.Join(second.WaitFor(event), cpu.s.WaitFor(event), b.Close()))
	var waits []func() error
	for _, wait := range slices.Repeat([]func(context.Context) error{r.s.Sync, second.Sync, event.Wait}, 5) {
		waits = append(waits, r.background(func() error { return wait(r.ctx) }))
	}
	done := event.Done()
	if onTestDriver() {
		zetest.Lose(int(target.ID[len("levelzero:")] - '0'))
	}
	release()

	r.receive(done)
	for _, wait := range append(waits, event.Err, r.dev.Err, func() error { return <-prior }, func() error { return cpu.s.Sync(r.ctx) }) {
		err := r.background(wait)()
		refused(t, err, devices.ErrDeviceLost, target.ID)
		assert.ErrorAs(t, err, new(*devices.DriverError))
	}
	assert.Equal(t, make([]uint32, 1000), got, "a download that did not finish leaves its slice alone")
	allAre(t, devices.ErrDeviceLost, streamCalls(r, idle, one, event)...)
	allAre(t, devices.ErrDeviceLost, errOf(queue.NewStream(r.dev)), errOf(memory.Alloc[byte](r.dev, 1)))
	assert.Equal(t, 1, strings.Count(r.log.text(), "hoist: device lost"))

	cpu.stillWorks()
	if onTestDriver() {
		for _, dev := range r.eng.Devices() {
			if !strings.HasPrefix(target.ID, dev.Info().ID) {
				r.on(dev).stillWorks()
			}
		}
	}
}

// Intel's driver answers every poll of a hung device with NOT_READY.
func TestALossThatPollsDoNotReportStillEndsTheWait(t *testing.T) {
	needTestDriver(t)
	if !inChild(t, "ZETEST_QUIET_LOSS=1") {
		return
	}
	for name, wait := range map[string]func(*rig) func(context.Context) error{
		"on a stream": func(r *rig) func(context.Context) error { return r.s.Sync },
		"on an event": func(r *rig) func(context.Context) error { return must(r.s.Record())(r).Wait },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			release := r.stall(r.s)
			wait := wait(r)
			zetest.Lose(int(target.ID[len("levelzero:")] - '0'))
			release()
			refused(t, wait(r.ctx), devices.ErrDeviceLost, target.ID)
		})
	}
}

// errand uses every kind of command, and returns the first error. If there is
// none, its result is right. launch leaves its buffer as it is.
func errand(r *rig, launch func(*queue.Stream, memory.Buffer[uint32]) error) (err error) {
	failed := func(e error) bool { err = cmp.Or(err, e); return err != nil }
	a, err := queue.NewStream(r.dev)
	b, e := queue.NewStream(r.dev)
	data, got := random[uint32](r, 2500), make([]uint32, 2500)
	x, e1 := memory.Alloc[uint32](r.dev, len(data))
	y, e2 := memory.AllocShared[uint32](r.dev, len(data))
	defer func() { assert.NoError(r, errors.Join(a.Close(), b.Close(), x.Close(), y.Close())) }()
	if failed(cmp.Or(e, e1, e2)) {
		return err
	}
	defer func() { failed(cmp.Or(a.Sync(r.ctx), b.Sync(r.ctx))) }()
	if failed(queue.Upload(a, x, data)) || failed(queue.Fill(a, y, 1)) || failed(launch(a, x)) {
		return err
	}
	event, e := a.RecordTimed()
	if failed(e) || failed(b.WaitFor(event)) || failed(queue.Copy(b, y, x)) || failed(queue.Prefetch(b, y)) ||
		failed(b.Call(func(error) error { return nil })) || failed(launch(b, y)) || failed(queue.Copy(b, x, y)) || failed(queue.Download(b, got, x)) {
		return err
	}
	if event, e = b.Record(); !failed(e) && !failed(event.Wait(r.ctx)) {
		same(r, data, got)
	}
	return err
}

// sweep fails each call of the driver in turn. A wait makes any number of
// calls, so it is made to fail separately.
func sweep(t *testing.T, result uint32, attempt func(arm func())) {
	for _, function := range []string{
		"zeContextCreate", "zeCommandListCreateImmediate", "zeMemAllocDevice", "zeMemAllocHost", "zeMemAllocShared",
		"zeContextMakeMemoryResident", "zeEventPoolCreate", "zeEventCreate", "zeEventHostReset",
		"zeCommandListAppendMemoryCopy", "zeCommandListAppendMemoryFill", "zeCommandListAppendMemoryPrefetch",
		"zeCommandListAppendBarrier", "zeCommandListAppendWaitOnEvents", "zeCommandListAppendWriteGlobalTimestamp",
		"zeKernelCreate", "zeKernelSetIndirectAccess", "zeKernelSetGroupSize", "zeKernelSetArgumentValue",
		"zeCommandListAppendLaunchKernel", "zeCommandListAppendLaunchKernelWithArguments",
		"zeEventQueryStatus", "zeEventHostSynchronize", "zeCommandListHostSynchronize",
	} {
		isWait := strings.HasSuffix(function, "Synchronize") || function == "zeEventQueryStatus"
		for nth, fired := 1, true; fired && (nth <= 4 || !isWait); nth++ {
			attempt(func() { zetest.Fail(function, nth, result) })
			fired = zetest.Fired()
			zetest.Restore()
			require.False(t, t.Failed(), "when call %d of %s failed", nth, function)
		}
	}
}

// sweepOptions make an errand take several pieces of staging, and the copy engine.
// Shared memory migrates where that leaves no fault handler behind for other tests.
func sweepOptions() engine.Options {
	return engine.Options{
		StagingChunk: smallChunk, CopyEngineMin: smallChunk, Logger: slog.New(new(recorder)),
		UnsafeSharedMigration: !posesAsRelease(),
	}
}

func TestAnyDriverCallMayFailWithoutALeakOrAWrongResult(t *testing.T) {
	needTestDriver(t)
	for result, kind := range map[uint32]error{zetest.OutOfHostMemory: devices.ErrOutOfMemory, zetest.DeviceLost: devices.ErrDeviceLost} {
		t.Run(kind.Error(), func(t *testing.T) {
			r, failures := start(t), 0
			nothing := func(*queue.Stream, memory.Buffer[uint32]) error { return nil }
			sweep(t, result, func(arm func()) {
				handles, violations := liveHandles(), zetest.Violations()
				eng, fresh := must(engine.Open(sweepOptions()))(t), *r
				fresh.dev = eng.Devices()[0]
				arm()
				if err := errand(&fresh, nothing); err != nil {
					assert.ErrorIs(t, err, kind)
					failures++
				}
				if result != zetest.DeviceLost && zetest.Fired() {
					assert.NoError(t, errand(&fresh, nothing), "the device works again")
				}
				assert.NoError(t, eng.Shutdown(r.ctx))
				assert.Equal(t, handles, liveHandles())
				assert.Equal(t, violations, zetest.Violations(), zetest.LastViolation())
			})
			assert.Greater(t, failures, 10)
		})
	}
}

func TestAFailedLaunchLeavesItsKernelAndStreamUsable(t *testing.T) {
	needTestDriver(t)
	r, failures := startWith(t, sweepOptions()), 0
	first, kernel := alloc[uint32](r, 1), r.kernel("load_or")
	// The kernel copies the first element onto itself, unless it gets stale arguments.
	launch := func(s *queue.Stream, b memory.Buffer[uint32]) error {
		return cmp.Or(s.Launch(kernel, kernels.Over(1), b, uint32(0), first), s.Launch(kernel, kernels.Over(1), b, uint32(1), b))
	}
	sweep(t, zetest.Unknown, func(arm func()) {
		arm()
		if err := errand(r, launch); err != nil {
			assert.ErrorAs(t, err, new(*devices.DriverError))
			failures++
		}
		if zetest.Fired() {
			assert.NoError(t, errand(r, launch))
		}
	})
	assert.Greater(t, failures, 10)
}

// The failed launch leaves its buffer on the kernel's handle, so the next one
// must set every argument, though they are those of the last that succeeded.
func TestALaunchAfterHalfSetArgumentsUsesItsOwn(t *testing.T) {
	needTestDriver(t)
	r := start(t)
	need(t, !slices.Contains(r.dev.Info().FastPaths, "single-call launches"), "a driver that takes arguments one by one")
	data := random[uint32](r, 64)
	mine, other := upload(r, data), upload(r, data)
	r.mix(r.s, mine, 1)

	zetest.Fail("zeKernelSetArgumentValue", 2, zetest.Unknown)
	defer zetest.Restore()
	err := r.s.Launch(r.kernel("mix_in"), kernels.Over(len(data)), other, uint32(2), int32(len(data)))
	require.ErrorContains(t, err, "zeKernelSetArgumentValue")

	r.mix(r.s, mine, 1)
	expect(r, mixed(data, 1, 1), mine)
	expect(r, data, other)
}

func TestAFailedSubmitBehindAHostFunctionIsAFault(t *testing.T) {
	needTestDriver(t)
	r := start(t)
	b := upload(r, []byte{1, 2})
	release := r.hold(r.s)
	r.ok(queue.Fill(r.s, must(b.View(0, 1))(t), 3))
	r.ok(queue.Fill(r.s, must(b.View(1, 2))(t), 4))
	zetest.Fail("zeCommandListAppendMemoryFill", 1, zetest.OutOfDeviceMemory)
	release()
	refused(t, r.s.Sync(r.ctx), devices.ErrOutOfMemory, "a fill", "zeCommandListAppendMemoryFill")
	expect(r, []byte{1, 4}, b)
}

func TestABuildThatRanOutOfMemoryIsTriedAgain(t *testing.T) {
	needTestDriver(t)
	r := startWith(t, engine.Options{CacheLimit: engine.Off})
	zetest.Fail("zeModuleCreate", 1, zetest.OutOfHostMemory)
	assert.ErrorIs(t, r.prog.Build(r.ctx, r.dev), devices.ErrOutOfMemory)
	r.launch("empty", kernels.Over(1))
	r.sync()
}
