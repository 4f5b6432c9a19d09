package algo_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/scan"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// pipeline is three calls that each need temporaries and a fresh state.
type pipeline struct{ keys, distinct, count, sums memory.Buffer[int32] }

const pipelineLength = scan.Tile + 100

func newPipeline(r *rig.Rig) pipeline {
	buffer := func(n int) memory.Buffer[int32] { return rig.Upload(r, make([]int32, n)).Buffer }
	return pipeline{buffer(pipelineLength), buffer(pipelineLength), buffer(1), buffer(pipelineLength)}
}

func (p pipeline) enqueue(s *queue.Stream) error {
	if err := algo.Sort(s, p.keys); err != nil {
		return err
	}
	if err := algo.Unique(s, p.distinct, p.count, p.keys); err != nil {
		return err
	}
	return algo.InclusiveScan(s, p.sums, p.keys)
}

// check gives the pipeline new keys, calls run, and compares the results.
func (p pipeline) check(r *rig.Rig, seed int, run func() error) {
	r.Helper()
	keys, rng := make([]int32, pipelineLength), seeded(seed)
	for i := range keys {
		keys[i] = rng.Int32N(3000) - 1000
	}
	r.OK(queue.Upload(r.Stream, p.keys, keys))
	r.OK(run())
	slices.Sort(keys)
	sameBits(r, runningSums(keys)[1:], download(r, p.sums))
	sameBits(r, slices.Compact(keys), download(r, p.distinct)[:download(r, p.count)[0]])
}

func download[T any](r *rig.Rig, b memory.Buffer[T]) []T {
	r.Helper()
	data := make([]T, b.Len())
	r.OK(queue.Download(r.Stream, data, b))
	r.OK(r.Sync())
	return data
}

func TestCallsWorkInAGraphThatIsReplayedOnNewData(t *testing.T) {
	r := rig.Start(t)
	p := newPipeline(r)
	graph := rig.Must(queue.NewGraph(rig.Target, p.enqueue))(t)
	defer graph.Close()
	for seed := range 2 {
		p.check(r, seed, func() error { return r.Stream.Replay(graph) })
	}
}

// A pinned result is how a number gets out of a graph.
func TestAGraphTakesPinnedResultsAtEverySize(t *testing.T) {
	r := rig.Start(t)
	results := rig.Must(memory.AllocPinned[int32](rig.Target, 7))(t)
	defer results.Close()
	result := func(i int) memory.Buffer[int32] { return rig.Must(results.View(i, i+1))(t) }
	for _, n := range []int{0, 13_000} {
		ones, dst, sums := rig.Upload(r, filled(n, int32(1))).Buffer, rig.Upload(r, make([]int32, n)).Buffer, rig.Upload(r, make([]int32, n)).Buffer
		flags, bytes, two := rig.Upload(r, filled(n, true)).Buffer, rig.Upload(r, filled(n, int8(1))).Buffer, rig.Upload(r, []int32{2}).Buffer
		graph := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error {
			return errors.Join(
				algo.Sum(s, result(0), ones),
				algo.Histogram(s, result(1), ones, 0, 2),
				algo.Partition(s, dst, result(2), ones, flags),
				algo.LowerBound(s, result(3), ones, two),
				algo.MatVec(s, result(4), algo.NewMatrix(bytes, 1, n), bytes),
				algo.Unique(s, dst, result(5), ones),
				algo.SumByKey(s, dst, sums, result(6), ones, ones))
		}))(t)
		r.OK(results.Write(filled(7, int32(-1))))
		r.OK(r.Stream.Replay(graph))
		r.OK(r.Sync())
		r.OK(graph.Close())
		got := make([]int32, 7)
		r.OK(results.Read(got))
		sameBits(r, append(filled(5, int32(n)), filled(2, int32(min(n, 1)))...), got)
	}
}

func TestCallsWorkInABatchThatIsRepeated(t *testing.T) {
	r := rig.Start(t)
	p := newPipeline(r)
	for seed := range 3 {
		p.check(r, seed, func() error { return r.Stream.Batch(func() error { return p.enqueue(r.Stream) }) })
	}
}

// hold keeps a stream from running anything until the result is called.
func hold(r *rig.Rig) (release func()) {
	ctx, release := context.WithCancel(r.Ctx)
	r.OK(r.Stream.Call(func(error) error {
		<-ctx.Done()
		return nil
	}))
	return release
}

func TestACallReturnsBeforeTheDeviceHasStarted(t *testing.T) {
	r := rig.Start(t)
	p := newPipeline(r)
	p.check(r, 1, func() error {
		defer hold(r)()
		err := p.enqueue(r.Stream)
		require.False(t, rig.Must(r.Stream.Query())(t))
		return err
	})
}

func TestReplaysOfOneGraphOnTwoStreamsTakeTurns(t *testing.T) {
	first, second := rig.Start(t), rig.Start(t)
	sums := rig.Upload(first, filled(pipelineLength, int32(1)))
	first.OK(first.Sync())
	graph := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error { return algo.InclusiveScan(s, sums.Buffer, sums.Buffer) }))(t)
	defer graph.Close()
	release := hold(first)
	first.OK(first.Stream.Replay(graph))
	second.OK(second.Stream.Replay(graph))
	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, second.Stream.Sync(brief), context.DeadlineExceeded, "the second replay ran before the first")
	release()
	once := runningSums(filled(pipelineLength, int32(1)))[1:]
	sameBits(second, runningSums(once)[1:], sums.Contents(second))
}

func TestManySmallJobsEachGetTheirOwnResult(t *testing.T) {
	r := rig.Start(t)
	q := rig.Must(queue.NewJobQueue([]devices.Device{rig.Target}, queue.JobQueueOptions{}))(t)
	defer q.Close()
	sizes := make([]int, 6)
	if rig.Target.Info().Backend != rig.Checker {
		sizes = make([]int, 200)
	}
	for i := range sizes {
		sizes[i] = 1 + i*37%500
	}
	sortAndSum := func(j *queue.Job, n int) ([]int32, error) {
		s, data := j.Stream(), generate[int32](random, n)
		// Alloc may give the memory that an earlier job's temporaries had.
		keys, err := queue.Alloc[int32](s, n)
		if err != nil {
			return nil, err
		}
		defer keys.Close()
		if err := queue.Upload(s, keys, data); err != nil {
			return nil, err
		}
		if err := algo.Sort(s, keys); err != nil {
			return nil, err
		}
		if err := algo.InclusiveScan(s, keys, keys); err != nil {
			return nil, err
		}
		return data, queue.Download(s, data, keys)
	}
	for got, err := range queue.Map(r.Ctx, q, slices.Values(sizes), queue.MapOptions[int]{Window: 100}, sortAndSum) {
		r.OK(err)
		sameBits(r, runningSums(slices.Sorted(slices.Values(generate[int32](random, len(got)))))[1:], got)
	}
}

func TestMemorySaysWhatACallAddsToItsJob(t *testing.T) {
	r := rig.Start(t)
	const n = 3000
	need := rig.Must(measured(func(s *queue.Stream) error {
		return algo.SortPairs(s, algo.Placeholder[int64](n), algo.Placeholder[float32](n))
	}))(t)
	require.GreaterOrEqual(t, need, int64(n*(8+4)), "a sort needs a copy of its keys and values")

	keys, values := rig.Upload(r, generate[int64](random, n)), rig.Upload(r, make([]float32, n))
	r.OK(r.Sync())
	q := rig.Must(queue.NewJobQueue([]devices.Device{rig.Target}, queue.JobQueueOptions{}))(t)
	defer q.Close()
	future := rig.Must(queue.Submit(r.Ctx, q, queue.JobOptions{}, func(j *queue.Job) (int64, error) {
		err := algo.SortPairs(j.Stream(), keys.Buffer, values.Buffer)
		return q.Stats().Devices[0].Reserved, err
	}))(t)
	assert.Equal(t, need, rig.Must(future.Wait(r.Ctx))(t))
}

func TestMemoryRunsNothingAndReturnsTheMostOfItsCalls(t *testing.T) {
	r := rig.Start(t)
	keys := rig.Upload(r, []int32{3, 1, 2})
	sortOf := func(buffers ...memory.Buffer[int32]) int64 {
		return rig.Must(measured(func(s *queue.Stream) error {
			for _, b := range buffers {
				if err := algo.Sort(s, b); err != nil {
					return err
				}
			}
			return nil
		}))(t)
	}
	large := algo.Placeholder[int32](100_000)
	assert.Equal(t, sortOf(large), sortOf(keys.Buffer, large, keys.Buffer))
	assert.Less(t, sortOf(keys.Buffer), sortOf(large))
	sameBits(r, []int32{3, 1, 2}, keys.Contents(r))
	_, err := algo.Memory(rig.Target, nil)
	refused(r, err, "the function is nil")
	for _, n := range []int{-1, math.MaxInt} {
		_, err = measured(func(s *queue.Stream) error { return algo.Sort(s, algo.Placeholder[int32](n)) })
		refused(r, err, "keys is a placeholder whose length is negative, or too large")
		m := algo.NewMatrix(algo.Placeholder[float32](n), 2, 2)
		_, err = measured(func(s *queue.Stream) error { return algo.Softmax(s, m, m) })
		refused(r, err, "dst is a placeholder whose length is negative, or too large")
	}
}

func TestTemporariesGoBackToThePool(t *testing.T) {
	r := rig.Start(t)
	p := newPipeline(r)
	inUse := func() int64 {
		p.check(r, 1, func() error { return p.enqueue(r.Stream) })
		return rig.Must(memory.UsageOf(rig.Target))(t).Device.InUse
	}
	assert.GreaterOrEqual(t, inUse(), inUse())
}

func TestUnusableStreamsAndBuffersAreRefusedByName(t *testing.T) {
	r := rig.Start(t)
	good := rig.Upload(r, []int32{2, 1}).Buffer
	refused(r, algo.Sort(nil, good), "algo.Sort: bad argument: the stream is nil")
	refused(r, algo.InclusiveScan(r.Stream, good, memory.Buffer[int32]{}), "src: bad argument: the buffer is the zero Buffer")
	refused(r, algo.Sort(r.Stream, algo.Placeholder[int32](5)), "keys: bad argument: the buffer is a placeholder")
	refused(r, queue.Fill(r.Stream, algo.Placeholder[int32](5), 1), "the buffer is a placeholder")

	other := rig.Must(engine.Open(engine.Options{Devices: "host"}))(t)
	defer other.Close()
	foreign := rig.Must(memory.Alloc[int32](other.Devices()[0], 2))(t)
	refused(r, algo.SortPairs(r.Stream, good, foreign), "values is a buffer of host:0")

	closed := rig.Must(memory.Alloc[int32](rig.Target, 2))(t)
	r.OK(closed.Close())
	err := algo.SortPairs(r.Stream, good, closed)
	require.ErrorIs(t, err, devices.ErrClosed)
	require.ErrorContains(t, err, "values: ")
	sameBits(r, []int32{2, 1}, download(r, good))

	r.OK(r.Stream.Close())
	require.ErrorIs(t, algo.Sort(r.Stream, good), devices.ErrClosed)
}

func TestEachEngineHasProgramsOfItsOwn(t *testing.T) {
	for range 2 {
		eng := rig.Must(engine.Open(engine.Options{Devices: rig.Checker}))(t)
		t.Run("", func(t *testing.T) { checkScans(rig.StartOn(t, eng.Devices()[0]), []int32{1, 2, 3}) })
		require.NoError(t, eng.Close())
	}
}

// The CPU's forms run nowhere else, so as a user's program they would draw every job to the CPU.
func TestCallsDoNotChangeWhereJobsArePlaced(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	checkSort(rig.StartOn(t, rig.Host), []int32{2, 1})
	q := rig.Must(queue.NewJobQueue([]devices.Device{rig.Target, rig.Host}, queue.JobQueueOptions{}))(t)
	defer q.Close()
	future := rig.Must(queue.Submit(r.Ctx, q, queue.JobOptions{}, func(j *queue.Job) (devices.Device, error) { return j.Device(), nil }))(t)
	assert.Equal(t, rig.Target.String(), rig.Must(future.Wait(r.Ctx))(t).String())
}
