package reliability

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/testkernels"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// These faults are real on CUDA, so each test has a process of its own. On the
// test driver, a kernel that faults would end the process, and the loss is injected.

// victim is an engine with the device under test, and then the CPU.
type victim struct {
	*work
	t       *testing.T
	foreign *kernels.Program
}

func newVictim(t *testing.T) victim {
	eng := must(engine.Open(engine.Options{Devices: target.ID + ",host", Logger: quiet}))(t)
	w := &work{ctx: t.Context(), eng: eng, dev: eng.Devices()[0], k: must(LoadKernels(eng))(t)}
	return victim{w, t, must(eng.LoadSource(testkernels.Source()))(t)}
}

func (v victim) kernel(name string) *kernels.Kernel { return must(v.foreign.Kernel(name))(v.t) }

// computes runs a kernel on a new stream of dev, and checks its result.
func (w work) computes(dev devices.Device) error {
	w.dev = dev
	return catch(func() {
		s := w.stream()
		defer s.Close()
		b := w.upload(s, words(1000, 1))
		defer b.Close()
		try(w.k.Mix(s, kernels.Over(1000), b, 2))
		w.expect(s, mix(words(1000, 1), 2), b)
	})
}

// anEngineComputes is computes on a new engine. An error from closing it counts.
func anEngineComputes(ctx context.Context) error {
	eng, err := engine.Open(engine.Options{Devices: target.ID, Logger: quiet})
	if err != nil {
		return err
	}
	k, err := LoadKernels(eng)
	if err == nil {
		err = work{ctx: ctx, k: k}.computes(eng.Devices()[0])
	}
	return errors.Join(err, eng.Close())
}

func TestAnIllegalAddressLosesOnlyItsDevice(t *testing.T) {
	need(t, target.Backend == "cuda" || onTestDriver(), "a device that can be lost")
	if !inChild(t) {
		assert.NoError(t, anEngineComputes(t.Context()), "another process")
		return
	}
	defer watchdog(t.Name())()
	defer takeCensus().verify(t)
	v := newVictim(t)
	cpu, q := v.eng.Devices()[1], must(v.eng.NewJobQueue(queue.JobQueueOptions{}))(t)
	require.NoError(t, v.computes(v.dev))

	// A host function holds the fault back until all that is to meet it is in place.
	s, second, open := must(queue.NewStream(v.dev))(t), must(queue.NewStream(v.dev))(t), make(chan struct{})
	b, got := must(memory.Alloc[uint32](v.dev, 100))(t), make([]uint32, 100)
	require.NoError(t, queue.Fill(s, b, 1))
	require.NoError(t, s.Call(func(error) error { <-open; return nil }))
	require.NoError(t, s.Launch(v.kernel("store"), kernels.Over(1), nil, int64(2), uint32(0)))
	require.NoError(t, queue.Download(s, got, b))
	event, prior := must(s.Record())(t), make(chan error, 1)
	require.NoError(t, cmp.Or(s.Call(func(err error) error { prior <- err; return nil }), second.WaitFor(event)))

	started := make(chan struct{}, 3)
	behindTheFault := func(j *queue.Job) ([]uint32, error) {
		defer func() { started <- struct{}{} }()
		if j.Device() != cpu {
			if err := j.Stream().WaitFor(event); err != nil {
				return nil, err
			}
		}
		return mixJob(v.k, 100, 3)(j)
	}
	repeatable := must(queue.Submit(v.ctx, q, queue.JobOptions{Repeatable: true}, behindTheFault))(t)
	<-started
	pinned := must(queue.Submit(v.ctx, q, queue.JobOptions{Device: v.dev}, behindTheFault))(t)
	<-started
	var waiters sync.WaitGroup
	for _, wait := range slices.Repeat([]func(context.Context) error{
		s.Sync, second.Sync, event.Wait, func(ctx context.Context) error { return errOf(pinned.Wait(ctx)) },
	}, 16) {
		waiters.Go(func() { assert.ErrorIs(t, wait(v.ctx), devices.ErrDeviceLost) })
	}
	if onTestDriver() {
		zetest.Lose(int(target.ID[len("levelzero:")] - '0'))
	}
	begun := time.Now()
	close(open)
	waiters.Wait()
	t.Logf("64 waiters had their error after %v: %v", time.Since(begun), v.dev.Err())
	assert.ErrorIs(t, <-prior, devices.ErrDeviceLost)
	assert.ErrorAs(t, v.dev.Err(), new(*devices.DriverError))
	assert.Equal(t, make([]uint32, 100), got, "a download that did not finish leaves its slice alone")
	assert.ErrorIs(t, v.computes(v.dev), devices.ErrDeviceLost)

	health := q.Stats().Devices
	assert.False(t, health[0].Healthy)
	assert.Contains(t, health[0].Error, target.ID)
	assert.True(t, health[1].Healthy)
	later := must(queue.Submit(v.ctx, q, queue.JobOptions{}, mixJob(v.k, 100, 3)))(t)
	for _, f := range []*queue.Future[[]uint32]{repeatable, later} {
		assert.Equal(t, mix(words(100, 3), 3), must(f.Wait(v.ctx))(t))
		assert.Same(t, cpu, f.Device())
	}
	assert.NoError(t, v.computes(cpu))
	assert.NoError(t, v.eng.Close())

	// Whether this works is the driver's affair. A wrong result or an error of no kind is not.
	if err := anEngineComputes(v.ctx); err != nil {
		t.Logf("a new engine in the same process does not recover: %v", err)
		assert.True(t, errors.Is(err, devices.ErrDeviceLost) || errors.Is(err, devices.ErrNoDevice), "the kind of error")
	} else {
		t.Log("a new engine in the same process recovers")
	}
}

func TestExhaustedMemoryComesBackWhenItIsFreed(t *testing.T) {
	need(t, target.Backend == "cuda" || onTestDriver(), "a device whose memory can be filled without filling the host's")
	if !inChild(t, "ZETEST_MEMORY_MIB=256") {
		return
	}
	defer watchdog(t.Name())()
	defer takeCensus().verify(t)
	v := newVictim(t)
	q := must(queue.NewJobQueue([]devices.Device{v.dev}, queue.JobQueueOptions{}))(t)
	runJob := func(n int) error {
		got, err := must(queue.Submit(v.ctx, q, queue.JobOptions{}, mixJob(v.k, n, 4)))(t).Wait(v.ctx)
		return cmp.Or(err, compare(mix(words(n, 4), 4), got))
	}
	s, kept := must(queue.NewStream(v.dev))(t), must(memory.Alloc[uint32](v.dev, 1000))(t)
	require.NoError(t, cmp.Or(queue.Upload(s, kept, words(1000, 5)), s.Sync(v.ctx), runJob(1000)))
	const large = 16 << 20 // elements, which is more than other processes are likely to free meanwhile

	var held []memory.Buffer[byte]
	var taken int64
	var refusal error
	for size := int(target.Memory / 8); size >= 1<<10; {
		b, err := memory.Alloc[byte](v.dev, size)
		if err == nil {
			held, taken = append(held, b), taken+int64(size)
			continue
		}
		require.ErrorIs(t, err, devices.ErrOutOfMemory)
		refusal, size = err, size/2
	}
	t.Logf("with %d of %d MiB taken: %v", taken>>20, target.Memory>>20, refusal)
	assert.ErrorAs(t, refusal, new(*devices.DriverError))
	assert.ErrorIs(t, runJob(large), devices.ErrOutOfMemory)
	assert.True(t, q.Stats().Devices[0].Healthy)

	// The driver may need memory of its own for any of these.
	foreign := func() error { return cmp.Or(s.Launch(v.kernel("empty"), kernels.Over(1)), s.Sync(v.ctx)) }
	uses := map[string]func() error{
		"a download":               func() error { return catch(func() { v.expect(s, words(1000, 5), kept) }) },
		"a new stream":             func() error { s, err := queue.NewStream(v.dev); return cmp.Or(err, s.Close()) },
		"a first build and launch": foreign,
		"a second engine":          func() error { return anEngineComputes(v.ctx) },
	}
	for name, use := range uses {
		err := use()
		t.Logf("%s while memory is full: %v", name, cmp.Or[any](err, "works"))
		assert.True(t, err == nil || errors.Is(err, devices.ErrOutOfMemory), "%s: %v", name, err)
	}

	for _, b := range held {
		require.NoError(t, b.Close())
	}
	assert.NoError(t, runJob(large))
	require.NoError(t, memory.Trim(v.dev))
	for name, use := range uses {
		assert.NoError(t, use(), "%s after freeing", name)
	}
	assert.NoError(t, v.eng.Close())
}

func TestJobsMergeThoughMemoryRanOutAtTheFirstTry(t *testing.T) {
	need(t, onTestDriver(), "the test driver")
	defer watchdog(t.Name())()
	defer takeCensus().verify(t)
	defer zetest.Restore()
	v := newVictim(t)
	defer v.eng.Close()
	require.NoError(t, v.k.Build(v.ctx, v.dev))
	zetest.Fail("zeKernelCreate", 1, zetest.OutOfDeviceMemory)
	assert.NoError(t, catch(func() {
		q := v.queue(queue.JobQueueOptions{Workers: 1})
		for !zetest.Fired() {
			v.atOnce(q, 0)
		}
		for merged := false; !merged; {
			merged = v.merges(q)
		}
	}))
}

func TestACancelledWaitLeavesALongKernelItsMemory(t *testing.T) {
	needExecution(t)
	if !inChild(t) {
		return
	}
	defer watchdog(t.Name())()
	defer takeCensus().verify(t)
	v := newVictim(t)
	s, q := must(queue.NewStream(v.dev))(t), must(queue.NewJobQueue([]devices.Device{v.dev}, queue.JobQueueOptions{Streams: 1}))(t)
	gate := must(memory.AllocPinned[uint32](v.dev, 1))(t)
	flag, spin, want := &must(gate.UnsafeSlice())(t)[0], v.kernel("spin"), mix(words(1000, 6), 6)
	enqueue := func() (got []uint32, event *queue.Event, job *queue.Future[[]uint32]) {
		b, enqueued := must(memory.Alloc[uint32](v.dev, 1000))(t), make(chan struct{})
		got = make([]uint32, 1000)
		require.NoError(t, cmp.Or(queue.Upload(s, b, words(1000, 6)), s.Launch(spin, kernels.Over(1), gate),
			v.k.Mix(s, kernels.Over(1000), b, 6), queue.Download(s, got, b)))
		event = must(s.Record())(t)
		job = must(queue.Submit(v.ctx, q, queue.JobOptions{}, func(j *queue.Job) ([]uint32, error) {
			defer close(enqueued)
			if err := j.Stream().WaitFor(event); err != nil {
				return nil, err
			}
			return mixJob(v.k, 1000, 6)(j)
		}))(t)
		<-enqueued
		require.NoError(t, b.Close())
		return got, event, job
	}

	// CUDA waits for running kernels when it first loads one, so all is done once with the gate open.
	atomic.StoreUint32(flag, 1)
	_, _, job := enqueue()
	require.NoError(t, cmp.Or(errOf(job.Wait(v.ctx)), s.Sync(v.ctx)))
	atomic.StoreUint32(flag, 0)
	got, event, job := enqueue()

	job.Cancel()
	giveUp := func(name string, wait func(context.Context) error) {
		const limit = 100 * time.Millisecond
		ctx, cancel := context.WithTimeout(v.ctx, limit)
		defer cancel()
		begun := time.Now()
		assert.ErrorIs(t, wait(ctx), context.DeadlineExceeded, name)
		t.Logf("%s returned %v after its deadline", name, (time.Since(begun) - limit).Round(time.Microsecond))
	}
	giveUp("Stream.Sync", s.Sync)
	giveUp("Event.Wait", event.Wait)
	giveUp("Future.Wait", func(ctx context.Context) error { return errOf(job.Wait(ctx)) })
	assert.GreaterOrEqual(t, must(memory.UsageOf(v.dev))(t).Device.Pending, int64(4*1000), "the closed buffer stays reserved")
	assert.NoError(t, v.dev.Err())
	giveUp("Engine.Shutdown", v.eng.Shutdown)

	// The engine frees the gate only once the kernel has seen this.
	atomic.StoreUint32(flag, 1)
	assert.NoError(t, v.eng.Close())
	assert.NoError(t, event.Wait(v.ctx))
	assert.Equal(t, want, got)
	assert.Equal(t, want, must(job.Wait(v.ctx))(t))
	assert.NoError(t, anEngineComputes(v.ctx))
}
