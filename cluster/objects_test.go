package cluster

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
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

// These are the subjects of a bucket's messages: all of them, and the chunks without what describes them.
const wholeObjects, onlyChunks = "$O.>", "$O.*.C.>"

// loseInputs leaves a batch of n items, and removes those subjects from its bucket.
func loseInputs(r *rig, s *Service[string, int], opts MapOptions, n int, subjects string) {
	abandon(r, s, slices.Values(large(n)), opts, "data.>", n)
	for batch := range buckets(r.t, s.store) {
		stream, err := s.store.js.Stream(r.ctx, "OBJ_"+s.store.bucket(batch))
		require.NoError(r.t, err)
		require.NoError(r.t, stream.Purge(r.ctx, jetstream.WithPurgeSubject(subjects)))
	}
}

func TestAnItemWhoseObjectHasGoneEndsWithThatCause(t *testing.T) {
	t.Parallel()
	for subjects, want := range map[string]string{
		wholeObjects: "reading an object: nats: object not found",
		onlyChunks:   "reading an object: it does not arrive whole: nothing came for 5s",
	} {
		t.Run(subjects, func(t *testing.T) {
			r := newRig(t)
			r.service.AckWait = time.Second
			s, worker := join[string, int](r, "length"), join[string, int](r, "length")
			opts := MapOptions{Name: "lost"}
			loseInputs(r, s, opts, 1, subjects)
			worker.store.timeout = time.Second
			serve(r, worker, ServeOptions[string]{Attempts: 1}, length)
			failure := requireItemError(t, collect(Map(r.ctx, s, slices.Values(large(1)), opts)).err)
			assert.Equal(t, want, failure.Cause)
		})
	}
}

func TestObjectsThatHaveGoneDoNotHoldUpOthers(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = time.Hour
	s := join[string, int](r, "length")
	loseInputs(r, s, MapOptions{Name: "lost"}, maxTransfers, wholeObjects)
	requests := r.overhear("$JS.API.DIRECT.GET.>")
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

// meddler is a JetStream whose object stores call a function before each transfer, and fail with its error.
type meddler struct {
	jetstream.JetStream
	beforeGet, beforePut func() error
}

func (m meddler) ObjectStore(ctx context.Context, name string) (jetstream.ObjectStore, error) {
	bucket, err := m.JetStream.ObjectStore(ctx, name)
	return meddledBucket{bucket, m.beforeGet, m.beforePut}, err
}

type meddledBucket struct {
	jetstream.ObjectStore
	beforeGet, beforePut func() error
}

func (b meddledBucket) Get(ctx context.Context, name string, opts ...jetstream.GetObjectOpt) (jetstream.ObjectResult, error) {
	if err := b.beforeGet(); err != nil {
		return nil, err
	}
	return b.ObjectStore.Get(ctx, name, opts...)
}

func (b meddledBucket) Put(ctx context.Context, meta jetstream.ObjectMeta, body io.Reader) (*jetstream.ObjectInfo, error) {
	if err := b.beforePut(); err != nil {
		return nil, err
	}
	return b.ObjectStore.Put(ctx, meta, body)
}

func proceed() error { return nil }

func TestAnOutageDuringADownloadCostsNoAttempt(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = time.Second
	s, worker := join[string, int](r, "length"), join[string, int](r, "length")
	var over atomic.Bool
	outage := func() error {
		if over.Load() {
			return nil
		}
		return nats.ErrNoResponders
	}
	worker.store.js = meddler{worker.store.js, outage, proceed}
	worker.store.timeout = time.Second
	serve(r, worker, ServeOptions[string]{Attempts: 1}, length)
	var ended atomic.Bool
	wait := background(t, func() outcome[int] {
		defer ended.Store(true)
		return collect(Map(r.ctx, s, slices.Values(large(1)), MapOptions{}))
	})
	await(t, "the download's end", func() bool { return ended.Load() || strings.Contains(r.warnings.String(), "reading an object") })
	over.Store(true)
	require.NoError(t, wait().err)
	assert.Equal(t, []int{2 * testPayload}, wait().values)
}

func TestAnUploadEndsWithItsBatch(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = time.Hour
	r.service.AckWait = time.Hour
	s, worker := join[string, string](r, "echo"), join[string, string](r, "echo")
	removed := make(chan struct{})
	remove := sync.OnceValue(func() error {
		defer close(removed)
		return Remove(r.ctx, s, "doomed")
	})
	worker.store.js = meddler{worker.store.js, proceed, remove}
	abandon(r, s, slices.Values(large(1)), MapOptions{Name: "doomed"}, "data.>", 1)
	serve(r, worker, ServeOptions[string]{Prefetch: 1}, echo)
	receive(r, removed)
	require.NoError(t, remove())
	assert.Equal(t, outcome[string]{values: large(1)}, collect(Map(r.ctx, s, slices.Values(large(1)), MapOptions{})))
	assert.NotContains(t, r.warnings.String(), "handing an item back")
	requireNothingStored(t, s.store)
}

func TestWaitingBehindOtherTransfersCountsOnlyForAMissingObject(t *testing.T) {
	t.Parallel()
	for failure, want := range map[error]error{nats.ErrNoResponders: nil, jetstream.ErrObjectNotFound: nats.ErrTimeout} {
		t.Run(failure.Error(), func(t *testing.T) {
			s := join[int, int](newRig(t), "square").store
			s.timeout = time.Second
			// Another transfer takes the only free turn after each failure, and keeps it for longer than the timeout.
			require.NoError(t, s.transfers.Acquire(t.Context(), maxTransfers-1))
			var others sync.WaitGroup
			defer others.Wait()
			tries := 0
			err := s.transfer(t.Context(), func(*watch) error {
				tries++
				if tries == 3 {
					return nil
				}
				others.Go(func() {
					assert.NoError(t, s.transfer(t.Context(), func(*watch) error {
						time.Sleep(2 * s.timeout)
						return nil
					}))
				})
				// The turn is taken, so this fails once the other transfer has joined the queue.
				await(t, "the other transfer", func() bool { return !s.transfers.TryAcquire(0) })
				return failure
			})
			assert.ErrorIs(t, err, want)
		})
	}
}

func TestAnUploadWaitsForTheServerToStoreIt(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = 2 * time.Second
	// The server goes on reading, but its acknowledgements stop early in the second stretch.
	deaf := &link{rig: r}
	deaf.up.observe = func(carried int64) { deaf.down.broken.Store(carried > maxAhead*5/4) }
	s := join[string, int](r, "length", nats.SetCustomDialer(deaf))
	got := collect(Map(r.ctx, s, slices.Values([]string{strings.Repeat("x", 5*maxAhead)}), MapOptions{}))
	require.ErrorIs(t, got.err, nats.ErrTimeout)
	assert.InDelta(t, 2*maxAhead, deaf.up.carried.Load(), maxAhead/4)
}

// A haltingLink is a connection to a rig's server that halts once, when it has received so many bytes.
type haltingLink struct {
	net.Conn
	rig             *rig
	after, received int
}

func (l *haltingLink) Dial(network, address string) (_ net.Conn, err error) {
	l.Conn, err = l.rig.Dial(network, address)
	return l, err
}

func (l *haltingLink) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if l.received < l.after && l.received+n >= l.after {
		time.Sleep(3 * wakeInterval)
	}
	l.received += n
	return n, err
}

func TestADownloadOutlastsAPause(t *testing.T) {
	r := newRig(t)
	// The server sends some of an object before it answers the request, so the pause must come well after that.
	input := strings.Repeat("x", 8<<20)
	link := &haltingLink{rig: r, after: len(input) / 2}
	s, worker := join[string, int](r, "length"), join[string, int](r, "length", nats.SetCustomDialer(link))
	var downloads atomic.Int32
	worker.store.js = meddler{worker.store.js, func() error { downloads.Add(1); return nil }, proceed}
	serve(r, worker, ServeOptions[string]{}, length)
	assert.Equal(t, outcome[int]{values: []int{len(input)}}, collect(Map(r.ctx, s, slices.Values([]string{input}), MapOptions{})))
	assert.EqualValues(t, 1, downloads.Load())
}
