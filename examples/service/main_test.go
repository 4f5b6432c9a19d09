package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/queue"
)

const (
	rows  = 300
	query = "[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16]"
)

// shared is on the device in HOIST_DEVICE, or else the CPU. The tests share it, since some drivers take seconds to build the kernels.
var shared *engine.Engine

func TestMain(m *testing.M) {
	var err error
	shared, err = engine.Open(engine.Options{Devices: cmp.Or(os.Getenv("HOIST_DEVICE"), "host"), CacheLimit: engine.Off})
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := shared.Close(); err != nil {
		log.Fatal(err)
	}
}

// fixture is a service on a loopback port of its own.
type fixture struct {
	*service
	t      *testing.T
	addr   string
	client *http.Client
	stop   context.CancelFunc
	// served waits for serve's result, and closed is closed with its listener.
	served func() error
	closed chan struct{}
}

type watchedListener struct {
	net.Listener
	closed func()
}

func (l *watchedListener) Close() error {
	defer l.closed()
	return l.Listener.Close()
}

func start(t *testing.T, maxRequests int, grace time.Duration, changes ...func(*service)) *fixture {
	if shared.Devices()[0].Info().Backend != "host" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	s, err := newService(t.Context(), shared, queue.JobQueueOptions{Workers: 1}, maxRequests, makeCatalog(rows))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.jobs.Close()) })
	for _, change := range changes {
		change(s)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error, 1)
	f := &fixture{service: s, t: t, addr: listener.Addr().String(), stop: stop, closed: make(chan struct{}),
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		served: sync.OnceValue(func() error { return <-done })}
	go func() {
		done <- s.serve(ctx, &watchedListener{listener, sync.OnceFunc(func() { close(f.closed) })}, grace)
	}()
	t.Cleanup(func() { _ = f.served() })
	return f
}

type reply struct {
	status           int
	retryAfter, body string
	err              error
}

func (f *fixture) send(ctx context.Context, method, path, body string) reply {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+f.addr+path, strings.NewReader(body))
	if err != nil {
		return reply{err: err}
	}
	response, err := f.client.Do(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header.Get("Retry-After"), string(data), err}
}

func (f *fixture) get(path string) reply  { return f.send(f.t.Context(), "GET", path, "") }
func (f *fixture) post(body string) reply { return f.send(f.t.Context(), "POST", "/nearest", body) }
func (f *fixture) put(body string) reply  { return f.send(f.t.Context(), "PUT", "/catalog", body) }

// hold occupies the only worker until the result is called.
func (f *fixture) hold() (release func()) {
	started, gate := make(chan struct{}), make(chan struct{})
	_, err := queue.Submit(f.t.Context(), f.jobs, queue.JobOptions{}, func(*queue.Job) (int, error) {
		close(started)
		<-gate
		return 0, nil
	})
	require.NoError(f.t, err)
	<-started
	release = sync.OnceFunc(func() { close(gate) })
	f.t.Cleanup(release)
	return release
}

func (f *fixture) until(what string, holds func() bool) {
	require.Eventually(f.t, holds, time.Minute, time.Millisecond, what)
}

// enqueue returns once a request is pending behind hold.
func (f *fixture) enqueue(ctx context.Context, body string) <-chan reply {
	replies, before := make(chan reply, 1), f.searches.Stats().Submitted
	go func() { replies <- f.send(ctx, "POST", "/nearest", body) }()
	f.until("the request is accepted", func() bool { return f.searches.Stats().Submitted > before })
	return replies
}

func (f *fixture) toJSON(value any) string {
	body, err := json.Marshal(value)
	require.NoError(f.t, err)
	return string(body)
}

func (f *fixture) matchesOf(r reply) (found matches) {
	require.Equal(f.t, http.StatusOK, r.status, r)
	require.NoError(f.t, json.Unmarshal([]byte(r.body), &found))
	return found
}

func TestABurstIsBatchedAndEachRequestGetsItsOwnMatches(t *testing.T) {
	// An emulated GPU can take longer over a whole batch than a request may wait.
	f := start(t, 64, time.Minute, func(s *service) { s.timeout = 5 * time.Minute })
	catalog := makeCatalog(rows)
	release := f.hold()
	var replies []<-chan reply
	var asked []vector
	for i := range 40 {
		v := catalog[rows-1-7*i]
		v[i%dims] += 0.25
		replies, asked = append(replies, f.enqueue(t.Context(), f.toJSON(v))), append(asked, v)
	}
	release()
	for i, pending := range replies {
		requireNearest(t, catalog, asked[i], f.matchesOf(<-pending))
	}
	require.LessOrEqual(t, f.searches.Stats().Batches, int64(2*len(shared.Devices())))
}

func TestTheCatalogIsReplacedWhileRequestsWait(t *testing.T) {
	f := start(t, 2, time.Minute)
	next := makeCatalog(2 * rows)[rows+50:]
	release := f.hold()
	queued := f.enqueue(t.Context(), f.toJSON(next[3]))
	require.Equal(t, http.StatusNoContent, f.put(f.toJSON(next)).status)
	release()
	requireNearest(t, next, next[3], f.matchesOf(<-queued))
}

func TestABadCatalogLeavesTheOldOne(t *testing.T) {
	f := start(t, 2, time.Minute)
	catalog := makeCatalog(rows)
	for _, body := range []string{"", query, f.toJSON(catalog[:neighbours-1]), f.toJSON(make([]vector, maxRows+1)),
		"[" + strings.Repeat(query+",", neighbours) + "[1]]"} {
		require.Equal(t, http.StatusBadRequest, f.put(body).status, "%.60s", body)
	}
	requireNearest(t, catalog, catalog[9], f.matchesOf(f.post(f.toJSON(catalog[9]))))
}

func TestBadRequestsNeverReachTheBatcher(t *testing.T) {
	f := start(t, 2, time.Minute)
	for _, body := range []string{"", "[]", "{}", "[1]", "[" + query + "]", query + "x", strings.Replace(query, "16", "16,17", 1),
		strings.Replace(query, "16", "-2e15", 1), strings.Replace(query, "16", "1e39", 1)} {
		require.Equal(t, http.StatusBadRequest, f.post(body).status, "%.60s", body)
	}
	require.Equal(t, http.StatusRequestEntityTooLarge, f.post(query+strings.Repeat(" ", vectorBytes)).status)
	require.Equal(t, http.StatusMethodNotAllowed, f.get("/nearest").status)
	require.Zero(t, f.searches.Stats().Submitted)
	require.Equal(t, http.StatusOK, f.post(query).status)
}

func TestTheLargestNumbersStillGiveDistances(t *testing.T) {
	f := start(t, 2, time.Minute)
	found := f.matchesOf(f.post("[" + strings.Repeat("1e15,", dims-1) + "-1e15]"))
	require.InEpsilon(t, 4e15, found[0].Distance, 1e-5)
}

func TestAQueuedBatchDeclaresItsMemory(t *testing.T) {
	f := start(t, 2, time.Minute)
	release := f.hold()
	queued := f.enqueue(t.Context(), query)
	f.until("the batch is queued", func() bool { return f.jobs.Stats().Queued == 1 })
	const buffers, allScores = (dims + 2*neighbours) * 4, maxRows * 4
	require.GreaterOrEqual(t, f.jobs.Stats().Memory, int64(buffers+allScores))
	release()
	require.Equal(t, http.StatusOK, (<-queued).status)
}

func TestAFullServiceShedsLoadAndRecovers(t *testing.T) {
	f := start(t, 1, time.Minute)
	release := f.hold()
	queued := f.enqueue(t.Context(), query)
	shed := f.post(query)
	require.Equal(t, http.StatusServiceUnavailable, shed.status)
	require.Equal(t, "1", shed.retryAfter)
	require.Equal(t, http.StatusOK, f.get("/healthz").status)

	var published struct {
		Hoist struct {
			Jobs     queue.Stats
			Searches queue.BatcherStats
		}
	}
	require.NoError(t, json.Unmarshal([]byte(f.get("/debug/vars").body), &published))
	require.EqualValues(t, 1, published.Hoist.Searches.Rejected)
	require.Equal(t, 1, published.Hoist.Searches.Pending)
	require.Equal(t, 1, published.Hoist.Jobs.Running)

	release()
	require.Equal(t, http.StatusOK, (<-queued).status)
	require.Equal(t, http.StatusOK, f.post(query).status)
}

func TestClientThatLeavesCancelsItsJob(t *testing.T) {
	f := start(t, 2, time.Minute)
	f.hold()
	ctx, leave := context.WithCancel(t.Context())
	queued := f.enqueue(ctx, query)
	left := time.Now()
	leave()
	require.ErrorIs(t, (<-queued).err, context.Canceled)
	f.until("the job is cancelled", func() bool {
		s := f.jobs.Stats()
		return s.Cancelled == 1 && s.Queued == 0
	})
	require.Less(t, time.Since(left), f.timeout/2, "the timeout must not be what ended it")
}

func TestShutdownFinishesAcceptedRequests(t *testing.T) {
	f := start(t, 2, time.Minute)
	release := f.hold()
	queued := f.enqueue(t.Context(), query)
	gathering := f.enqueue(t.Context(), query)
	f.stop()
	<-f.closed
	release()
	require.Equal(t, http.StatusOK, (<-queued).status)
	require.Equal(t, http.StatusOK, (<-gathering).status)
	require.NoError(t, f.served())
}

func TestShutdownGivesUpAfterItsGrace(t *testing.T) {
	f := start(t, 2, 0)
	f.hold()
	queued := f.enqueue(t.Context(), query)
	f.stop()
	require.ErrorIs(t, f.served(), context.DeadlineExceeded)
	require.NotEqual(t, http.StatusOK, (<-queued).status)
}
