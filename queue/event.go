package queue

import (
	"context"
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Event is a place in a stream. It is done once every command before it has
// finished, downloads included. It is safe for concurrent use, stays valid
// after its stream or engine is closed, and needs no closing itself.
type Event stream.Event

func (e *Event) inner() *stream.Event { return (*stream.Event)(e) }

// Record returns an event after the commands enqueued so far.
func (s *Stream) Record() (*Event, error) {
	e, err := s.handle().Record(false)
	return (*Event)(e), err
}

// RecordTimed is Record for an event that also reads the device's clock, for [Elapsed].
func (s *Stream) RecordTimed() (*Event, error) {
	e, err := s.handle().Record(true)
	return (*Event)(e), err
}

// WaitFor holds the commands enqueued after it until e is done. It does not
// block. e may be of any stream and device. Its fault becomes one of s too.
func (s *Stream) WaitFor(e *Event) error { return s.handle().WaitFor(e.inner()) }

// Wait waits until e is done, and returns [Event.Err]. Cancelling ctx ends only the wait.
func (e *Event) Wait(ctx context.Context) error { return e.inner().Wait(ctx) }

// Query reports, without blocking, whether e is done, and if so [Event.Err].
func (e *Event) Query() (bool, error) { return e.inner().Query() }

// Done returns a channel that is closed when e is done.
func (e *Event) Done() <-chan struct{} { return e.inner().Done() }

// Err returns nil until e is done. Then it returns the first fault before e in
// its stream that no Sync had returned, or the loss of its device.
func (e *Event) Err() error { return e.inner().Err() }

// Elapsed returns the time between two events on their device's clock. Both
// are from [Stream.RecordTimed] on one device, and are done.
func Elapsed(start, end *Event) (time.Duration, error) {
	return stream.Elapsed(start.inner(), end.inner())
}
