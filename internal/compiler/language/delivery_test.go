package language

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var single = kernels.Groups(1)

// bumps launches Bump n times. The one numbered bad fails.
func bumps(s *queue.Stream, count memory.Buffer[int32], n, bad int) (err error) {
	for i := range n {
		err = cmp.Or(err, prog.Bump(s, single, int(bit(i == bad)), count))
	}
	return err
}

func TestAFailureReachesWhatFollowsItUntilASync(t *testing.T) {
	r, other := rig.Start(t), rig.Start(t)
	count, others := rig.Upload(r, rig.Zeros[int32](1)), rig.Upload(other, rig.Zeros[int32](1))
	r.OK(bumps(r.Stream, count.Buffer, 3, -1))
	before := rig.Must(r.Stream.Record())(t)
	r.OK(bumps(r.Stream, count.Buffer, 3, 1))
	r.OK(prog.Share(r.Stream, single, 0, count.Buffer))
	after := rig.Must(r.Stream.Record())(t)
	other.OK(bumps(other.Stream, others.Buffer, 9, -1))

	failedAt(t, after.Wait(r.Ctx), "bump")
	assert.NoError(t, before.Wait(r.Ctx))
	assert.Equal(t, []int32{9}, others.Contents(other))
	failedAt(t, r.Sync(), "bump")
	assert.NoError(t, rig.Must(r.Stream.Record())(t).Wait(r.Ctx))
	assert.Equal(t, []int32{5}, count.Contents(r))
}

func TestAFailureIsReportedOnceInALongQueue(t *testing.T) {
	r := rig.Start(t)
	count := rig.Upload(r, rig.Zeros[int32](1))
	const n = 2100
	places := []int{0, 1023, 1024, n - 1}
	for _, bad := range places {
		r.OK(bumps(r.Stream, count.Buffer, n, bad))
		failedAt(t, r.Sync(), "bump")
	}
	r.OK(bumps(r.Stream, count.Buffer, n, -1))
	assert.Equal(t, []int32{int32(len(places)*(n-1) + n)}, count.Contents(r))
}

func TestAFailureInABacklogKeepsItsPlace(t *testing.T) {
	r := rig.Start(t)
	count := rig.Upload(r, rig.Zeros[int32](1))
	gate := make(chan struct{})
	var priors [2]error
	r.OK(r.Stream.Call(func(error) error {
		select {
		case <-gate:
		case <-r.Ctx.Done():
		}
		return nil
	}))
	r.OK(bumps(r.Stream, count.Buffer, 100, -1))
	before := rig.Must(r.Stream.Record())(t)
	r.OK(r.Stream.Call(func(prior error) error { priors[0] = prior; return nil }))
	r.OK(bumps(r.Stream, count.Buffer, 100, 40))
	r.OK(r.Stream.Call(func(prior error) error { priors[1] = prior; return nil }))
	close(gate)

	assert.NoError(t, before.Wait(r.Ctx))
	failedAt(t, r.Sync(), "bump")
	assert.NoError(t, priors[0])
	failedAt(t, priors[1], "bump")
	assert.Equal(t, []int32{199}, count.Contents(r))
}

// A burst that has been seen before goes out as a graph.
func TestAFailureInABatchReachesOnlyItsSync(t *testing.T) {
	r := rig.Start(t)
	count, want := rig.Upload(r, rig.Zeros[int32](1)), int32(0)
	for _, bad := range []int{-1, -1, 0, -1, 63, 64, -1, 99, -1, 17, 17, -1, -1, -1} {
		r.OK(r.Stream.Batch(func() error { return bumps(r.Stream, count.Buffer, 100, bad) }))
		if want += 100; bad >= 0 {
			failedAt(t, r.Sync(), "bump")
			want--
		}
		assert.Equal(t, []int32{want}, count.Contents(r))
	}
}

// graph has Bump, Share, and then Bump three more times. Each adds one to count.
func graphOf(r *rig.Rig, count memory.Buffer[int32]) *queue.Graph {
	g := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error {
		return cmp.Or(bumps(s, count, 1, -1), prog.Share(s, single, 1, count), bumps(s, count, 3, -1))
	}))(r)
	r.Cleanup(func() { g.Close() })
	return g
}

func TestAFailureInAGraphReachesOnlyItsReplay(t *testing.T) {
	r := rig.Start(t)
	count := rig.Upload(r, rig.Zeros[int32](1))
	g := graphOf(r, count.Buffer)
	replays := func(n int) *queue.Event {
		for range n {
			r.OK(r.Stream.Replay(g))
		}
		return rig.Must(r.Stream.Record())(t)
	}
	for range 3 {
		before := replays(5)
		r.OK(g.Update(1, single, 0, count.Buffer))
		failing := replays(1)
		r.OK(g.Update(1, single, 1, count.Buffer))
		replays(5)
		failedAt(t, failing.Wait(r.Ctx), "share")
		assert.NoError(t, before.Wait(r.Ctx))
		failedAt(t, r.Sync(), "share")
		assert.NoError(t, replays(2).Wait(r.Ctx))
	}
	assert.Equal(t, []int32{3 * (13*5 - 1)}, count.Contents(r))
}

func TestStreamsThatShareAGraphKeepTheirFailures(t *testing.T) {
	rigs := []*rig.Rig{rig.Start(t), rig.Start(t)}
	counts := []rig.Guarded[int32]{rig.Upload(rigs[0], rig.Zeros[int32](1)), rig.Upload(rigs[1], rig.Zeros[int32](1))}
	g := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error { return bumps(s, counts[0].Buffer, 1, -1) }))(t)
	defer g.Close()
	for round := range 6 {
		guilty := round % 2
		for range 3 {
			for i, r := range rigs {
				r.OK(g.Update(0, single, int(bit(i == guilty)), counts[i].Buffer))
				r.OK(r.Stream.Replay(g))
			}
		}
		assert.NoError(t, rigs[1-guilty].Sync())
		failedAt(t, rigs[guilty].Sync(), "bump")
	}
	for i, r := range rigs {
		assert.Equal(t, []int32{9}, counts[i].Contents(r))
	}
}

// flood queues many small jobs at once, some of which fail, and checks the outcome of each.
func flood(r *rig.Rig, q *queue.JobQueue, jobs int) {
	gate := make(chan struct{})
	first := rig.Must(queue.Submit(r.Ctx, q, queue.JobOptions{Device: rig.Target}, func(*queue.Job) (int, error) {
		select {
		case <-gate:
		case <-r.Ctx.Done():
		}
		return 0, nil
	}))(r)
	var futures []*queue.Future[[]int32]
	for i := range jobs {
		opts := queue.JobOptions{Device: rig.Target, After: []queue.Dependency{first}}
		futures = append(futures, rig.Must(queue.Submit(r.Ctx, q, opts, func(j *queue.Job) ([]int32, error) {
			count, err := queue.Scratch[int32](j, 1)
			s, got := j.Stream(), make([]int32, 1)
			return got, cmp.Or(err, queue.Upload(s, count, []int32{int32(i)}),
				bumps(s, count, 1, i%13), prog.Share(s, single, min(1, i%7), count), queue.Download(s, got, count))
		}))(r))
	}
	close(gate)
	for i, future := range futures {
		switch got, err := future.Wait(r.Ctx); {
		case i%13 == 0:
			failedAt(r, err, "bump")
		case i%7 == 0:
			failedAt(r, err, "share")
		default:
			r.OK(err)
			require.Equal(r, []int32{int32(i) + 2}, got)
		}
	}
}

// Jobs merge under load, once the kernel for that has been built in the background.
func TestAFailureReachesOnlyItsJob(t *testing.T) {
	r := rig.Start(t)
	q := rig.Must(rig.Engine.NewJobQueue(queue.JobQueueOptions{Streams: 2}))(t)
	defer func() { assert.NoError(t, q.Shutdown(r.Ctx)) }()
	const jobs = 300
	if !zetest.Present() || rig.Target.Info().Backend != "levelzero" {
		// Nothing shows when that is, and it takes well under a second.
		for begun := time.Now(); time.Since(begun) < time.Second; {
			flood(r, q, jobs)
		}
		return
	}
	const copies = "zeCommandListAppendMemoryCopy"
	for merged := 0; merged < 3; {
		before := zetest.Calls(copies)
		if flood(r, q, jobs); zetest.Calls(copies)-before < 2*jobs {
			merged++
		}
	}
}

func TestACheckedLaunchAllocatesNothing(t *testing.T) {
	rig.NeedDriver(t)
	r := rig.Start(t)
	count := rig.Upload(r, rig.Zeros[int32](1))
	var err error
	launch := func() { err = cmp.Or(err, prog.Share(r.Stream, single, 1000, count.Buffer)) }
	launch()
	assert.Zero(t, testing.AllocsPerRun(300, launch))
	r.OK(cmp.Or(err, r.Sync()))
}
