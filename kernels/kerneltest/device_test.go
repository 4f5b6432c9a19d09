package kerneltest_test

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func backendsOf(t *testing.T, opts engine.Options) (names []string) {
	eng := must(engine.Open(opts))(t)
	defer eng.Close()
	for _, d := range eng.Devices() {
		names = append(names, d.Info().Backend)
	}
	return names
}

func TestTheDeviceIsChosenOnlyByItsName(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "")
	assert.NotContains(t, backendsOf(t, engine.Options{}), "kerneltest")
	assert.Equal(t, []string{"host", "kerneltest"}, backendsOf(t, engine.Options{Devices: "host,kerneltest:0"}))
	t.Setenv("HOIST_DEVICE", "kerneltest")
	assert.Equal(t, []string{"kerneltest"}, backendsOf(t, engine.Options{}))
}

func TestOpenIgnoresTheDeviceInTheEnvironment(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "host")
	all := start(t).eng.Devices()
	require.Len(t, all, 1)
	assert.Equal(t, "kerneltest:0", all[0].Info().ID)
}

func TestTheDeviceHasAGPUsLimits(t *testing.T) {
	r := start(t)
	out := zeros[int32](r, 2048)
	assert.ErrorIs(t, r.prog.StaleTile(r.s, kernels.Groups(1).Group(1025), out, kernels.Local[int32](1025)), devices.ErrBadArgument)
	assert.ErrorIs(t, r.prog.StaleTile(r.s, kernels.Groups(1).Group(4), out, kernels.Local[int32](227<<8+1)), devices.ErrBadArgument)
	r.ok(r.prog.StaleTile(r.s, kernels.Groups(1).Group(1024), out, kernels.Local[int32](227<<8)))
	assert.Equal(t, []int32{1, 0}, download(r, out)[1023:1025])
}

func TestAFindingIsReportedOnceAndTheStreamGoesOn(t *testing.T) {
	r := start(t)
	total := zeros[int32](r, 3)
	before := must(r.s.Record())(t)
	r.ok(r.s.Batch(func() error { return r.prog.GroupsAdd(r.s, kernels.Groups(2), total) }))
	r.ok(queue.Fill(r.s, total, 7))
	assert.ErrorContains(t, must(r.s.Record())(t).Wait(r.ctx), "race")
	assert.NoError(t, before.Wait(r.ctx))
	assert.ErrorContains(t, r.sync(), "race")
	assert.Equal(t, []int32{7, 7, 7}, download(r, total))
}

func TestAFindingInAGraphReachesItsReplay(t *testing.T) {
	r := start(t)
	total := zeros[int32](r, 3)
	g := must(queue.NewGraph(r.s.Device(), func(s *queue.Stream) error { return r.prog.GroupsAdd(s, kernels.Groups(1), total) }))(t)
	r.ok(r.s.Replay(g))
	r.ok(r.s.Replay(g))
	r.ok(r.sync())
	r.ok(g.Update(0, kernels.Groups(2), total))
	r.ok(r.s.Replay(g))
	assert.ErrorContains(t, r.sync(), "race between groups on total[2]")
}

func TestAFailedCheckIsNotHiddenByWhatItCauses(t *testing.T) {
	r := start(t)
	none, sums, total := fresh[int32](r, 0), fresh[int32](r, 1), zeros[int32](r, 1)
	g := must(queue.NewGraph(r.s.Device(), func(s *queue.Stream) error {
		return cmp.Or(r.prog.Neighbour(s, kernels.Over(1), sums, none), r.prog.Sum(s, kernels.Groups(1), total, sums))
	}))(t)
	r.ok(r.s.Replay(g))
	assert.ErrorContains(t, r.sync(), "index out of range")
}

// Under load the jobs' copies are merged, and a kernel makes them.
func TestAFindingReachesOnlyItsJob(t *testing.T) {
	r := start(t)
	q := must(r.eng.NewJobQueue(queue.JobQueueOptions{Streams: 2}))(t)
	var futures []*queue.Future[[]uint8]
	for i := range 1000 {
		futures = append(futures, must(queue.Submit(r.ctx, q, queue.JobOptions{}, func(j *queue.Job) ([]uint8, error) {
			out, err1 := queue.Scratch[uint8](j, 8)
			total, err2 := queue.Scratch[int32](j, 3)
			half, err3 := out.View(0, 4)
			s, got := j.Stream(), make([]uint8, 8)
			return got, errors.Join(err1, err2, err3, queue.Upload(s, total, make([]int32, 3)),
				r.prog.GroupsAdd(s, kernels.Groups(1+i%7/6), total), r.prog.Iota(s, kernels.Over(4), half), queue.Download(s, got, out))
		}))(t))
	}
	for i, future := range futures {
		got, err := future.Wait(r.ctx)
		if i%7 == 6 {
			require.ErrorContains(t, err, "race between groups")
			continue
		}
		require.NoError(t, err)
		require.Equal(t, []uint8{0, 1, 2, 3}, got[:4])
	}
}

func TestAtomicsOfSeveralStreamsLoseNoUpdate(t *testing.T) {
	r := start(t)
	total, x := zeros[int32](r, 1), upload(r, ramp[int32](2)...)
	r.ok(r.sync())
	streams := []*queue.Stream{r.s, must(r.eng.NewStream())(t)}
	for range 100 {
		for _, s := range streams {
			r.ok(r.prog.Sum(s, kernels.Groups(1), total, x))
		}
	}
	r.ok(streams[1].Sync(r.ctx))
	assert.Equal(t, []int32{200}, download(r, total))
}

// startEndless returns once a kernel runs that ends only when the first of the flags is set.
func (r *rig) startEndless() (flags []int32) {
	b := must(memory.AllocPinned[int32](r.s.Device(), 2))(r)
	flags = must(b.UnsafeSlice())(r)
	clear(flags)
	r.ok(r.prog.Endless(r.s, kernels.Groups(3).Group(4), b))
	for atomic.LoadInt32(&flags[1]) == 0 {
		r.ok(r.ctx.Err())
		runtime.Gosched()
	}
	return flags
}

func TestAKernelCanWaitForTheHost(t *testing.T) {
	r := start(t)
	atomic.StoreInt32(&r.startEndless()[0], 1)
	r.ok(r.sync())
}

func TestAShutdownThatIsCancelledLetsWhatIsEnqueuedFinish(t *testing.T) {
	r := start(t)
	total, x := zeros[int32](r, 1), upload(r, ramp[int32](2)...)
	flags, got := r.startEndless(), make([]int32, 1)
	r.ok(r.prog.Sum(r.s, kernels.Groups(1), total, x))
	r.ok(queue.Download(r.s, got, total))
	after := must(r.s.Record())(t)
	cancelled, cancel := context.WithCancel(r.ctx)
	cancel()
	require.ErrorIs(t, r.eng.Shutdown(cancelled), context.Canceled)
	atomic.StoreInt32(&flags[0], 1)
	r.ok(after.Wait(r.ctx))
	assert.Equal(t, []int32{1}, got)
}

func TestTheEndOfATestStopsAnEndlessKernel(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var after *queue.Event
	t.Run("inner", func(t *testing.T) {
		r := start(t)
		r.startEndless()
		after = must(r.s.Record())(t)
	})
	assert.ErrorIs(t, after.Wait(t.Context()), devices.ErrClosed)
	assert.ErrorContains(t, after.Err(), "kernel Endless: it was stopped")
}

func TestCloseLetsWhatIsEnqueuedFinish(t *testing.T) {
	r := start(t)
	out, got := fresh[uint8](r, 1<<16), make([]uint8, 1<<16)
	r.ok(r.prog.Iota(r.s, kernels.Over(len(got)), out))
	r.ok(queue.Download(r.s, got, out))
	r.ok(r.eng.Close())
	assert.EqualValues(t, 255, got[len(got)-1])
}
