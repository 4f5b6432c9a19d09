package stream

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/list"
)

// progress is the state of finding out how far a stream has got.
type progress struct {
	// finishedOnHost is the number of the last command that the host ran itself.
	finishedOnHost atomic.Uint64
	// spinning is set while a waiter polls the stream.
	spinning atomic.Bool
	// watched is the last command for which somebody relies on the poller.
	watched atomic.Uint64
	// listed is set while the poller has the stream on its list.
	listed atomic.Bool
	quiet  quietStream

	polling sync.Mutex // guards what follows, and asking the driver for progress
	// reached is the last command known to have run. Its completion may not have.
	reached uint64
	// failures counts the queries in a row that have failed.
	failures int
	// due holds the completions of commands that have run.
	due list.Ring[completion]
	// awaited is another stream's event for which a completion is waiting.
	awaited *Event
	// These two only keep their memory between polls.
	woken    []device.Waiter
	finished []*Lease
}

// Poll asks the driver how far the stream is, and acts on the answer.
func (s *Stream) Poll() { s.poll(true) }

// Progress has the poller look at the stream, if anybody relies on it to.
func (s *Stream) Progress() {
	if s.isWatched() {
		s.shared.poller.add(s)
	}
}

func (s *Stream) isWatched() bool { return s.progress.watched.Load() > s.Completed.Load() }

// watch has the poller poll s until the command numbered seq has finished.
func (s *Stream) watch(seq uint64) {
	s.marks.want(seq)
	if !s.isWatched() {
		s.progress.quiet.began.Store(int64(Now()))
	}
	raise(&s.progress.watched, seq)
	s.Progress()
}

// mustAsk reports whether a waiter needs to ask the driver, and not only read a counter.
func (s *Stream) mustAsk() bool { return s.marks.counter == nil || s.dev.Traits.Notifies }

// poll reports false if somebody else is polling. Unless ask is set, it looks only at marks.
func (s *Stream) poll(ask bool) bool {
	if s.Completed.Load() == s.sent.Load() {
		return true
	}
	if !s.progress.polling.TryLock() {
		return false
	}
	s.lookPolling(ask)
	s.completeAndUnlock(false)
	return true
}

// lookPolling brings progress.reached up to date. The caller holds progress.polling.
func (s *Stream) lookPolling(ask bool) {
	sent := s.sent.Load()
	if s.Completed.Load() >= sent {
		return
	}
	reached := max(s.progress.reached, s.progress.finishedOnHost.Load())
	if s.marks.counter != nil {
		reached = max(reached, s.marks.counter.Reached())
		s.signalIfWanted(reached, sent)
	}
	for reached < sent {
		next, err := s.queryAfter(reached, sent, ask)
		if s.isLostPolling(err) {
			next = sent
		}
		if next == reached {
			break
		}
		reached = next
	}
	s.progress.reached = min(reached, sent)
}

// signalIfWanted sends the mark for a waiter that came after its command was sent.
func (s *Stream) signalIfWanted(reached, sent uint64) {
	known := max(reached, s.marks.last.Load())
	if known >= sent || known >= s.marks.wanted.Load() {
		return
	}
	// If a submitter has the mutex or the driver's stream, it sends the mark, or else the next poll does.
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if !s.backlog.lent {
		s.signalLocked()
	}
}

// queryAfter asks the driver about the next mark after reached, or else about
// the whole stream. It returns the last command that is then known to have run.
func (s *Stream) queryAfter(reached, sent uint64, ask bool) (uint64, error) {
	if lost := s.dev.Lost(); lost != nil {
		return reached, lost
	}
	if !ask && s.marks.counter != nil && s.marks.wanted.Load() <= reached {
		return reached, nil
	}
	var done bool
	var err error
	next := s.pending.markerAfter(reached)
	if next.event != nil {
		done, err = next.event.Done()
	} else if ask {
		next.seq = sent
		done, err = s.native.Idle()
	}
	if !done {
		return reached, err
	}
	return next.seq, err
}

// maxFailures is how many queries in a row may fail before a device, whose
// work can then never be known to have finished, counts as lost.
const maxFailures = 100

// isLostPolling takes the outcome of a query, and reports whether the device is lost.
func (s *Stream) isLostPolling(err error) bool {
	if err == nil {
		s.progress.failures = 0
		return false
	}
	s.progress.failures++
	if s.progress.failures >= maxFailures && !errors.Is(err, devices.ErrDeviceLost) {
		err = fmt.Errorf("%w: it cannot be asked for progress: %w", devices.ErrDeviceLost, err)
	}
	return errors.Is(s.dev.Check(err), devices.ErrDeviceLost)
}
