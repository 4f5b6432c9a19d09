package queue

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
)

// Event is a place in a stream. It is done once every command before it has
// finished, downloads included. It is safe for concurrent use, stays valid
// after its stream or engine is closed, and needs no closing itself.
type Event struct {
	stream *stream
	scope  *scope
	point  device.Point
	timed  bool
	// These are set before point is done.
	err error
	at  time.Duration

	mu     sync.Mutex   // guards what follows
	native *nativeEvent // set while the driver has the event
	done   chan struct{}
}

var errNoEvent = fmt.Errorf("%w: the event is nil, or not one that a stream recorded", devices.ErrBadArgument)

// Record returns an event after the commands enqueued so far.
func (s *Stream) Record() (*Event, error) { return s.record(false) }

// RecordTimed is Record for an event that also reads the device's clock, for [Elapsed].
func (s *Stream) RecordTimed() (*Event, error) { return s.record(true) }

func (s *Stream) record(timed bool) (*Event, error) {
	if err := s.begin(); err != nil {
		return nil, err
	}
	e := &Event{stream: s.core, scope: s.scope, point: s.core.access.Point, timed: timed}
	if err := s.end(&command{op: opRecord, event: e}, nil); err != nil {
		return nil, err
	}
	return e, nil
}

// WaitFor holds the commands enqueued after it until e is done. It does not
// block. e may be of any stream and device. Its fault becomes one of s too.
func (s *Stream) WaitFor(e *Event) error {
	if e == nil || e.stream == nil {
		return errNoEvent
	}
	if err := s.begin(); err != nil {
		return err
	}
	if e.stream == s.core && e.scope == s.scope {
		return s.end(&command{op: opNothing}, nil)
	}
	return s.end(&command{op: opWait, event: e}, nil)
}

// Wait waits until e is done, and returns [Event.Err]. Cancelling ctx ends only the wait.
func (e *Event) Wait(ctx context.Context) error {
	if e == nil || e.stream == nil {
		return errNoEvent
	}
	if err := e.stream.await(ctx, e.point.Seq); err != nil {
		return err
	}
	return e.err
}

// Query reports, without blocking, whether e is done, and if so [Event.Err].
func (e *Event) Query() (bool, error) {
	if e == nil || e.stream == nil {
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
	if e == nil || e.stream == nil {
		return closedChannel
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

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Err returns nil until e is done. Then it returns the first fault before e in
// its stream that no Sync had returned, or the loss of its device.
func (e *Event) Err() error {
	if e == nil || e.stream == nil {
		return errNoEvent
	}
	if !e.point.Done() {
		return nil
	}
	return e.err
}

// Elapsed returns the time between two events on their device's clock. Both
// are from [Stream.RecordTimed] on one device, and are done.
func Elapsed(start, end *Event) (time.Duration, error) {
	for _, e := range []*Event{start, end} {
		switch done, err := e.Query(); {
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

func (e *Event) attach(native *nativeEvent) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.native = native
}

// onDevice reports whether d's driver can do the waiting for e.
func (e *Event) onDevice(d *device.Device) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stream.dev == d && e.native != nil
}

// acquire returns the native event for release, or nil if d need not wait for it.
func (e *Event) acquire(d *device.Device) *nativeEvent {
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
	e.mu.Lock()
	native := e.native
	e.native = nil
	e.mu.Unlock()
	if e.timed && native != nil && err == nil {
		e.at, err = native.Time()
		err = e.stream.dev.Check(err)
	}
	e.err = err
}
