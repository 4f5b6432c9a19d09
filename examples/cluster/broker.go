package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// An item is published to subjectPrefix + KEY, and its result is stored under KEY.
const subjectPrefix = "hoist.primes."

// item asks how many of the Count numbers that start at From are prime.
type item struct {
	From  uint32 `json:"from"`
	Count uint32 `json:"count"`
}

// result is an item's answer, or why it has none.
type result struct {
	Primes int    `json:"primes"`
	Error  string `json:"error,omitempty"`
}

// broker is what producers and workers share.
type broker struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	items   jetstream.Consumer
	results jetstream.KeyValue
}

// connect makes the stream, its consumer and the bucket of results, unless they exist.
func connect(ctx context.Context, url string, ackWait time.Duration) (*broker, error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	b := &broker{conn: conn}
	if err := b.declare(ctx, ackWait); err != nil {
		conn.Close()
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	return b, nil
}

func (b *broker) declare(ctx context.Context, ackWait time.Duration) (err error) {
	if b.js, err = jetstream.New(b.conn); err != nil {
		return err
	}
	stream, err := b.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: "HOIST_PRIMES", Subjects: []string{subjectPrefix + ">"}, Retention: jetstream.WorkQueuePolicy, MaxMsgSize: 4096,
	})
	if err != nil {
		return err
	}
	// It has no MaxDeliver, which would drop an item silently. Workers count deliveries, and store why they gave up.
	b.items, err = stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "workers", AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait})
	if errors.Is(err, jetstream.ErrConsumerExists) {
		b.items, err = stream.Consumer(ctx, "workers")
	}
	if err != nil {
		return err
	}
	b.results, err = b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "HOIST_PRIMES_RESULTS", TTL: 24 * time.Hour})
	return err
}
