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
	// A batch's record is older than its bucket. So a bucket that is listed first,
	// and has no record afterwards, was made by a late worker.
	orphans, err := s.batchesWithBuckets(ctx)
	if err != nil {
		return err
	}
	var info *jetstream.StreamInfo
	err = s.try(ctx, func(ctx context.Context) (err error) {
		info, err = s.stream.Info(ctx, jetstream.WithSubjectFilter(s.record("*")))
		return err
	})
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
			// Any bucket may be that batch's.
			clear(orphans)
		case err != nil && !errors.Is(err, errEmpty) && !errors.Is(err, errMoved):
			return err
		}
	}
	for batch := range orphans {
		if err := s.deleteBucket(ctx, batch); err != nil {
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
