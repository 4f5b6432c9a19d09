package cluster

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

// A sample is a message of testdata/format-1.json, which holds a batch that was left halfway. That file never changes.
type sample struct {
	Subject string
	Header  nats.Header
	Hex     string
}

type scaling struct {
	By     float32
	Values []float32
}

func samples(t *testing.T) (list []sample) {
	data, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &list))
	return list
}

func (m sample) body() []byte { return must(hex.DecodeString(m.Hex)) }

func TestAStoredBatchOfFormat1Resumes(t *testing.T) {
	r := newRig(t)
	s := join[scaling, []float32](r, "scale")
	for _, m := range samples(t) {
		_, err := s.store.js.PublishMsg(r.ctx, &nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.body()})
		require.NoError(t, err)
	}
	bucket, err := s.store.js.CreateObjectStore(r.ctx, jetstream.ObjectStoreConfig{Bucket: "HOIST_scale_SAMPLEBATCHID234"})
	require.NoError(t, err)
	_, err = bucket.PutBytes(r.ctx, "SAMPLEOBJECT", []byte{0x81, 0xfa, 0x40, 0xc0, 0, 0})
	require.NoError(t, err)
	serve(r, s, ServeOptions[scaling]{}, func(_ *queue.Job, in scaling) ([]float32, error) {
		assert.EqualValues(t, 3, in.Values[0], "the other items have their results")
		return []float32{in.By * in.Values[0]}, nil
	})
	inputs := []scaling{{3, []float32{1}}, {3, []float32{2}}, {3, []float32{3}}, {3, []float32{4}}}
	got := collect(Map(r.ctx, s, slices.Values(inputs), MapOptions{Name: "sample"}))
	assert.Equal(t, [][]float32{{3}, {6}, {9}}, got.values)
	assert.Equal(t, &ItemError{Index: 3, Attempts: 3, Cause: "out of memory", kind: devices.ErrOutOfMemory}, got.err)
	requireNothingStored(t, s.store)
}

func TestFormat1IsWhatIsWritten(t *testing.T) {
	list := samples(t)
	assert.Equal(t, list[0].Header, record{batch: "SAMPLEBATCHID234", producer: "SAMPLEPRODUCER56", expiry: 24 * time.Hour}.header())
	for _, want := range list[1:] {
		at, m, err := parseMessage(want.Subject, want.Header, want.body())
		require.NoError(t, err)
		assert.Equal(t, want, sample{names("scale").subject(at.tokens(m.kind)), m.header(), hex.EncodeToString(m.body)})
	}
}

func TestANewerFormatIsRefusedAndKept(t *testing.T) {
	r := newRig(t)
	s := join[int, int](r, "square")
	newer := func(subject string) {
		_, err := s.store.js.PublishMsg(r.ctx, &nats.Msg{Subject: subject, Header: nats.Header{headerVersion: {"2"}}})
		require.NoError(t, err)
	}
	refused := func(err error) {
		assert.ErrorIs(t, err, devices.ErrUnsupported)
		assert.ErrorContains(t, err, `has version "2"`)
	}

	abandon(r, s, upTo(1), MapOptions{Name: "mixed"}, "data.>", 1)
	held, err := s.store.readRecord(r.ctx, s.store.keyOf("mixed"))
	require.NoError(t, err)
	newer(s.store.subject(slot{held.batch, 0}.tokens(kindResult)))
	refused(collect(Map(r.ctx, s, upTo(1), MapOptions{Name: "mixed"})).err)
	assert.Equal(t, 1, stored(r.ctx, s.store, "data.*.*.result"))
	require.NoError(t, Remove(r.ctx, s, "mixed"))

	batch := newID()
	newer(s.store.keyOf("future"))
	newer(s.store.subject(slot{batch, 0}.tokens(kindItem)))
	_, err = makeBucket(r, s.store, batch)
	require.NoError(t, err)
	refused(collect(Map(r.ctx, s, upTo(1), MapOptions{Name: "future"})).err)
	refused(Remove(r.ctx, s, "future"))
	stop := serve(r, s, ServeOptions[int]{}, square)
	await(t, "the worker's warning", func() bool { return strings.Contains(r.warnings.String(), "reads only format version 1") })
	requireSquares(t, 3, collect(Map(r.ctx, s, upTo(3), MapOptions{})))
	stop()
	s.store.sweep(r.ctx)
	assert.Equal(t, 2, stored(r.ctx, s.store, ">"))
	assert.Len(t, buckets(t, s.store), 1)
}
