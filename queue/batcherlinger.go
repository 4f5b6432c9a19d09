package queue

import "time"

// linger decides whether a batcher with an idle device waits for the callers that it has just answered.
//
// Callers that each wait for a reply before the next request would otherwise
// settle into two groups: whoever is there when a batch ends takes the device, and
// the rest arrive a moment later and wait a whole batch. Where a batch costs about
// the same at any size, that halves the throughput. So the batcher expects as many
// requests as it has answered, for a short time. A lone caller is never held, since
// its own request is the one that is expected.
//
// Where callers do not come back, that only adds delay, so each miss in a row
// doubles the number of batches that pass before the next try.
type linger struct {
	// expected counts the answered callers that have not come back, of the given number.
	expected, answered int
	until              time.Duration
	// held reports that a request has waited for them, so that the outcome says something.
	held bool
	// skips is how many more batches get no linger, and penalty what the next miss makes that.
	skips, penalty int
}

const (
	longestLinger = time.Millisecond
	mostSkips     = 63
)

// expect notes that n callers are about to be woken, while others are gathering.
func (l *linger) expect(now time.Duration, n, gathering int) {
	l.expire(now)
	if l.skips > 0 {
		if n+gathering > 1 {
			l.skips--
		}
		return
	}
	l.expected += n
	l.answered += n
	l.until = now + longestLinger
}

// woken starts the callers' time, which depends on how long their batch took. To wait
// for more than half of that would cost more than leaving half of them to the next batch.
func (l *linger) woken(now, took time.Duration) {
	l.until = min(l.until, now+took/2)
}

// arrive notes a new request.
func (l *linger) arrive(now time.Duration) {
	l.expire(now)
	if l.expected == 0 {
		return
	}
	l.expected--
	if l.expected == 0 {
		l.end()
	}
}

// hold returns until when the gathering requests wait, or zero if they go now.
func (l *linger) hold(now time.Duration) (until time.Duration) {
	l.expire(now)
	if l.expected == 0 {
		return 0
	}
	l.held = true
	return l.until
}

// sent notes that a batch has gone, so that there is nobody left for latecomers to join.
func (l *linger) sent() { *l = linger{skips: l.skips, penalty: l.penalty} }

func (l *linger) expire(now time.Duration) {
	if l.expected > 0 && now >= l.until {
		l.end()
	}
}

func (l *linger) end() {
	switch {
	case !l.held:
	case 2*l.expected < l.answered:
		l.penalty = 0
	default:
		l.skips = l.penalty
		l.penalty = min(2*l.penalty+1, mostSkips)
	}
	l.sent()
}
