package stream

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// markEvery is how often progress is marked when nobody asks. Without such
// marks, a stream that is never idle would never be seen to advance.
const markEvery = 128

// marks is where a stream stands with its signs of progress.
type marks struct {
	// counter is nil if progress is marked with native events.
	counter driver.Counter
	// last is the number of the last command that has a mark behind it.
	last atomic.Uint64
	// wanted is the number of the last command that somebody waits for.
	wanted atomic.Uint64
	// soon asks for a mark behind that command, though nobody waits for it yet.
	// The stream's mutex guards it.
	soon uint64
}

func (m *marks) want(seq uint64) { raise(&m.wanted, seq) }

// lastKnown returns the last command whose end can be found out with no further mark.
func (s *Stream) lastKnown() uint64 { return max(s.marks.last.Load(), s.Completed.Load()) }

// markRequestedLocked reports whether somebody has asked for a mark that has not been sent.
func (s *Stream) markRequestedLocked() bool {
	return max(s.marks.wanted.Load(), s.marks.soon) > s.lastKnown()
}

// markDueLocked reports whether the command numbered seq, the last one sent, needs a mark behind it.
func (s *Stream) markDueLocked(seq uint64) bool {
	known := s.lastKnown()
	switch {
	case seq <= known:
		return false
	case s.markRequestedLocked():
		return true
	case s.marks.counter != nil:
		return seq%markEvery == 0
	}
	// An event is recorded ahead of every markEvery-th command, unless there is a recent one.
	return (seq+1)%markEvery == 0 && seq-known >= markEvery-1
}

// markBeforeLocked sends a mark ahead of the command numbered seq, if one is
// due. Events are recorded only here, because a stream that goes idle needs none.
//
// A mark that fails is left out, since the stream's going idle proves as much.
func (s *Stream) markBeforeLocked(seq uint64) {
	if !s.markDueLocked(seq-1) || s.dev.Lost() != nil {
		return
	}
	if s.marks.counter != nil {
		s.signalLocked()
		return
	}
	event, err := s.recordLocked(false)
	if s.dev.Check(err) != nil {
		return
	}
	s.pending.addMarker(marker{seq - 1, event}, &completion{seq: seq, native: event})
	s.marks.last.Store(seq - 1)
}

// signalLocked has the device write the number of the last command sent to the counter.
func (s *Stream) signalLocked() {
	if s.dev.Lost() != nil {
		return
	}
	sent := s.sent.Load()
	err := s.dev.Check(s.marks.counter.Signal(sent))
	if err == nil {
		s.marks.last.Store(sent)
	}
}

// recordLocked records a native event, which the caller must release.
func (s *Stream) recordLocked(timed bool) (*nativeEvent, error) {
	event, err := s.shared.events.take(timed)
	if err != nil {
		return nil, err
	}
	if err := s.native.Record(event.Event); err != nil {
		event.release()
		return nil, err
	}
	return event, nil
}
