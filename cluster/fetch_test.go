package cluster

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFetchIsBoundedInBytesAndStillTakesALargerItem(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.MaxPayload = 2 * maxAhead })
	s := join[string, int](r, "length").store
	const third, larger = maxAhead / 3, maxAhead + 1
	batch := newID()
	for i, size := range []int{third, third, third, larger, 1} {
		_, err := s.write(r.ctx, slot{batch, i}, message{kind: kindItem, body: []byte(strings.Repeat("x", size))}, 0)
		require.NoError(t, err)
	}
	for _, want := range [][]int{{third, third}, {third}, {larger}, {1}} {
		var sizes []int
		for len(sizes) == 0 && r.ctx.Err() == nil {
			require.NoError(t, s.fetch(r.ctx, 32, func(msg *nats.Msg) {
				sizes = append(sizes, len(msg.Data))
				assert.EqualValues(t, 1, must(msg.Metadata()).NumDelivered)
			}))
		}
		assert.Equal(t, want, sizes)
	}
}

func TestAFetchWaitsForItemsThatItsStatusHasOvertaken(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square").store
	// This stands in for the replicated consumer of another service.
	s.names = "other"
	leader := r.connect()
	_, err := leader.Subscribe("$JS.API.CONSUMER.MSG.NEXT.>", func(request *nats.Msg) {
		status := nats.Header{"Status": {"409"}, "Description": {"Message Size Exceeds MaxBytes"}, "Nats-Pending-Messages": {"30"}}
		assert.NoError(t, request.RespondMsg(&nats.Msg{Header: status}))
		for _, item := range []string{"first", "second"} {
			assert.NoError(t, leader.PublishRequest(request.Reply, "acknowledgement", []byte(item)))
		}
	})
	require.NoError(t, err)
	require.NoError(t, leader.FlushWithContext(r.ctx))
	var items []string
	require.NoError(t, s.fetch(r.ctx, 32, func(msg *nats.Msg) { items = append(items, string(msg.Data)) }))
	assert.Equal(t, []string{"first", "second"}, items)
}
