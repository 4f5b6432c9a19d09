package cluster

import (
	"context"
	"flag"
	"iter"
	"log"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		play(role)
		return
	}
	// The tests mostly wait, so more of them run at once than there are processors.
	if err := flag.Set("test.parallel", "12"); err != nil {
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server/ats.Register.func1"))
}

// testPayload is the max_payload of a test's server.
const testPayload = 32 << 10

// A rig is a NATS server of one test's own, in the test's process.
type rig struct {
	t       *testing.T
	ctx     context.Context
	options server.Options
	server  atomic.Pointer[server.Server]
	// client has the options of later connections, and service those of later services.
	client   []nats.Option
	service  ServiceOptions
	warnings warnings
}

func newRig(t *testing.T, changes ...func(*server.Options)) *rig {
	t.Parallel()
	r := &rig{t: t, ctx: bounded(t)}
	r.service.Logger = slog.New(slog.NewTextHandler(&r.warnings, nil))
	r.options = server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, MaxPayload: testPayload}
	for _, change := range changes {
		change(&r.options)
	}
	r.start()
	t.Cleanup(r.stop)
	return r
}

// bounded returns a context that ends a test which hangs.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (r *rig) start() {
	s, err := server.NewServer(r.options.Clone())
	require.NoError(r.t, err)
	s.Start()
	require.True(r.t, s.ReadyForConnections(time.Minute))
	r.server.Store(s)
}

func (r *rig) stop() {
	s := r.server.Load()
	s.Shutdown()
	s.WaitForShutdown()
}

// Dial finds the server, whose port changes when it restarts.
func (r *rig) Dial(network, _ string) (net.Conn, error) {
	address := r.server.Load().Addr()
	if address == nil {
		return nil, net.ErrClosed
	}
	return net.Dial(network, address.String())
}

func (r *rig) connect(options ...nats.Option) *nats.Conn {
	always := []nats.Option{
		nats.SetCustomDialer(r), nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond), nats.Timeout(time.Minute),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	conn, err := nats.Connect(r.server.Load().ClientURL(), append(append(always, r.client...), options...)...)
	require.NoError(r.t, err)
	r.t.Cleanup(conn.Close)
	return conn
}

// overhear gathers the messages that are sent to a subject once it has returned.
func (r *rig) overhear(subject string) *nats.Subscription {
	conn := r.connect()
	messages, err := conn.SubscribeSync(subject)
	require.NoError(r.t, err)
	require.NoError(r.t, conn.FlushWithContext(r.ctx))
	return messages
}

func join[In, Out any](r *rig, name string, options ...nats.Option) *Service[In, Out] {
	s, err := NewService[In, Out](r.ctx, r.connect(options...), name, r.service)
	require.NoError(r.t, err)
	return s
}

// warnings gathers a log.
type warnings struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *warnings) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(line)
}

func (w *warnings) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

func openQueue() (*engine.Engine, *queue.JobQueue, error) {
	eng, err := engine.Open(engine.Options{Devices: "host"})
	if err != nil {
		return nil, nil, err
	}
	q, err := eng.NewJobQueue(queue.JobQueueOptions{Workers: 32, Memory: 1 << 20})
	return eng, q, err
}

func newQueue(t *testing.T) *queue.JobQueue {
	eng, q, err := openQueue()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, eng.Close()) })
	return q
}

// background runs f, and returns a function that waits for its result. The test does not end before f.
func background[T any](t *testing.T, f func() T) (wait func() T) {
	done := make(chan T, 1)
	go func() { done <- f() }()
	wait = sync.OnceValue(func() T { return <-done })
	t.Cleanup(func() { wait() })
	return wait
}

// serve runs a worker until the test ends, or until stop is called. It must not fail.
func serve[In, Out any](r *rig, s *Service[In, Out], opts ServeOptions[In], f func(*queue.Job, In) (Out, error)) (stop func()) {
	q := newQueue(r.t)
	ctx, cancel := context.WithCancel(r.ctx)
	wait := background(r.t, func() bool { return assert.NoError(r.t, Serve(ctx, s, q, opts, f)) })
	return func() {
		cancel()
		wait()
	}
}

func square(_ *queue.Job, n int) (int, error) { return n * n, nil }

func echo[T any](_ *queue.Job, value T) (T, error) { return value, nil }

// block holds a job until it is cancelled.
func block(j *queue.Job) error {
	<-j.Context().Done()
	return j.Context().Err()
}

// receive waits for a channel, but not beyond the test.
func receive[T any](r *rig, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-r.ctx.Done():
	}
	return value
}

func upTo(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func squares(n int) (list []int) {
	for i := range n {
		list = append(list, i*i)
	}
	return list
}

// An outcome is all that a Map yielded.
type outcome[T any] struct {
	values []T
	err    error
}

func collect[T any](results iter.Seq2[T, error]) (o outcome[T]) {
	for value, err := range results {
		if o.err != nil {
			panic("a Map went on after its error")
		}
		o.err = err
		if err == nil {
			o.values = append(o.values, value)
		}
	}
	return o
}

// begin runs a Map in the background.
func begin[T any](r *rig, results iter.Seq2[T, error]) (wait func() outcome[T]) {
	return background(r.t, func() outcome[T] { return collect(results) })
}

func requireSquares(t *testing.T, n int, got outcome[int]) {
	t.Helper()
	require.NoError(t, got.err)
	require.Equal(t, squares(n), got.values)
}

func requireItemError(t *testing.T, err error) *ItemError {
	t.Helper()
	var failure *ItemError
	require.ErrorAs(t, err, &failure)
	return failure
}

// await waits until a condition holds.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, 2*time.Minute, 10*time.Millisecond, what)
}

// stored counts a service's messages whose subjects end in a pattern. It gives -1 if NATS does not answer.
func stored(ctx context.Context, s *store, pattern string) int {
	info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(s.prefix()+pattern))
	if err != nil {
		return -1
	}
	return len(info.State.Subjects)
}

func (r *rig) awaitStored(s *store, pattern string, n int) {
	r.t.Helper()
	await(r.t, "a number of messages like "+pattern, func() bool { return stored(r.ctx, s, pattern) == n })
}

func buckets(t *testing.T, s *store) map[string]bool {
	batches, err := s.batchesWithBuckets(t.Context())
	require.NoError(t, err)
	return batches
}

func makeBucket(r *rig, s *store, batch string) (jetstream.ObjectStore, error) {
	progress := s.watch(r.ctx, time.Minute)
	defer progress.stop()
	return s.createBucket(progress, batch)
}

func requireNothingStored(t *testing.T, s *store) {
	t.Helper()
	require.Zero(t, stored(t.Context(), s, ">"))
	require.Empty(t, buckets(t, s))
}

// abandon submits inputs as a named batch, waits until so many messages match a pattern, and cancels.
func abandon[In, Out any](r *rig, s *Service[In, Out], inputs iter.Seq[In], opts MapOptions, pattern string, n int) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	stalling := func(yield func(In) bool) {
		for in := range inputs {
			if !yield(in) {
				return
			}
		}
		<-ctx.Done()
	}
	wait := begin(r, Map(ctx, s, stalling, opts))
	r.awaitStored(s.store, pattern, n)
	cancel()
	require.ErrorIs(r.t, wait().err, context.Canceled)
}
