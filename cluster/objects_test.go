package cluster

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

// large returns n inputs that each go through the object store.
func large(n int) []string { return slices.Repeat([]string{strings.Repeat("x", 2*testPayload)}, n) }

func length(_ *queue.Job, text string) (int, error) { return len(text), nil }

// loseInputs leaves a batch of n items whose objects have gone, as they have for an item's second run.
func loseInputs(r *rig, s *Service[string, int], opts MapOptions, n int) {
	abandon(r, s, slices.Values(large(n)), opts, "data.>", n)
	for batch := range buckets(r.t, s.store) {
		bucket, err := s.store.openBucket(r.ctx, batch)
		require.NoError(r.t, err)
		objects, err := bucket.List(r.ctx)
		require.NoError(r.t, err)
		for _, object := range objects {
			require.NoError(r.t, bucket.Delete(r.ctx, object.Name))
		}
	}
}

func TestAnItemWhoseObjectHasGoneEndsWithThatCause(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	s, worker := join[string, int](r, "length"), join[string, int](r, "length")
	opts := MapOptions{Name: "lost"}
	loseInputs(r, s, opts, 1)
	worker.store.timeout = time.Second
	serve(r, worker, ServeOptions[string]{Attempts: 1}, length)
	failure := requireItemError(t, collect(Map(r.ctx, s, slices.Values(large(1)), opts)).err)
	assert.Equal(t, "reading an object: nats: object not found", failure.Cause)
}

func TestObjectsThatHaveGoneDoNotHoldUpOthers(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = time.Hour
	s := join[string, int](r, "length")
	loseInputs(r, s, MapOptions{Name: "lost"}, maxTransfers)
	requests, err := r.connect().SubscribeSync("$JS.API.DIRECT.GET.>")
	require.NoError(t, err)
	serve(r, s, ServeOptions[string]{Grace: time.Millisecond}, length)
	for asked := map[string]bool{}; len(asked) < maxTransfers; {
		request, err := requests.NextMsgWithContext(r.ctx)
		require.NoError(t, err)
		asked[request.Subject] = true
	}
	got := collect(Map(r.ctx, s, slices.Values(large(1)), MapOptions{}))
	require.NoError(t, got.err)
	assert.Equal(t, []int{2 * testPayload}, got.values)
}

// outage is a JetStream whose object stores cannot be read until it is over.
type outage struct {
	jetstream.JetStream
	over atomic.Bool
}

func (o *outage) ObjectStore(ctx context.Context, name string) (jetstream.ObjectStore, error) {
	bucket, err := o.JetStream.ObjectStore(ctx, name)
	if o.over.Load() {
		return bucket, err
	}
	return unreachable{bucket}, err
}

type unreachable struct{ jetstream.ObjectStore }

func (unreachable) Get(context.Context, string, ...jetstream.GetObjectOpt) (jetstream.ObjectResult, error) {
	return nil, nats.ErrNoResponders
}

func TestAnOutageDuringADownloadCostsNoAttempt(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	s, worker := join[string, int](r, "length"), join[string, int](r, "length")
	away := &outage{JetStream: worker.store.js}
	worker.store.js = away
	worker.store.timeout = time.Second
	serve(r, worker, ServeOptions[string]{Attempts: 1}, length)
	var ended atomic.Bool
	wait := background(t, func() outcome[int] {
		defer ended.Store(true)
		return collect(Map(r.ctx, s, slices.Values(large(1)), MapOptions{}))
	})
	await(t, "the download's end", func() bool { return ended.Load() || strings.Contains(r.warnings.String(), "reading an object") })
	away.over.Store(true)
	require.NoError(t, wait().err)
	assert.Equal(t, []int{2 * testPayload}, wait().values)
}
