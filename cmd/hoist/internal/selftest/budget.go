package selftest

import "time"

// DefaultTimeout leaves time to kill a child and report within 30 seconds.
const DefaultTimeout = 27 * time.Second

// budget shares out the time. Each device has the timeout to itself, and the
// first shares its own with discovery. After a hang, all that is left must fit
// into one timeout from the start, so that more devices do not delay the report.
type budget struct {
	timeout  time.Duration
	start    time.Time
	deadline time.Time
	hung     bool
}

func newBudget(timeout time.Duration, now time.Time) *budget {
	return &budget{timeout: timeout, start: now, deadline: now.Add(timeout)}
}

// nextDevice starts the time of a device after the first.
func (b *budget) nextDevice(now time.Time) {
	if !b.hung {
		b.deadline = now.Add(b.timeout)
	}
}

func (b *budget) noteHang() {
	b.hung = true
	b.deadline = b.start.Add(b.timeout)
}

// share is the time of an ordinary step. A slow one has twice as much.
func (b *budget) share() time.Duration { return b.timeout / 3 }

// limit returns how long a step that begins now may take, or zero if it is not
// to begin. Once a child has been replaced or has hung, a step begins only with
// a whole share, since it could otherwise seem to hang for lack of time alone.
func (b *budget) limit(now time.Time, slow, replaced bool) time.Duration {
	left := max(0, b.deadline.Sub(now))
	switch {
	case (replaced || b.hung) && left < b.share():
		return 0
	case slow:
		return min(left, 2*b.share())
	}
	return min(left, b.share())
}
