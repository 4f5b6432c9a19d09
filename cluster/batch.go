package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// idLength is that of a batch's ID, which is 80 random bits.
const idLength = 16

func newID() string { return rand.Text()[:idLength] }

// A claim is a producer's hold on a batch. One goroutine uses it at a time.
type claim struct {
	*store
	// key is the subject of the batch's record.
	key  string
	held record
	// resumed reports that an earlier producer began the batch.
	resumed bool
}

func (s *store) keyOf(name string) string { return s.record(digest([]byte(name))) }

func (s *store) readRecord(ctx context.Context, key string) (record, error) {
	raw, err := s.last(ctx, key)
	if err != nil {
		return record{}, err
	}
	r, err := parseRecord(key, raw.Header)
	r.sequence = raw.Sequence
	r.renewed = raw.Time
	return r, err
}

// writeRecord stores r in the place of the record whose sequence number it has.
func (s *store) writeRecord(ctx context.Context, key string, r record) (record, error) {
	sequence, err := s.publish(ctx, &nats.Msg{Subject: key, Header: r.header()}, r.sequence)
	if err == nil {
		r.sequence = sequence
	}
	return r, err
}

// claim begins a batch, or takes over the one that has the name.
func (s *store) claim(ctx context.Context, name string, expiry time.Duration) (*claim, error) {
	c := &claim{store: s, key: s.keyOf(name)}
	fresh := record{batch: newID(), producer: newID(), expiry: expiry}
	for next := fresh; ; {
		var err error
		c.held, err = s.writeRecord(ctx, c.key, next)
		if errors.Is(err, errMoved) {
			c.held, err = s.readRecord(ctx, c.key)
		}
		switch {
		case errors.Is(err, errEmpty):
			next = fresh
		case err != nil:
			return nil, err
		case c.held.producer == fresh.producer:
			c.resumed = c.held.batch != fresh.batch
			return c, nil
		case c.held.producer == "":
			if err := s.erase(ctx, c.key, c.held); err != nil {
				return nil, err
			}
			next = fresh
		default:
			next.batch = c.held.batch
			next.sequence = c.held.sequence
		}
	}
}

// renew puts off the batch's expiry. It fails with ErrBatchLost if the batch is no longer this producer's.
func (c *claim) renew(ctx context.Context) (err error) {
	c.held, err = c.writeRecord(ctx, c.key, c.held)
	if errors.Is(err, errMoved) {
		return c.refresh(ctx)
	}
	return err
}

var (
	errTakenOver = fmt.Errorf("%w: another producer has taken it over", ErrBatchLost)
	errRemoved   = fmt.Errorf("%w: it has ended elsewhere, was removed, or has expired", ErrBatchLost)
)

// refresh reads the record, which may have moved only because a write's answer was lost.
func (c *claim) refresh(ctx context.Context) error {
	now, err := c.readRecord(ctx, c.key)
	switch {
	case errors.Is(err, errEmpty):
		return errRemoved
	case err != nil:
		return err
	case now.batch != c.held.batch || now.producer == "":
		return errRemoved
	case now.producer != c.held.producer:
		return errTakenOver
	case now.sequence < c.held.sequence:
		return fmt.Errorf("%w: NATS no longer has data that it had acknowledged", ErrBatchLost)
	}
	c.held = now
	return nil
}

// release removes the batch, unless it is to be kept or another producer has it now.
func (c *claim) release(ctx context.Context, keep bool) error {
	for {
		err := c.refresh(ctx)
		if err == nil && !keep {
			err = c.end(ctx, c.key, c.held)
		}
		switch {
		case errors.Is(err, errTakenOver):
			return nil
		case errors.Is(err, errRemoved):
			// This producer may have added items since.
			return c.eraseData(ctx, c.held.batch)
		case !errors.Is(err, errMoved):
			return err
		}
	}
}

// end removes a batch whose record is still r. It first marks the record, so that
// nobody resumes half a batch, and so that a sweep finishes the work if need be.
func (s *store) end(ctx context.Context, key string, r record) (err error) {
	// A second mark would escape the purge of the process that made the first.
	if r.producer == "" {
		return s.erase(ctx, key, r)
	}
	r.producer = ""
	r, err = s.writeRecord(ctx, key, r)
	// Where there is no room for the mark, there is none for another producer's claim.
	if err != nil && !isFull(err) {
		return err
	}
	return s.erase(ctx, key, r)
}

// erase removes a batch's data, and then its record, unless another batch has the name by then.
func (s *store) erase(ctx context.Context, key string, r record) error {
	if err := s.eraseData(ctx, r.batch); err != nil {
		return err
	}
	return s.purge(ctx, key, r.sequence+1)
}

func (s *store) eraseData(ctx context.Context, batch string) error {
	// A replicated stream may accept a result while the first purge is on its way, and store it afterwards.
	for range 2 {
		if err := s.purge(ctx, s.subject(batch+".>"), 0); err != nil {
			return err
		}
	}
	return s.deleteBucket(ctx, batch)
}

// Remove ends the batch of that name, if there is one, and removes its data. A
// producer that still has it gets [ErrBatchLost].
func Remove[In, Out any](ctx context.Context, s *Service[In, Out], name string) error {
	if !s.made() {
		return errNoService
	}
	key := s.store.keyOf(name)
	for {
		r, err := s.store.readRecord(ctx, key)
		if err == nil {
			err = s.store.end(ctx, key, r)
		}
		switch {
		case err == nil, errors.Is(err, errEmpty):
			return nil
		case !errors.Is(err, errMoved):
			return fmt.Errorf("removing the batch %q: %w", name, err)
		}
	}
}
