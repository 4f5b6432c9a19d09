package stream

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/timeline"
)

// Stream is one in-order stream of a device.
type Stream struct {
	device.Timeline
	dev    *device.Device
	native driver.Stream
	// lender is native, if other code can use that.
	lender driver.Lender
	// sent is the number of the last command that has left the batch and the
	// backlog. The driver has it, or it has finished.
	sent atomic.Uint64
	// inNativeFunc is set while a native function runs.
	inNativeFunc atomic.Bool
	// shortcuts reports that a launch may skip the steps that only debugging or the CPU needs.
	shortcuts    bool
	highPriority bool

	mu     sync.Mutex // guards what follows, and the native stream's commands
	closed bool
	// Commands numbered below routineBefore are routine, unless a waiter wants a mark.
	routineBefore uint64
	marks         marks
	backlog       backlog
	draft         draft
	batch         batch
	graphs        graphCache
	checks        checks

	// These have their own synchronization.
	staging  staging
	progress progress
	pending  pending

	// These never change.
	shared *shared
	track  timeline.Track
	// owner is the scope of the user who opened the stream, or nil if it is a pool's.
	owner *scope
}

// shared is what the streams of one device have in common.
type shared struct {
	poller    poller
	events    eventPool
	clock     deviceClock
	mover     mover
	loneTimes loneTimes
	relays    relayStreams
}

func sharedOf(d *device.Device) *shared {
	return device.PartOf(d, device.StreamsPart, func(d *device.Device) *shared {
		return &shared{poller: poller{kicked: make(chan struct{}, 1)}, events: eventPool{dev: d}}
	})
}

// Close follows the end of every stream.
func (sh *shared) Close() error {
	sh.poller.stop()
	return errors.Join(sh.events.close(), sh.relays.close())
}

// newStream enters d until the stream is freed.
func newStream(d *device.Device, opts driver.StreamOptions, owner *scope) (*Stream, error) {
	if err := d.Enter(); err != nil {
		return nil, err
	}
	s := &Stream{dev: d, shared: sharedOf(d), owner: owner, highPriority: opts.HighPriority}
	s.Stream = s
	s.shortcuts = !watchesEach(d) && !d.Traits.GoMemory
	s.draft.access.Device = d
	s.draft.access.Point.Timeline = &s.Timeline
	s.draft.launch.ListsBuffers = owner == nil
	s.graphs.stream = s
	s.batch.stream = s
	if w := d.Engine.Timeline; w != nil {
		s.track = w.NewTrack(d.Index+1, "stream")
	}
	if err := s.open(opts); err != nil {
		defer d.Leave()
		return nil, d.Check(err)
	}
	return s, nil
}

func (s *Stream) open(opts driver.StreamOptions) (err error) {
	opts.Observer = s
	s.native, err = s.dev.Driver.NewStream(opts)
	if err != nil {
		return err
	}
	s.lender, _ = s.native.(driver.Lender)
	s.marks.counter, _ = s.native.(driver.Counter)
	err = s.dev.Register(&s.Timeline)
	if err != nil {
		s.dev.Freed(s.native.Close())
	}
	return err
}

// watchesEach reports whether each command on d is timed or waited for, so that none may be gathered.
func watchesEach(d *device.Device) bool { return d.Config.WaitEach || d.Engine.Timeline != nil }

// Shut refuses new commands, and frees the stream once those that it has have finished.
func (s *Stream) Shut() {
	s.mu.Lock()
	first := !s.closed
	s.closed = true
	s.routineBefore = 0
	s.flushLocked()
	s.mu.Unlock()
	if first {
		s.then(s.Accepted.Load(), func() { s.dev.Go(s.free) })
	}
}

func (s *Stream) free() {
	// The last submitter and poller may still be leaving. Later ones find nothing to do.
	s.mu.Lock()
	s.progress.polling.Lock()
	s.graphs.close()
	s.checks.free()
	s.batch.free()
	s.draft = draft{}
	s.progress.polling.Unlock()
	s.mu.Unlock()

	// A stream that shares its queue may wait here for the commands of the others.
	s.dev.Freed(s.native.Close())
	s.warnOfUnseenFault()
	s.dev.Unregister(&s.Timeline)
	s.dev.Leave()
}

func (s *Stream) warnOfUnseenFault() {
	if s.owner == nil || !s.owner.closed.Load() {
		return
	}
	fault := s.owner.unseen()
	if fault == nil {
		return
	}
	// The fault's methods are the user's, and must not end the goroutine that frees the stream.
	_ = guard.Call(func() {
		if !errors.Is(fault, devices.ErrDeviceLost) {
			s.dev.Logger().Warn("hoist: a stream was closed with a fault that nobody saw", "device", s.dev.Props.ID, "error", fault)
		}
	})
}

// raise makes n at least floor.
func raise(n *atomic.Uint64, floor uint64) {
	for {
		old := n.Load()
		if old >= floor || n.CompareAndSwap(old, floor) {
			return
		}
	}
}
