package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAResultIsTakenOnceItsJobHasFinished(t *testing.T) {
	r := newRig(t)
	s := join[int, []int32](r, "fill")
	opts := ServeOptions[int]{Attempts: 1, Memory: func(n int) int64 { return 4 * int64(n) }}
	serve(r, s, opts, func(j *queue.Job, n int) ([]int32, error) {
		buf, err := queue.Scratch[int32](j, n)
		if err != nil {
			return nil, err
		}
		out := make([]int32, n)
		return out, errors.Join(queue.Fill(j.Stream(), buf, 7), queue.Download(j.Stream(), out, buf))
	})
	got := collect(Map(r.ctx, s, slices.Values([]int{3, 1 << 20}), MapOptions{}))
	assert.Equal(t, [][]int32{{7, 7, 7}}, got.values)
	assert.ErrorIs(t, got.err, devices.ErrOutOfMemory)
}

func TestAnItemIsTriedAgainAndThenEndsWithItsCause(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	var runs [4]atomic.Int32
	serve(r, s, ServeOptions[int]{}, func(j *queue.Job, n int) (int, error) {
		if run := runs[n].Add(1); n == 1 && run < 3 || n == 2 {
			return 0, fmt.Errorf("run %d: %w", run, devices.ErrNotFound)
		}
		return square(j, n)
	})
	got := collect(Map(r.ctx, s, upTo(4), MapOptions{Name: "failing"}))
	assert.Equal(t, squares(2), got.values)
	assert.EqualError(t, got.err, "item 2 failed at attempt 3: run 3: not found")
	assert.ErrorIs(t, got.err, devices.ErrNotFound)
	assert.EqualValues(t, 3, runs[2].Load())
	requireNothingStored(t, s.store)
}

func TestAWorkerSurvivesItsHandler(t *testing.T) {
	r := newRig(t)
	s := join[string, int](r, "faults")
	memory := func(fault string) int64 {
		if fault == "memory" {
			panic("in Memory")
		}
		return 0
	}
	serve(r, s, ServeOptions[string]{Attempts: 1, Memory: memory}, func(_ *queue.Job, fault string) (int, error) {
		switch fault {
		case "panic":
			panic("in the handler")
		case "nil":
			return 0, (*fs.PathError)(nil)
		case "closed":
			return 0, fmt.Errorf("a buffer is %w", devices.ErrClosed)
		case "cancelled":
			return 0, context.Canceled
		}
		return 0, errors.New(strings.Repeat("é\r\n", 1<<20))
	})
	for fault, want := range map[string]string{
		"panic": "panic: in the handler", "memory": "panic: in Memory", "nil": "PathError",
		"closed": "a buffer is closed", "cancelled": "context canceled", "long": "[cut]",
	} {
		failure := requireItemError(t, collect(Map(r.ctx, s, slices.Values([]string{fault}), MapOptions{})).err)
		assert.Contains(t, failure.Cause, want)
		assert.LessOrEqual(t, len(failure.Cause), maxCause)
	}
}

func TestASlowItemStaysWithItsWorker(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = 2 * time.Second
	s := join[int, int](r, "square")
	var beats, runs atomic.Int32
	release := make(chan struct{})
	_, err := r.connect().Subscribe("$JS.ACK.>", func(msg *nats.Msg) {
		// Five beats take well over AckWait.
		if string(msg.Data) == "+WPI" && beats.Add(1) == 5 {
			close(release)
		}
	})
	require.NoError(t, err)
	serve(r, s, ServeOptions[int]{}, func(j *queue.Job, n int) (int, error) {
		runs.Add(1)
		receive(r, release)
		return square(j, n)
	})
	requireSquares(t, 1, collect(Map(r.ctx, s, upTo(1), MapOptions{})))
	assert.EqualValues(t, 1, runs.Load())
}

func TestAStoppingWorkerFinishesWhatItHoldsAndTakesNoMore(t *testing.T) {
	r := newRig(t)
	s, q := join[int, int](r, "square"), newQueue(t)
	abandon(r, s, upTo(5), MapOptions{Name: "run"}, "data.>", 5)
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	require.NoError(t, Serve(ctx, s, q, ServeOptions[int]{Prefetch: 1, Grace: time.Minute}, func(j *queue.Job, n int) (int, error) {
		stop()
		return n, j.Context().Err()
	}))
	assert.Equal(t, 1, stored(r.ctx, s.store, "data.*.*.result"))
	r.awaitStored(s.store, "data.*.*.item", 4)
}

func TestStoppingCostsAnItemNoAttempt(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Hour
	s := join[int, int](r, "square")
	wait := begin(r, Map(r.ctx, s, upTo(1), MapOptions{}))
	for life := range 2 {
		if life == 1 {
			// Deliveries that end with no word make the item a suspect for the second worker.
			items, err := s.store.stream.Consumer(r.ctx, consumerName)
			require.NoError(t, err)
			for range suspectAfter {
				msg, err := items.Next(jetstream.FetchContext(r.ctx))
				require.NoError(t, err)
				require.NoError(t, msg.Nak())
			}
		}
		started := make(chan struct{})
		stop := serve(r, s, ServeOptions[int]{Attempts: 1, Grace: time.Millisecond}, func(j *queue.Job, _ int) (int, error) {
			close(started)
			return 0, block(j)
		})
		receive(r, started)
		stop()
	}
	serve(r, s, ServeOptions[int]{Attempts: 1}, square)
	requireSquares(t, 1, wait())
}

func TestItemsStillRunTogetherAfterRestartsOfWorkers(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	const n = 3
	wait := begin(r, Map(r.ctx, s, upTo(n), MapOptions{}))
	for range suspectAfter + 1 {
		var running atomic.Int32
		stop := serve(r, s, ServeOptions[int]{Grace: time.Millisecond}, func(j *queue.Job, _ int) (int, error) {
			running.Add(1)
			return 0, block(j)
		})
		await(t, "all items at once", func() bool { return running.Load() == n })
		stop()
	}
	serve(r, s, ServeOptions[int]{}, square)
	requireSquares(t, n, wait())
	requireNothingStored(t, s.store)
}

func TestAnItemThatLosesDevicesEndsAndItsNeighboursDoNot(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Hour
	s := join[int, int](r, "square")
	const n, attempts = 4, 2
	wait := begin(r, Map(r.ctx, s, upTo(n), MapOptions{}))
	r.awaitStored(s.store, "data.>", n)
	// The others hang beside the last item for as long as it is no suspect.
	for life := range suspectAfter + attempts {
		err := Serve(r.ctx, s, newQueue(t), ServeOptions[int]{Attempts: attempts}, func(j *queue.Job, i int) (int, error) {
			switch {
			case i == n-1:
				return 0, fmt.Errorf("%w: an illegal address", devices.ErrDeviceLost)
			case life < suspectAfter:
				return 0, block(j)
			}
			return square(j, i)
		})
		require.ErrorIs(t, err, devices.ErrDeviceLost)
	}
	serve(r, s, ServeOptions[int]{Attempts: attempts}, square)
	assert.Equal(t, squares(n-1), wait().values)
	assert.EqualError(t, wait().err, "item 3 failed at attempt 2: device lost: an illegal address")
	assert.ErrorIs(t, wait().err, devices.ErrDeviceLost)
}

func TestAWorkerWithAClosedQueueHandsItsItemsBack(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Hour
	s, q := join[int, int](r, "square"), newQueue(t)
	wait := begin(r, Map(r.ctx, s, upTo(3), MapOptions{}))
	require.NoError(t, q.Close())
	require.ErrorIs(t, Serve(r.ctx, s, q, ServeOptions[int]{Attempts: 1}, square), devices.ErrClosed)
	serve(r, s, ServeOptions[int]{Attempts: 1}, square)
	requireSquares(t, 3, wait())
}
