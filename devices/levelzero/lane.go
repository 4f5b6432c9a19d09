package levelzero

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
)

// lane is one of a stream's immediate lists. A stream's commands go to one lane
// until a command needs another, which then waits for the first.
//
// In Intel's driver, all lists of an engine feed one queue, in which a wait
// holds up every stream. So a stream stays where it is for as long as it can:
// an event after a large copy is signalled by the copy engine, and the compute
// engine waits for that copy only once it has a command that must follow it.
type lane struct {
	engines *engineGroup
	list    uintptr // zero until first use
	// hasWaited reports that the list has taken over from a list, perhaps itself.
	hasWaited bool
}

// handover is the event by which one lane waited for another. It can be reused
// once the stream has finished the command with the number seq.
type handover struct {
	event *event
	seq   uint64
}

// keptHandovers is how many finished handovers a stream keeps, after a burst of more.
const keptHandovers = 32

// openLocked makes a lane's list. It needs no second try at normal priority:
// the specification has no error for a priority that an engine lacks, and
// Intel's driver then gives the list the engine's ordinary context.
func (s *stream) openLocked(l *lane) error {
	d := s.dev
	desc := ze.QueueDesc{Header: ze.Header{Type: ze.TypeQueueDesc}, Ordinal: l.engines.ordinal, Mode: ze.QueueAsynchronous, Priority: s.priority}
	if d.platform.inOrder {
		desc.Flags = ze.QueueInOrder
	}
	if d.platform.createsAlone {
		d.platform.awaitLoans()
		defer d.platform.loans.Unlock()
		d.platform.engines.Lock()
		defer d.platform.engines.Unlock()
	}
	var list uintptr
	if err := d.api.Do(&ze.Fn.ListCreateImmediate, d.context, d.handle, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&list))); err != nil {
		return err
	}
	l.list = list
	return nil
}

// enterLocked makes to the lane that takes the stream's next command, and sends the waits that come before that.
func (s *stream) enterLocked(to *lane) error {
	if s.current == to && len(s.awaited) == 0 {
		return nil
	}
	return s.prepareLaneLocked(to)
}

// prepareLaneLocked is the rare part of enterLocked.
func (s *stream) prepareLaneLocked(to *lane) error {
	if s.current != to {
		if err := s.switchLocked(to); err != nil {
			return err
		}
	}
	return s.sendWaitsLocked()
}

// seenIdleLocked reports that the host has seen the last command finish.
func (s *stream) seenIdleLocked() bool { return s.finished.Load() == s.sent }

func (s *stream) switchLocked(to *lane) error {
	if to.list == 0 {
		if err := s.openLocked(to); err != nil {
			return err
		}
	}
	// A signal from an idle lane would still wait behind other streams' commands.
	if !s.seenIdleLocked() && s.dev.platform.listSync {
		if _, err := s.awaitLocked(noWait); err != nil {
			return err
		}
	}
	if s.seenIdleLocked() {
		s.current = to
		return nil
	}
	return s.handOverLocked(to)
}

// handOverLocked makes to wait for all commands so far. After a failure, the stream stays in its lane.
func (s *stream) handOverLocked(to *lane) error {
	e, err := s.spareEventLocked()
	if err != nil {
		return err
	}
	defer func() { s.handovers = append(s.handovers, handover{e, s.sent}) }()
	if err := s.barrierLocked(e.handle); err != nil {
		return err
	}
	from := s.current
	s.current = to
	if err := s.waitLocked(e); err != nil {
		s.current = from
		return err
	}
	to.hasWaited = true
	return nil
}

// spareEventLocked takes the event of a finished handover, or else makes one.
func (s *stream) spareEventLocked() (*event, error) {
	finished := s.finished.Load()
	for len(s.handovers) > keptHandovers && s.handovers[keptHandovers].seq <= finished {
		if err := s.takeOldestLocked().Close(); err != nil {
			return nil, err
		}
	}
	if len(s.handovers) == 0 || s.handovers[0].seq > finished {
		return s.dev.newEvent(false)
	}
	if err := s.handovers[0].event.Reset(); err != nil {
		return nil, err
	}
	return s.takeOldestLocked(), nil
}

func (s *stream) takeOldestLocked() *event {
	e := s.handovers[0].event
	s.handovers = slices.Delete(s.handovers, 0, 1)
	return e
}

// closeLanesLocked frees the events first, because Intel's driver keeps in each
// a pointer to the queue of the list that signalled it.
func (s *stream) closeLanesLocked() (err error) {
	for _, h := range s.handovers {
		err = errors.Join(err, h.event.Close())
	}
	for _, l := range []*lane{&s.compute, &s.copier, &s.cooperative} {
		if l.list != 0 {
			err = errors.Join(err, s.submitLocked(&ze.Fn.ListDestroy, l.list))
			l.list = 0 // Events may outlive the stream, and they look at its lists.
		}
	}
	return err
}
