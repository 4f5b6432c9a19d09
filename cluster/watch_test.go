package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/queue"
)

// A link is a way to a rig's server through a relay. What a lane has yet to take queues in the sockets.
type link struct {
	rig      *rig
	up, down lane
}

// A lane is one direction of a link.
type lane struct {
	// rate is in bytes a second, and zero for no limit.
	rate    int
	carried atomic.Int64
	// broken makes it drop everything, while the connection stays open.
	broken atomic.Bool
	// observe, if set, is told how much has been carried, before the last of it arrives.
	observe func(carried int64)
}

func (l *link) Dial(network, address string) (net.Conn, error) {
	listener, err := net.Listen(network, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	client, err := net.Dial(network, listener.Addr().String())
	if err != nil {
		return nil, err
	}
	near, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	far, err := l.rig.Dial(network, address)
	if err != nil {
		return nil, err
	}
	go l.up.relay(far, near)
	go l.down.relay(near, far)
	return client, nil
}

func (l *lane) relay(to io.WriteCloser, from io.ReadCloser) {
	defer to.Close()
	defer from.Close()
	for piece := make([]byte, 4<<10); ; {
		n, err := from.Read(piece)
		if err != nil {
			return
		}
		if l.rate > 0 {
			time.Sleep(time.Duration(n) * time.Second / time.Duration(l.rate))
		}
		if l.broken.Load() {
			continue
		}
		carried := l.carried.Add(int64(n))
		if l.observe != nil {
			l.observe(carried)
		}
		if _, err := to.Write(piece[:n]); err != nil {
			return
		}
	}
}

func TestValuesCrossASlowLinkOnce(t *testing.T) {
	t.Parallel()
	const rate = 40 << 10
	// The messages together take longer than firstWait, and each object longer than maxStall.
	for kind, inputs := range map[string][]string{
		"messages": slices.Repeat([]string{strings.Repeat("x", 30<<10)}, 5),
		"objects":  slices.Repeat([]string{strings.Repeat("x", 6*rate)}, 2),
	} {
		for _, direction := range []string{"from the producer", "to the worker", "from the worker", "to the producer"} {
			t.Run(fmt.Sprint(kind, " ", direction), func(t *testing.T) {
				r := newRig(t)
				r.service.AckWait = time.Hour
				producers, workers := &link{rig: r}, &link{rig: r}
				slow := map[string]*lane{
					"from the producer": &producers.up, "to the worker": &workers.down,
					"from the worker": &workers.up, "to the producer": &producers.down,
				}[direction]
				slow.rate = rate
				worker := join[string, string](r, "echo", nats.SetCustomDialer(workers))
				serve(r, worker, ServeOptions[string]{Attempts: 1}, echo)
				s := join[string, string](r, "echo", nats.SetCustomDialer(producers))
				got := collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{}))
				require.NoError(t, got.err)
				assert.True(t, slices.Equal(inputs, got.values))
				// A second copy could still be on its way.
				require.NoError(t, worker.store.conn.FlushWithContext(r.ctx))
				require.NoError(t, s.store.conn.FlushWithContext(r.ctx))
				assert.Less(t, int(slow.carried.Load()), len(inputs)*len(inputs[0])*3/2)
				assert.Empty(t, r.warnings.String())
			})
		}
	}
}

func TestAProducerGivesUpOnALinkThatFallsSilent(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = 2 * time.Second
	silent := &link{rig: r}
	s := join[int, int](r, "square", nats.SetCustomDialer(silent))
	wait := begin(r, Map(r.ctx, s, upTo(3), MapOptions{}))
	r.awaitStored(s.store, "data.>", 3)
	silent.down.broken.Store(true)
	require.ErrorIs(t, wait().err, nats.ErrTimeout)
	assert.ErrorContains(t, wait().err, "NATS was unavailable for 2s: no answer came")
}

func TestAnIdleWorkerOnASilentLinkStopsWithoutWaitingOutItsGrace(t *testing.T) {
	r := newRig(t)
	r.service.Timeout = time.Hour
	silent := &link{rig: r}
	s := join[int, int](r, "square", nats.SetCustomDialer(silent))
	silent.down.broken.Store(true)
	pulls := r.overhear("$JS.API.CONSUMER.MSG.NEXT.>")
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	q := newQueue(t)
	wait := background(t, func() error { return Serve(ctx, s, q, ServeOptions[int]{Grace: time.Hour}, square) })
	_, err := pulls.NextMsgWithContext(r.ctx)
	require.NoError(t, err)
	cancel()
	assert.NoError(t, wait())
}

func TestALongJobsInputIsNotSentAgain(t *testing.T) {
	r := newRig(t)
	r.service.AckWait = 3 * time.Second
	workers := &link{rig: r}
	input := strings.Repeat("x", 30<<10)
	worker := join[string, int](r, "length", nats.SetCustomDialer(workers))
	serve(r, worker, ServeOptions[string]{}, func(_ *queue.Job, text string) (int, error) {
		time.Sleep(r.service.AckWait * 5 / 6)
		return len(text), nil
	})
	got := collect(Map(r.ctx, join[string, int](r, "length"), slices.Values([]string{input}), MapOptions{}))
	assert.Equal(t, outcome[int]{values: []int{len(input)}}, got)
	assert.Less(t, int(workers.down.carried.Load()), 2*len(input))
}
