package cluster

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryItemHasOneResultThoughAWorkerAServerAndTheProducerAreKilled(t *testing.T) {
	t.Parallel()
	const items, ackWait = 10_000, 2 * time.Second
	ctx := bounded(t)
	servers, url := spawnServers(ctx, t)
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.Timeout(time.Minute))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	service, err := NewService[load, load](ctx, conn, "square", ServiceOptions{AckWait: ackWait})
	require.NoError(t, err)
	s := service.store
	require.Equal(t, 3, s.replicas)

	// The server announces each result that it stores, with its sequence number.
	var mu sync.Mutex
	sequences, twice := map[string]string{}, 0
	_, err = conn.Subscribe(s.done(">"), func(msg *nats.Msg) {
		mu.Lock()
		defer mu.Unlock()
		sequence := msg.Header.Get("Nats-Sequence")
		if earlier, ok := sequences[msg.Subject]; ok && earlier != sequence {
			twice++
		}
		sequences[msg.Subject] = sequence
	})
	require.NoError(t, err)
	require.NoError(t, conn.FlushWithContext(ctx))

	doomed := spawn(ctx, t, role{URL: url, StallAt: 2000})
	for _, worker := range []*process{doomed, spawn(ctx, t, role{URL: url}), spawn(ctx, t, role{URL: url})} {
		require.Equal(t, "ready", worker.line())
	}
	expect := func(producer *process, from, to int) {
		for n := from; n < to; n++ {
			require.Equal(t, strconv.Itoa(n*n), producer.line())
		}
	}
	producer := spawn(ctx, t, role{URL: url, Items: items, Batch: "run", StallAt: 7000})
	require.Equal(t, "stalled", doomed.line())
	doomed.kill()
	expect(producer, 0, 4000)
	info, err := s.listRecords(ctx)
	require.NoError(t, err)
	servers[info.Cluster.Leader].kill()
	expect(producer, 4000, 7000)
	producer.kill()

	producer = spawn(ctx, t, role{URL: url, Items: items, Batch: "run"})
	expect(producer, 0, items)
	require.False(t, producer.lines.Scan(), "there are more results than items")
	require.NoError(t, producer.cmd.Wait())
	requireNothingStored(t, s)
	mu.Lock()
	defer mu.Unlock()
	assert.NotEmpty(t, sequences)
	assert.Zero(t, twice, "results that were stored twice")
}

func TestAnItemThatKillsWorkersEndsAndItsNeighboursDoNot(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = 2 * time.Second
	s := join[load, load](r, "square")
	const deadly = 8
	inputs := func(yield func(load) bool) {
		for n := 1; n <= deadly && yield(load{N: n}); n++ {
		}
	}
	wait := begin(r, Map(r.ctx, s, inputs, MapOptions{}))
	r.awaitStored(s.store, "data.>", deadly)
	// The others hang beside it for as long as it is no suspect. A worker allows each item one attempt.
	url := r.server.Load().ClientURL()
	for range suspectAfter {
		require.Error(t, spawn(r.ctx, t, role{URL: url, DieAt: deadly, StallAt: 1}).cmd.Wait())
	}
	require.Error(t, spawn(r.ctx, t, role{URL: url, DieAt: deadly}).cmd.Wait())
	spawn(r.ctx, t, role{URL: url, DieAt: deadly})
	assert.Len(t, wait().values, deadly-1)
	assert.Equal(t, &ItemError{Index: deadly - 1, Attempts: 1, Cause: errVanished.Error()}, wait().err)
}
