package cluster

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

func TestAResumedBatchYieldsEverythingAndRunsNothingAgain(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	var runs atomic.Int32
	serve(r, s, ServeOptions[int]{}, func(j *queue.Job, n int) (int, error) {
		runs.Add(1)
		return square(j, n)
	})
	name := "night run.2 > * é\n" + strings.Repeat("x", 2*testPayload)
	abandon(r, s, upTo(60), MapOptions{Name: name, Unordered: true}, "data.*.*.result", 60)
	requireSquares(t, 100, collect(Map(r.ctx, s, upTo(100), MapOptions{Name: name, Window: 3})))
	assert.EqualValues(t, 100, runs.Load())
	requireNothingStored(t, s.store)

	// The name is free again.
	assert.Equal(t, outcome[int]{values: []int{81}}, collect(Map(r.ctx, s, slices.Values([]int{9}), MapOptions{Name: name})))
}

func TestAPanicOrABreakAfterCancellingKeepsANamedBatch(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	serve(r, s, ServeOptions[int]{}, square)
	opts := MapOptions{Name: "kept", Window: 1}
	assert.PanicsWithValue(t, "in the loop", func() {
		for range Map(r.ctx, s, upTo(5), opts) {
			panic("in the loop")
		}
	})
	assert.Equal(t, 1, stored(r.ctx, s.store, "data.*.*.result"))
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	for range Map(ctx, s, upTo(5), opts) {
		cancel()
		break
	}
	assert.Equal(t, 1, stored(r.ctx, s.store, "data.*.*.result"))
}

func TestDifferentInputsAreRefusedAndHarmNothing(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	opts := MapOptions{Name: "run"}
	abandon(r, s, upTo(5), opts, "data.>", 5)
	other := slices.Values([]int{0, 1, 2, 3, -4, -5, -6, -7, -8, -9})
	refused := collect(Map(r.ctx, s, other, opts))
	require.ErrorIs(t, refused.err, ErrDifferentInputs)
	require.ErrorContains(t, refused.err, "item 4")
	require.Equal(t, 5, stored(r.ctx, s.store, "data.>"))

	serve(r, s, ServeOptions[int]{}, square)
	r.awaitStored(s.store, "data.*.*.result", 5)
	refused = collect(Map(r.ctx, s, other, opts))
	require.ErrorIs(t, refused.err, ErrDifferentInputs)
	require.Subset(t, squares(4), refused.values)
	require.ErrorIs(t, collect(Map(r.ctx, s, upTo(3), opts)).err, ErrDifferentInputs)
	requireSquares(t, 10, collect(Map(r.ctx, s, upTo(10), opts)))
}

func TestASecondProducerTakesABatchOver(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	first := begin(r, Map(r.ctx, s, upTo(10), MapOptions{Name: "shared"}))
	r.awaitStored(s.store, "data.>", 10)
	second := begin(r, Map(r.ctx, s, upTo(10), MapOptions{Name: "shared"}))
	require.ErrorIs(t, first().err, ErrBatchLost)
	require.ErrorContains(t, first().err, "another producer")
	serve(r, s, ServeOptions[int]{}, square)
	requireSquares(t, 10, second())
	requireNothingStored(t, s.store)
}

func TestRemoveEndsABatch(t *testing.T) {
	r := newRig(t)
	s := join[[]byte, int](r, "sizes")
	require.NoError(t, Remove(r.ctx, s, "unknown"))
	wait := begin(r, Map(r.ctx, s, slices.Values([][]byte{nil, make([]byte, testPayload)}), MapOptions{Name: "doomed"}))
	r.awaitStored(s.store, "data.>", 2)
	require.Len(t, buckets(t, s.store), 1)
	require.NoError(t, Remove(r.ctx, s, "doomed"))
	require.ErrorIs(t, wait().err, ErrBatchLost)
	requireNothingStored(t, s.store)
}

func TestAnAbandonedBatchExpiresAndALiveOneDoesNot(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	s := join[[]byte, []byte](r, "echo")
	serve(r, s, ServeOptions[[]byte]{}, echo)
	inputs := [][]byte{{1}, make([]byte, testPayload)}

	// The live batch is the older, and its loop stands still until the other has expired.
	stalled, release := make(chan struct{}), make(chan struct{})
	live := begin(r, Map(r.ctx, s, slices.Values(inputs), MapOptions{Name: "live", Expiry: 3 * time.Second, Progress: func(done int) {
		if done == 1 {
			close(stalled)
			receive(r, release)
		}
	}}))
	receive(r, stalled)
	abandon(r, s, slices.Values(inputs), MapOptions{Name: "gone", Expiry: 4 * time.Second}, "data.*.*.result", 4)
	r.awaitStored(s.store, "batch.*", 1)
	assert.Equal(t, 2, stored(r.ctx, s.store, "data.>"))
	assert.Len(t, buckets(t, s.store), 1)
	close(release)
	assert.Equal(t, outcome[[]byte]{values: inputs}, live())
}

func TestWhatADeadProcessLeftHalfRemovedIsFinished(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	for i, name := range []string{"reused", "swept"} {
		abandon(r, s, slices.Values([]int{-7}), MapOptions{Name: name}, "data.>", i+1)
		held, err := s.store.readRecord(r.ctx, s.store.keyOf(name))
		require.NoError(t, err)
		held.producer = ""
		_, err = s.store.writeRecord(r.ctx, s.store.keyOf(name), held)
		require.NoError(t, err)
	}
	_, err := makeBucket(r, s.store, newID())
	require.NoError(t, err)
	requireSquares(t, 0, collect(Map(r.ctx, s, upTo(0), MapOptions{Name: "reused"})))
	require.Equal(t, 1, stored(r.ctx, s.store, "data.>"))
	join[int, int](r, "square")
	requireNothingStored(t, s.store)

	_, err = s.store.write(r.ctx, slot{newID(), 7}, message{kind: kindItem}, 0)
	require.NoError(t, err)
	join[int, int](r, "square")
	requireNothingStored(t, s.store)
}

func TestAProducerRemovesWhatItAddedToARemovedBatch(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	inputs := func(yield func(int) bool) {
		require.NoError(t, Remove(r.ctx, s, "doomed"))
		upTo(5)(yield)
	}
	require.ErrorIs(t, collect(Map(r.ctx, s, inputs, MapOptions{Name: "doomed"})).err, ErrBatchLost)
	requireNothingStored(t, s.store)
}

func TestAProducerNoticesThatItsItemsHaveGone(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	wait := begin(r, Map(r.ctx, s, upTo(3), MapOptions{}))
	r.awaitStored(s.store, "data.>", 3)
	require.NoError(t, s.store.purge(r.ctx, s.store.subject(">"), 0))
	require.ErrorIs(t, wait().err, ErrBatchLost)
}

func TestASlotTakesOneResult(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square").store
	at := slot{newID(), 0}
	item, err := s.write(r.ctx, at, message{kind: kindItem}, 0)
	require.NoError(t, err)
	for _, body := range []string{"first", "second"} {
		d := &delivery{worker: &worker{store: s, storing: r.ctx}, at: at, last: item}
		err = d.advance(message{kind: kindResult, body: []byte(body)})
	}
	require.ErrorIs(t, err, errSettled)
	result, err := s.read(r.ctx, at, "*")
	require.NoError(t, err)
	assert.Equal(t, "first", string(result.body))
}

// A purge of the record reaches only as far as the mark that its process knows.
func TestASweepThatJoinsInABatchsEndAddsNoSecondMark(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square").store
	marked, err := s.writeRecord(r.ctx, s.keyOf("ending"), record{batch: newID(), expiry: time.Hour})
	require.NoError(t, err)
	s.sweep(r.ctx)
	requireNothingStored(t, s)
	assert.Equal(t, marked.sequence, must(s.stream.Info(r.ctx)).State.LastSeq)
}
