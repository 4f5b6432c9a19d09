package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/cluster"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	_ "github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/queue"
)

const prefetch = 4

// setUp starts a server of the test's own.
func setUp(t *testing.T) (context.Context, *service, string) {
	useDevice(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	url, stop, err := startServer()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stop()) })
	conn, err := nats.Connect(url)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	// No item comes back by itself within a test.
	s, err := cluster.NewService[item, *result](ctx, conn, "primes", cluster.ServiceOptions{AckWait: time.Hour})
	require.NoError(t, err)
	return ctx, s, url
}

// background runs f, which must return nil when the test ends.
func background(t *testing.T, f func() error) {
	done := make(chan error, 1)
	go func() { done <- f() }()
	t.Cleanup(func() { require.NoError(t, <-done) })
}

func newQueue(t *testing.T) *queue.JobQueue {
	eng, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { eng.Close() })
	q, err := eng.NewJobQueue(queue.JobQueueOptions{})
	require.NoError(t, err)
	return q
}

func TestEmbeddedBatch(t *testing.T) {
	useDevice(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), config{items: 100, prefetch: 32, ackWait: time.Minute}, &out))
	require.Equal(t, "verified 100 items: 78498 primes below 1000000\n", out.String())
}

func TestABatchHasNoFinding(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "kerneltest")
	var out strings.Builder
	require.NoError(t, run(t.Context(), config{items: 3, prefetch: 32, ackWait: time.Minute}, &out))
	require.Equal(t, "verified 3 items: 3245 primes below 30000\n", out.String())
}

func TestRolesJoinAServer(t *testing.T) {
	ctx, _, url := setUp(t)
	for range 2 {
		background(t, func() error { return run(ctx, config{url, "worker", 1, prefetch, time.Minute}, io.Discard) })
	}
	var out strings.Builder
	require.NoError(t, run(ctx, config{url, "producer", 100, 1, time.Minute}, &out))
	require.Contains(t, out.String(), "78498 primes")
}

func TestBadFlags(t *testing.T) {
	require.ErrorContains(t, run(t.Context(), config{"", "worker", 1, 1, time.Second}, io.Discard), "go together")
	require.ErrorContains(t, run(t.Context(), config{"", "", 1, 0, time.Second}, io.Discard), "--prefetch")
}

func TestABadItemEndsAndWorkGoesOn(t *testing.T) {
	ctx, s, _ := setUp(t)
	background(t, func() error { return work(ctx, s, prefetch) })
	one := func(it item) (r *result, err error) {
		for r, err = range cluster.Map(ctx, s, slices.Values([]item{it}), cluster.MapOptions{}) {
		}
		return r, err
	}
	bad := []item{{}, {Count: 2000000}, {From: 4294967295, Count: 2}}
	failures := make(chan error, len(bad))
	for _, it := range bad {
		go func() {
			_, err := one(it)
			failures <- err
		}()
	}
	for range bad {
		require.ErrorContains(t, <-failures, "bad item")
	}
	top, err := one(item{From: 4294967286, Count: 10})
	require.NoError(t, err)
	require.Equal(t, 1, top.Primes, "4294967291 is prime")
}

func TestProducerNoticesAWrongResult(t *testing.T) {
	ctx, s, _ := setUp(t)
	q := newQueue(t)
	background(t, func() error {
		return cluster.Serve(ctx, s, q, cluster.ServeOptions[item]{}, func(*queue.Job, item) (*result, error) { return &result{1}, nil })
	})
	require.ErrorContains(t, produce(ctx, s, 1, io.Discard), "want 1229 primes")
}

// This is here, and not beside package cluster, since that module must not depend on Hoist's internals.
func TestAWorkerWhoseGPUIsLostHandsItsItemsBackAndExits(t *testing.T) {
	ctx, s, _ := setUp(t)
	gpu := fakedriver.Use(t).GPU(0)
	q := newQueue(t)
	produced := make(chan error, 1)
	go func() { produced <- produce(ctx, s, 10, io.Discard) }()
	// The queue would run these jobs again on the CPU, so no job reports the loss.
	opts := cluster.ServeOptions[item]{Job: queue.JobOptions{Repeatable: true}}
	err := cluster.Serve(ctx, s, q, opts, func(j *queue.Job, _ item) (*result, error) {
		if j.Device().Info().ID != gpu.ID() {
			<-j.Context().Done()
			return nil, j.Context().Err()
		}
		gpu.Lose()
		buf, err := queue.Scratch[int32](j, 1)
		if err != nil {
			return nil, err
		}
		return nil, queue.Fill(j.Stream(), buf, 1)
	})
	require.ErrorIs(t, err, devices.ErrDeviceLost)

	t.Setenv("HOIST_DEVICE", "host")
	background(t, func() error { return work(ctx, s, prefetch) })
	require.NoError(t, <-produced)
}

// useDevice keeps to the device in HOIST_DEVICE, or else the CPU.
func useDevice(t *testing.T) {
	t.Helper()
	device := cmp.Or(os.Getenv("HOIST_DEVICE"), "host")
	if device != "host" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	t.Setenv("HOIST_DEVICE", device)
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
}
