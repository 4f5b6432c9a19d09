package cluster

import (
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	// errMoved means that a write was refused, since its slot or record is not as the writer last saw it.
	errMoved = errors.New("the last message is another")
	// errEmpty means that a slot or record has no message.
	errEmpty = errors.New("there is no message")
)

// write adds m to a slot whose last message has the sequence number last, or which is empty if that is 0.
func (s *store) write(ctx context.Context, at slot, m message, last uint64) (uint64, error) {
	msg := &nats.Msg{Subject: s.subject(at.tokens(m.kind)), Header: m.header(), Data: m.body}
	msg.Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, s.subject(at.tokens("*")))
	return s.publish(ctx, msg, last)
}

// read returns a slot's last message of a kind, or of any kind if that is "*".
func (s *store) read(ctx context.Context, at slot, kind string) (message, error) {
	raw, err := s.last(ctx, s.subject(at.tokens(kind)))
	if err != nil {
		return message{}, err
	}
	_, m, err := parseMessage(raw.Subject, raw.Header, raw.Data)
	m.sequence = raw.Sequence
	return m, err
}

// seemsOpen reports whether a slot has a message, and no result. Unlike read it fetches no body, but a replica that lags may answer.
func (s *store) seemsOpen(ctx context.Context, at slot) bool {
	var info *jetstream.StreamInfo
	err := s.try(ctx, func(ctx context.Context) (err error) {
		info, err = s.stream.Info(ctx, jetstream.WithSubjectFilter(s.subject(at.tokens("*"))))
		return err
	})
	return err == nil && len(info.State.Subjects) > 0 && info.State.Subjects[s.subject(at.tokens(kindResult))] == 0
}

// publish stores msg after the message last. It may also fail with errMoved because an earlier try succeeded.
func (s *store) publish(ctx context.Context, msg *nats.Msg, last uint64) (sequence uint64, err error) {
	size := int64(min(len(msg.Data)+headerRoom, maxAhead))
	if err := s.sending.Acquire(ctx, size); err != nil {
		return 0, err
	}
	defer s.sending.Release(size)
	msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(last, 10))
	err = s.try(ctx, func(ctx context.Context) error {
		ack, err := s.js.PublishMsg(ctx, msg)
		if err == nil {
			sequence = ack.Sequence
		}
		return err
	})
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return 0, errMoved
	}
	return sequence, err
}

// last asks the stream's leader, since a replica may lag.
func (s *store) last(ctx context.Context, subject string) (raw *jetstream.RawStreamMsg, err error) {
	if err := s.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.reading.Release(1)
	err = s.try(ctx, func(ctx context.Context) (err error) {
		raw, err = s.stream.GetLastMsgForSubject(ctx, subject)
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, errEmpty
	}
	return raw, err
}

// purge removes a subject's messages whose sequence numbers are less than below, or all of them if that is 0.
func (s *store) purge(ctx context.Context, subject string, below uint64) error {
	return s.try(ctx, func(ctx context.Context) error {
		return s.stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(below))
	})
}
