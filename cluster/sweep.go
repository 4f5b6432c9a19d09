package cluster

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// sweep removes the batches that have expired, and what a process left when it
// died while removing one. It only logs a failure, since the next sweep tries again.
func (s *store) sweep(ctx context.Context) {
	if err := s.removeAbandoned(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("hoist: could not remove expired batches", "error", err)
	}
}

func (s *store) removeAbandoned(ctx context.Context) error {
	// A batch's record is older than its data. So data that is found first, and has
	// no record afterwards, was added by a process that had yet to learn of the end.
	orphans, err := s.batchesWithBuckets(ctx)
	if err != nil {
		return err
	}
	oldest, err := s.oldestBatch(ctx)
	if err != nil {
		return err
	}
	if oldest != "" {
		orphans[oldest] = true
	}
	info, err := s.listRecords(ctx)
	if err != nil {
		return err
	}
	for key := range info.State.Subjects {
		r, err := s.readRecord(ctx, key)
		delete(orphans, r.batch)
		// Both times are a server's, so the clocks of workers and producers do not matter.
		if err == nil && (r.producer == "" || info.TimeStamp.Sub(r.renewed) > r.expiry) {
			err = s.end(ctx, key, r)
		}
		switch {
		case errors.Is(err, errVersion):
			// Any of that data may be that batch's.
			clear(orphans)
		case err != nil && !errors.Is(err, errEmpty) && !errors.Is(err, errMoved):
			return err
		}
	}
	for batch := range orphans {
		if err := s.eraseData(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) batchesWithBuckets(ctx context.Context) (map[string]bool, error) {
	batches := map[string]bool{}
	err := s.try(ctx, func(ctx context.Context) error {
		list := s.js.StreamNames(ctx)
		for name := range list.Name() {
			// An ID has no underscore, which tells it from the rest of a longer service's name.
			batch, ok := strings.CutPrefix(name, "OBJ_"+s.bucket(""))
			if ok && len(batch) == idLength && !strings.Contains(batch, "_") {
				batches[batch] = true
			}
		}
		return list.Err()
	})
	return batches, err
}

// oldestBatch returns the batch of the stream's oldest data, if there is any in
// this format. Data that nobody removes becomes the oldest in time.
func (s *store) oldestBatch(ctx context.Context) (string, error) {
	var raw *jetstream.RawStreamMsg
	err := s.try(ctx, func(ctx context.Context) (err error) {
		raw, err = s.stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(s.subject(">")))
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	at, _, _ := parseMessage(raw.Subject, raw.Header, raw.Data)
	return at.batch, nil
}

var errNoLeader = errors.New("the stream has no leader")

// listRecords returns the stream's state, with the subjects of its records.
func (s *store) listRecords(ctx context.Context) (info *jetstream.StreamInfo, err error) {
	err = s.try(ctx, func(ctx context.Context) (err error) {
		info, err = s.stream.Info(ctx, jetstream.WithSubjectFilter(s.record("*")))
		if err == nil && s.replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			// The replica that answered may lack the record of a live batch.
			return errNoLeader
		}
		return err
	})
	return info, err
}
