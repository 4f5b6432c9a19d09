package stream

import (
	"sync/atomic"
	"time"
)

// oversleep is by how much a nap may run over: Linux allows itself 50 µs, and a processor takes time to wake.
const oversleep = 100 * time.Microsecond

// quietStream is a watched stream's current spell.
type quietStream struct {
	// sleeper is a parked waiter that will poll for itself when progress is near. That
	// spares it being woken afterwards, which takes as long as all else together.
	sleeper atomic.Pointer[parked]
	// found is when such a waiter last saw its command finish.
	found atomic.Int64
	// began is when the stream last came to be watched. The poller may have been asleep then.
	began atomic.Int64

	// Only the poller uses the rest. completed has been the last finished command
	// from since on, as it last saw at seen. since is zero while it is not watching.
	since, seen time.Duration
	completed   uint64
	// rousedUntil is how long the sleeper polls for.
	rousedUntil time.Duration
}

// expect tells the forecast what the poller has found of s, and asks it when to look again.
func (r *round) expect(s *Stream) {
	q := &s.progress.quiet
	completed := s.Completed.Load()
	if q.since != 0 && completed != q.completed {
		r.forecast.note(q.ended(r.now))
		q.since = 0
	}
	if !s.isWatched() || s.dev.Traits.Notifies {
		q.since = 0
		return
	}
	if q.since == 0 {
		q.since = r.now
		if began := time.Duration(q.began.Load()); began > q.seen {
			q.since = min(began, r.now)
		}
		q.completed = completed
		q.rousedUntil = 0
	}
	q.seen = r.now
	if !r.maySpin || r.now < q.rousedUntil {
		return
	}
	next := r.forecast.next(r.now - q.since)
	if next.from > oversleep {
		r.due = min(r.due, next.from)
		return
	}
	sleeper := q.sleeper.Swap(nil)
	if sleeper == nil {
		r.due = 0
		return
	}
	q.rousedUntil = r.now + next.to
	r.forecast.spend(next.to)
	r.roused = true
	sleeper.rouse(q.rousedUntil)
}

// ended returns the spell that the poller has found over.
func (q *quietStream) ended(now time.Duration) spell {
	if found := time.Duration(q.found.Load()); found > q.seen {
		return spell{found - q.since, found - q.since}
	}
	return spell{q.seen - q.since, now - q.since}
}
