package queue

import (
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
)

// marker is a native event which shows that the commands up to seq have finished.
type marker struct {
	seq   uint64
	event *nativeEvent
}

// markDue reports whether the command numbered seq, the last one issued, needs
// a sign of progress after it. The caller holds s.mu.
func (s *stream) markDue(seq uint64) bool {
	known := max(s.marked.Load(), s.Completed.Load())
	return seq > known && (s.markTurn(seq) && (s.counter != nil || seq-known >= markEvery-1) || max(s.wanted.Load(), s.markAt) > known)
}

// markTurn picks the marks that nobody asked for. They come with every
// markEvery-th command: after it with a counter, and otherwise before it.
func (s *stream) markTurn(seq uint64) bool {
	if s.counter == nil {
		seq++
	}
	return seq%markEvery == 0
}

// markBeforeLocked marks progress ahead of the command numbered seq. With
// events, that is the only place: a stream that ends idle needs none.
//
// A mark that fails is left out, since an idle stream proves as much.
func (s *stream) markBeforeLocked(seq uint64) {
	if s.counter != nil {
		s.signalLocked()
		return
	}
	if s.dev.Lost() != nil {
		return
	}
	event, err := s.recordLocked(false)
	if s.dev.Check(err) != nil {
		return
	}
	s.owing.Lock()
	defer s.owing.Unlock()
	s.markers.push(marker{seq - 1, event})
	s.owed.push(command{op: opMark, seq: seq, native: event})
	s.marked.Store(seq - 1)
}

func (s *stream) signalLocked() {
	issued := s.issued.Load()
	if s.dev.Lost() == nil && s.dev.Check(s.counter.Signal(issued)) == nil {
		s.marked.Store(issued)
	}
}

func (s *stream) recordLocked(timed bool) (*nativeEvent, error) {
	event, err := s.sched.events.take(timed)
	if err != nil {
		return nil, err
	}
	if err := s.native.Record(event.Event); err != nil {
		event.release()
		return nil, err
	}
	return event, nil
}

// Poll asks the driver how far the stream is, and acts on the answer.
func (s *stream) Poll() { s.poll(true) }

// Progress has the scheduler look at the stream, if anyone relies on it to.
func (s *stream) Progress() {
	if s.watched.Load() {
		s.sched.kick()
	}
}

// poll reports false if someone else is polling. Unless ask is set, it looks
// only at marks.
func (s *stream) poll(ask bool) bool {
	if s.Completed.Load() == s.issued.Load() {
		return true
	}
	if !s.polling.TryLock() {
		return false
	}
	if issued := s.issued.Load(); s.Completed.Load() < issued {
		s.reached = min(issued, s.lookLocked(issued, ask))
	}
	s.retireAndUnlock(false)
	return true
}

// lookLocked returns the number of a command that has finished.
func (s *stream) lookLocked(issued uint64, ask bool) uint64 {
	reached := max(s.reached, s.floor.Load())
	if s.counter != nil {
		reached = max(reached, s.counter.Reached())
		if marked := s.marked.Load(); reached < issued && marked < issued && s.wanted.Load() > max(marked, reached) && s.mu.TryLock() {
			s.signalLocked()
			s.mu.Unlock()
		}
	}
	for reached < issued {
		if s.dev.Lost() != nil {
			return issued
		}
		var done bool
		var err error
		next := s.markerAfter(reached)
		switch {
		case !ask && s.counter != nil && s.wanted.Load() <= reached:
		case next.event != nil:
			done, err = next.event.Done()
		case ask:
			next.seq = issued
			done, err = s.native.Idle()
		}
		if s.gaveUpLocked(err) {
			return issued
		}
		if !done {
			break
		}
		reached = next.seq
	}
	return reached
}

// markerAfter drops the markers up to seq, and returns the next, if there is one.
func (s *stream) markerAfter(seq uint64) marker {
	s.owing.Lock()
	defer s.owing.Unlock()
	if s.dropMarkersLocked(seq); s.markers.len() == 0 {
		return marker{}
	}
	return *s.markers.at(0)
}

func (s *stream) dropMarkersLocked(seq uint64) {
	for s.markers.len() > 0 && s.markers.at(0).seq <= seq {
		s.markers.pop()
	}
}

// maxFailures is how many queries in a row may fail before a device, whose
// work can then never be known to have finished, counts as lost.
const maxFailures = 100

func (s *stream) gaveUpLocked(err error) bool {
	if err == nil {
		s.failures = 0
		return false
	}
	if s.failures++; s.failures >= maxFailures && !errors.Is(err, devices.ErrDeviceLost) {
		err = fmt.Errorf("%w: it cannot be asked for progress: %w", devices.ErrDeviceLost, err)
	}
	return errors.Is(s.dev.Check(err), devices.ErrDeviceLost)
}
