package stream

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
)

// Event is a queue.Event. Its methods take a nil or zero Event.
type Event struct {
	stream *Stream
	scope  *scope
	point  device.Point
	timed  bool
	// These are set before point is done.
	err error
	at  time.Duration

	mu sync.Mutex // guards what follows
	// native is set while the driver has the event.
	native *nativeEvent
	done   chan struct{}
}

var errNoEvent = fmt.Errorf("%w: the event is nil, or not one that a stream recorded", devices.ErrBadArgument)

func (e *Event) recorded() bool { return e != nil && e.stream != nil }

// Record returns an event after the commands so far. A timed one reads the device's clock.
func (h *Handle) Record(timed bool) (*Event, error) {
	if h == nil || h.stream == nil {
		return h.recordInSteps(timed)
	}
	s := h.stream
	s.mu.Lock()
	seq := s.Accepted.Load() + 1
	if timed || !s.isRoutineLocked(seq) || !h.scope.sendsAtOnce() || s.dev.Traits.Notifies {
		s.mu.Unlock()
		return h.recordInSteps(timed)
	}
	// This is all that begin and end would do. See Launch for why it is done here.
	native, err := s.recordLocked(false)
	if err != nil {
		s.mu.Unlock()
		return nil, &commandError{opNames[opRecord], s.dev.Check(err)}
	}
	s.Accept(seq)
	e := &Event{stream: s, scope: h.scope, point: s.point(seq), native: native}
	s.pending.addRecord(e)
	s.marks.last.Store(seq)
	s.sent.Store(seq)
	s.mu.Unlock()
	return e, nil
}

// recordInSteps is Record with no shortcut.
func (h *Handle) recordInSteps(timed bool) (*Event, error) {
	d, err := h.begin()
	if err != nil {
		return nil, err
	}
	e := &Event{stream: h.stream, scope: h.scope, point: d.access.Point, timed: timed}
	if err := h.end(&command{op: opRecord, event: e}, nil); err != nil {
		return nil, err
	}
	return e, nil
}

// completeRecordLocked leaves the completion of an opRecord, whose native event also serves as a mark.
func (s *Stream) completeRecordLocked(c *command, done *completion) {
	done.recorded = c.event
	done.scope = c.scope
	if s.dev.Traits.Notifies {
		// Such a device reports only its counter.
		s.marks.soon = c.seq
	}
	if done.native == nil {
		s.pending.add(done)
		return
	}
	c.event.setNative(done.native)
	s.pending.addMarker(marker{c.seq, done.native}, done)
	// A counter is still written now and then, since reading it costs no driver call.
	countersTurn := s.marks.counter != nil && c.seq%markEvery == 0
	if !s.dev.Traits.Notifies && !countersTurn {
		s.marks.last.Store(c.seq)
	}
}

// WaitFor holds later commands until e is done.
func (h *Handle) WaitFor(e *Event) error {
	if !e.recorded() {
		return errNoEvent
	}
	if _, err := h.begin(); err != nil {
		return err
	}
	if e.scope == h.scope {
		return h.end(&command{op: opNothing}, nil)
	}
	return h.end(&command{op: opWait, event: e}, nil)
}

// Wait waits until e is done, and returns its fault.
func (e *Event) Wait(ctx context.Context) error {
	if !e.recorded() {
		return errNoEvent
	}
	if err := e.stream.await(ctx, e.point.Seq); err != nil {
		return err
	}
	return e.err
}

// Query polls, and reports whether e is done, and if so its fault.
func (e *Event) Query() (bool, error) {
	if !e.recorded() {
		return false, errNoEvent
	}
	if !e.point.Done() {
		e.stream.Poll()
	}
	if !e.point.Done() {
		return false, nil
	}
	return true, e.err
}

// Done returns a channel that is closed when e is done.
func (e *Event) Done() <-chan struct{} {
	if !e.recorded() {
		closed := make(chan struct{})
		close(closed)
		return closed
	}
	e.mu.Lock()
	first := e.done == nil
	if first {
		e.done = make(chan struct{})
	}
	done := e.done
	e.mu.Unlock()
	if first {
		e.stream.then(e.point.Seq, func() { close(done) })
	}
	return done
}

// Err returns e's fault, or nil if e is not known to be done.
func (e *Event) Err() error {
	if !e.recorded() {
		return errNoEvent
	}
	if !e.point.Done() {
		return nil
	}
	return e.err
}

// Elapsed returns the time between two timed events on their device's clock.
func Elapsed(start, end *Event) (time.Duration, error) {
	for _, e := range []*Event{start, end} {
		done, err := e.Query()
		switch {
		case err != nil:
			return 0, err
		case !e.timed:
			return 0, fmt.Errorf("%w: an event has no time: use RecordTimed", devices.ErrBadArgument)
		case !done:
			return 0, fmt.Errorf("%w: an event is not done: wait for it first", devices.ErrBadArgument)
		case e.stream.dev != start.stream.dev:
			return 0, fmt.Errorf("%w: the events are of two devices, whose clocks differ", devices.ErrBadArgument)
		}
	}
	return end.at - start.at, nil
}

// setNative replaces the native event, and returns the one before.
func (e *Event) setNative(native *nativeEvent) *nativeEvent {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.native
	e.native = native
	return before
}

// isNativeOn reports whether d's driver can do the waiting for e.
func (e *Event) isNativeOn(d *device.Device) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stream.dev == d && e.native != nil
}

// retainNative returns the native event, which the caller must release, or nil if d need not wait for it.
func (e *Event) retainNative(d *device.Device) *nativeEvent {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stream.dev != d || e.native == nil {
		return nil
	}
	e.native.users.Add(1)
	return e.native
}

// finish takes the outcome of the commands before e.
func (e *Event) finish(err error) {
	native := e.setNative(nil)
	if e.timed && native != nil && err == nil {
		e.at, err = native.Time()
		err = e.stream.dev.Check(err)
	}
	e.err = err
}
