package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/hoist-gpu/hoist/devices"
)

// ServiceOptions shape a [Service]. A field that is zero takes its default.
type ServiceOptions struct {
	// Replicas is how many servers keep the service's data. The default is 3 in a
	// cluster, and 1 on a single server. The first process to join sets it.
	Replicas int
	// AckWait is how long a silent worker keeps its items. A live one keeps them for
	// as long as they take. The default is 30 seconds. The first process to join sets it.
	AckWait time.Duration
	// Timeout is how long a request to NATS is tried for, while servers are
	// unreachable or elect a leader. The default is one minute.
	Timeout time.Duration
	// Logger gets warnings. The default is [slog.Default].
	Logger *slog.Logger
}

// Service is one kind of work, which turns an In into an Out. It is safe for
// concurrent use, and needs no closing.
type Service[In, Out any] struct {
	store *store
}

// store is the untyped part of a service: its way to the data in NATS.
type store struct {
	names
	conn    *nats.Conn
	js      jetstream.JetStream
	stream  jetstream.Stream
	log     *slog.Logger
	timeout time.Duration
	// These two are as the server has them.
	replicas int
	ackWait  time.Duration
	// maxBody is the largest body that travels in a message.
	maxBody int
	// sending, reading and transfers bound the bytes being written, the requests
	// to read, and the objects on the move. A server drops what is beyond its buffers.
	sending, reading, transfers *semaphore.Weighted
	// transferred counts the uploads and downloads that have succeeded.
	transferred atomic.Int64
}

const (
	// maxAhead bounds the bytes of the messages being written, those of one request for items, and those that an upload
	// has sent but the servers have yet to store. A longer backlog would delay a call's last requests on a slow link.
	maxAhead     = 2 << 20
	maxReading   = 16
	maxTransfers = 2

	consumerName = "workers"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// NewService joins the service of that name, and creates it in NATS if it is
// new. A name is 1 to 64 ASCII letters, digits, hyphens and underscores.
//
// The connection stays the caller's, with its TLS, its credentials and its rules
// for reconnecting. ctx bounds only this call.
func NewService[In, Out any](ctx context.Context, conn *nats.Conn, name string, opts ServiceOptions) (*Service[In, Out], error) {
	switch {
	case conn == nil:
		return nil, badArgument("NewService's connection is nil")
	case !validName.MatchString(name):
		return nil, badArgument("the service name %q is not 1 to 64 letters, digits, hyphens and underscores", name)
	case opts.Replicas < 0 || opts.Timeout < 0:
		return nil, badArgument("Replicas or Timeout is negative")
	case opts.AckWait != 0 && opts.AckWait < time.Second:
		return nil, badArgument("AckWait is under a second")
	}
	for _, t := range []reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()} {
		if err := checkType(t, map[reflect.Type]bool{}); err != nil {
			return nil, badArgument("%w", err)
		}
	}
	s := &store{
		names:     names(name),
		conn:      conn,
		log:       cmp.Or(opts.Logger, slog.Default()).With("service", name),
		timeout:   cmp.Or(opts.Timeout, time.Minute),
		sending:   semaphore.NewWeighted(maxAhead),
		reading:   semaphore.NewWeighted(maxReading),
		transfers: semaphore.NewWeighted(maxTransfers),
	}
	if err := s.join(ctx, opts); err != nil {
		return nil, fmt.Errorf("joining the service %s: %w", name, err)
	}
	s.sweep(ctx)
	return &Service[In, Out]{s}, nil
}

func (s *Service[In, Out]) made() bool { return s != nil && s.store != nil }

var errNoService = badArgument("the service is not from NewService")

func (s *store) join(ctx context.Context, opts ServiceOptions) (err error) {
	s.js, err = jetstream.New(s.conn)
	if err != nil {
		return err
	}
	if err := s.try(ctx, s.checkServer); err != nil {
		return err
	}
	err = s.try(ctx, func(ctx context.Context) error { return s.declareStream(ctx, opts.Replicas) })
	if err != nil {
		return err
	}
	return s.try(ctx, func(ctx context.Context) error { return s.declareConsumer(ctx, cmp.Or(opts.AckWait, 30*time.Second)) })
}

func (s *store) checkServer(ctx context.Context) error {
	account, err := s.js.AccountInfo(ctx)
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return permanent{err}
	case err != nil:
		return err
	case account.API.Level < 1:
		return permanent{fmt.Errorf("%w: the NATS server is older than 2.11", devices.ErrUnsupported)}
	case s.conn.MaxPayload() < 2*headerRoom:
		return permanent{fmt.Errorf("%w: the NATS server's max_payload is under %d", devices.ErrUnsupported, 2*headerRoom)}
	}
	s.maxBody = int(s.conn.MaxPayload()) - headerRoom
	return nil
}

// declareStream leaves a stream that exists as it is, with any limits that an operator has given it.
func (s *store) declareStream(ctx context.Context, replicas int) (err error) {
	s.stream, err = s.js.Stream(ctx, s.streamName())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s.stream, err = s.createStream(ctx, replicas)
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return errRaced
	}
	if err != nil {
		return err
	}
	s.replicas = s.stream.CachedInfo().Config.Replicas
	return nil
}

func (s *store) createStream(ctx context.Context, replicas int) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{
		Name:              s.streamName(),
		Subjects:          []string{s.subject("*.*.*"), s.record("*")},
		Retention:         jetstream.WorkQueuePolicy,
		Discard:           jetstream.DiscardNew,
		MaxMsgsPerSubject: 1,
		Replicas:          cmp.Or(replicas, 3),
		RePublish: &jetstream.RePublish{
			Source:      s.subject("*.*." + kindResult),
			Destination: s.done("{{wildcard(1)}}.{{wildcard(2)}}." + kindResult),
		},
	}
	stream, err := s.js.CreateStream(ctx, config)
	if replicas == 0 && hasCode(err, codeNotClustered) {
		config.Replicas = 1
		stream, err = s.js.CreateStream(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("creating a stream with Replicas %d: %w", config.Replicas, err)
	}
	return stream, nil
}

func (s *store) declareConsumer(ctx context.Context, ackWait time.Duration) error {
	items, err := s.stream.Consumer(ctx, consumerName)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		// There is no MaxDeliver, which would drop an item in silence. Windows and prefetches bound what is pending.
		items, err = s.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable:       consumerName,
			FilterSubject: s.subject("*.*." + kindItem),
			AckPolicy:     jetstream.AckExplicitPolicy,
			AckWait:       ackWait,
			MaxAckPending: -1,
			MaxWaiting:    1 << 14,
		})
	}
	if errors.Is(err, jetstream.ErrConsumerExists) {
		return errRaced
	}
	if err != nil {
		return err
	}
	s.ackWait = items.CachedInfo().Config.AckWait
	return nil
}
