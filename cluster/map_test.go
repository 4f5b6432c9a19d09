package cluster

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

func TestMapYieldsInOrderWithinItsWindowAndLeavesNothing(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	serve(r, s, ServeOptions[int]{}, square)
	const n, window = 300, 16
	var taken, done, widest int
	inputs := func(yield func(int) bool) {
		for i := range n {
			taken++
			widest = max(widest, taken-done)
			if !yield(i) {
				return
			}
		}
	}
	progress := func(now int) {
		done++
		assert.Equal(t, done, now)
	}
	requireSquares(t, n, collect(Map(r.ctx, s, inputs, MapOptions{Window: window, Progress: progress})))
	assert.Equal(t, n, done)
	assert.LessOrEqual(t, widest, window)
	requireNothingStored(t, s.store)
	assert.Empty(t, r.warnings.String())
}

func TestAnUnorderedMapPassesASlowItem(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	release := make(chan struct{})
	serve(r, s, ServeOptions[int]{}, func(_ *queue.Job, n int) (int, error) {
		if n == 0 {
			receive(r, release)
		}
		return n * n, nil
	})
	got := collect(Map(r.ctx, s, upTo(20), MapOptions{Window: 4, Unordered: true, Progress: func(done int) {
		if done == 19 {
			close(release)
		}
	}}))
	require.NoError(t, got.err)
	assert.ElementsMatch(t, squares(20), got.values)
	assert.Zero(t, got.values[19])
}

func TestAMapOfNothingNeedsNoWorker(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	requireSquares(t, 0, collect(Map(r.ctx, s, upTo(0), MapOptions{Name: "empty"})))
	requireNothingStored(t, s.store)
}

func TestMapWaitsForAWorkerOrItsContext(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	ctx, cancel := context.WithCancel(r.ctx)
	wait := begin(r, Map(ctx, s, upTo(1000), MapOptions{Window: 5}))
	r.awaitStored(s.store, "data.>", 5)
	cancel()
	require.ErrorIs(t, wait().err, context.Canceled)
	requireNothingStored(t, s.store)

	wait = begin(r, Map(r.ctx, s, upTo(5), MapOptions{}))
	r.awaitStored(s.store, "data.>", 5)
	serve(r, s, ServeOptions[int]{}, square)
	requireSquares(t, 5, wait())
}

func TestBatchesAndServicesShareOneNATS(t *testing.T) {
	r := newRig(t)
	numbers, texts := join[int, int](r, "a"), join[int, string](r, "a_b")
	serve(r, numbers, ServeOptions[int]{}, square)
	serve(r, texts, ServeOptions[int]{}, func(_ *queue.Job, n int) (string, error) { return strconv.Itoa(n), nil })
	first := begin(r, Map(r.ctx, numbers, upTo(200), MapOptions{Name: "job"}))
	second := begin(r, Map(r.ctx, numbers, slices.Values([]int{7, 8}), MapOptions{}))
	third := begin(r, Map(r.ctx, texts, upTo(2), MapOptions{Name: "job"}))
	requireSquares(t, 200, first())
	assert.Equal(t, outcome[int]{values: []int{49, 64}}, second())
	assert.Equal(t, outcome[string]{values: []string{"0", "1"}}, third())
}

func TestABreakEndsTheBatchAndCancelsItsJobs(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	s := join[int, int](r, "square")
	started, ended := make(chan struct{}, 9), make(chan error, 9)
	stop := serve(r, s, ServeOptions[int]{}, func(j *queue.Job, n int) (int, error) {
		if n == 0 {
			receive(r, started)
		} else {
			started <- struct{}{}
			ended <- block(j)
		}
		return n, nil
	})
	for _, err := range Map(r.ctx, s, upTo(1000), MapOptions{Name: "broken", Window: 2}) {
		require.NoError(t, err)
		break
	}
	requireNothingStored(t, s.store)
	require.ErrorIs(t, receive(r, ended), context.Canceled)
	require.NoError(t, r.ctx.Err())
	stop()
	requireNothingStored(t, s.store)
}

func TestALateResultLeavesNothing(t *testing.T) {
	r := newRig(t)
	s := join[int, []byte](r, "late")
	started, release := make(chan struct{}, 2), make(chan struct{})
	stop := serve(r, s, ServeOptions[int]{Grace: time.Minute}, func(_ *queue.Job, n int) ([]byte, error) {
		started <- struct{}{}
		receive(r, release)
		return make([]byte, n), nil
	})
	ctx, cancel := context.WithCancel(r.ctx)
	wait := begin(r, Map(ctx, s, slices.Values([]int{1, 2 * testPayload}), MapOptions{}))
	receive(r, started)
	receive(r, started)
	cancel()
	require.ErrorIs(t, wait().err, context.Canceled)
	close(release)
	stop()
	requireNothingStored(t, s.store)
}

func TestABatchWithNoNameDropsWhatItHasYielded(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	serve(r, s, ServeOptions[int]{}, square)
	progress := func(done int) {
		if done == 90 {
			await(t, "the removal of results", func() bool { return stored(r.ctx, s.store, "data.*.0.*") == 0 })
		}
	}
	requireSquares(t, 100, collect(Map(r.ctx, s, upTo(100), MapOptions{Window: 8, Progress: progress})))
}

func TestASlowItemDoesNotKeepTheResultsThatPassedIt(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	release := make(chan struct{})
	serve(r, s, ServeOptions[int]{}, func(j *queue.Job, n int) (int, error) {
		if n == 0 {
			receive(r, release)
		}
		return square(j, n)
	})
	const n, window = 30, 4
	progress := func(done int) {
		if done == n-1 {
			await(t, "the removal of results", func() bool { return stored(r.ctx, s.store, "data.*.*.result") <= window })
			close(release)
		}
	}
	got := collect(Map(r.ctx, s, upTo(n), MapOptions{Window: window, Unordered: true, Progress: progress}))
	require.NoError(t, got.err)
	assert.ElementsMatch(t, squares(n), got.values)
	requireNothingStored(t, s.store)
}

func TestAResultArrivesWithoutItsAnnouncement(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	config := s.store.stream.CachedInfo().Config
	config.RePublish = nil
	_, err := s.store.js.UpdateStream(r.ctx, config)
	require.NoError(t, err)
	serve(r, s, ServeOptions[int]{}, square)
	requireSquares(t, 10, collect(Map(r.ctx, s, upTo(10), MapOptions{})))
}

func TestAnInputMayBeReusedOnceItIsTaken(t *testing.T) {
	r := newRig(t)
	s := join[[]int, int](r, "first")
	serve(r, s, ServeOptions[[]int]{}, func(j *queue.Job, in []int) (int, error) { return square(j, in[0]) })
	inputs := func(yield func([]int) bool) {
		buffer := []int{0}
		for buffer[0] < 50 && yield(buffer) {
			buffer[0]++
		}
	}
	requireSquares(t, 50, collect(Map(r.ctx, s, inputs, MapOptions{})))
}

func TestBadArgumentsAreRefused(t *testing.T) {
	r := newRig(t)
	s, q := join[int, int](r, "square"), newQueue(t)
	var runs atomic.Int32
	f := func(*queue.Job, int) (int, error) { return int(runs.Add(1)), nil }
	newService := func(name string, opts ServiceOptions) error {
		_, err := NewService[int, int](r.ctx, s.store.conn, name, opts)
		return err
	}
	_, noConnection := NewService[int, int](r.ctx, nil, "a", ServiceOptions{})
	for i, err := range []error{
		noConnection,
		newService("", ServiceOptions{}),
		newService("a.b", ServiceOptions{}),
		newService("a b", ServiceOptions{}),
		newService("a", ServiceOptions{Replicas: -1}),
		newService("a", ServiceOptions{AckWait: 30}),
		collect(Map[int, int](r.ctx, nil, upTo(1), MapOptions{})).err,
		collect(Map(r.ctx, s, nil, MapOptions{})).err,
		collect(Map(r.ctx, s, upTo(1), MapOptions{Window: -1})).err,
		collect(Map(r.ctx, s, upTo(1), MapOptions{Expiry: 30})).err,
		Serve(r.ctx, &Service[int, int]{}, q, ServeOptions[int]{}, f),
		Serve(r.ctx, s, nil, ServeOptions[int]{}, f),
		Serve(r.ctx, s, q, ServeOptions[int]{}, nil),
		Serve(r.ctx, s, q, ServeOptions[int]{Prefetch: -1}, f),
		Remove[int, int](r.ctx, nil, "a"),
	} {
		assert.ErrorIs(t, err, devices.ErrBadArgument, "case %d", i)
	}
	assert.Zero(t, runs.Load())
}
