package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/internal/timeline"
)

// Stream runs commands on one device, in the order of the calls that enqueue
// them. It is safe for concurrent use, and is closed when it is unreachable.
//
// A call that enqueues does not wait for the device, except to keep memory
// bounded: while 512 commands are unfinished, or 32,768 behind a host function.
type Stream struct {
	// Nothing refers back to a Stream, so that it can become unreachable.
	core  *stream
	scope *scope
}

type stream struct {
	device.Timeline
	dev     *device.Device
	sched   *scheduler
	native  driver.Stream
	counter driver.Counter // nil if progress is marked with events
	// recording is set, and none of the three above, on a stream that only records.
	recording *graph
	track     timeline.Track

	// Commands up to issued are with the driver, or done with. Those up to
	// marked have a sign of progress after them, someone waits for the one
	// numbered wanted, and those up to floor were finished by the host.
	issued, marked, wanted, floor atomic.Uint64
	// uploading and downloading count bytes of staging.
	uploading, downloading       atomic.Int64
	spinning, watched, gathering atomic.Bool
	// The scheduler first saw that sighted was the last command at sightedAt.
	sighted   uint64
	sightedAt time.Duration

	mu      sync.Mutex // guards what follows, and the native stream's commands
	closed  bool
	backlog fifo[command]
	// markAt asks for a mark after that command, though nobody waits for it yet.
	markAt uint64
	// These describe the command that is being submitted.
	access   pool.Access
	launch   program.Packer
	pattern  []byte
	step     driver.Step
	gathered gathered
	graphs   graphCache
	checks   checks

	polling   sync.Mutex // guards what follows, and asking the driver for progress
	reached   uint64
	failures  int
	stalledOn *Event
	woken     []device.Waiter

	owing   sync.Mutex // guards what follows, and storing Completed
	markers fifo[marker]
	owed    fifo[command]
	waiters fifo[waiter] // by seq
}

// NewStream returns a stream on dev.
func NewStream(dev devices.Device) (*Stream, error) {
	d, err := device.Of(dev)
	if err != nil {
		return nil, err
	}
	core, err := newStream(d)
	if err != nil {
		return nil, err
	}
	s := &Stream{core: core, scope: &scope{dev: d}}
	// Closing takes a lock, and cleanups must not hold one another up.
	runtime.AddCleanup(s, func(leaked Stream) { go leaked.close() }, *s)
	return s, nil
}

// newStream enters d until the stream's last step.
func newStream(d *device.Device) (*stream, error) {
	if err := d.Enter(); err != nil {
		return nil, err
	}
	s := &stream{dev: d, sched: schedulerOf(d)}
	s.Stream, s.access.Device, s.access.Point.Timeline = s, d, &s.Timeline
	if w := d.Engine.Timeline; w != nil {
		s.track = w.NewTrack(d.Index+1, "stream")
	}
	var err error
	if s.native, err = d.Driver.NewStream(driver.StreamOptions{Observer: s}); err == nil {
		s.counter, _ = s.native.(driver.Counter)
		if err = d.Register(&s.Timeline); err != nil {
			d.Freed(s.native.Close())
		}
	}
	if err != nil {
		defer d.Leave()
		return nil, d.Check(err)
	}
	return s, nil
}

var (
	errNoStream     = fmt.Errorf("%w: the stream is nil, or not one from NewStream", devices.ErrBadArgument)
	errStreamClosed = fmt.Errorf("the stream is %w", devices.ErrClosed)
)

// err says why s takes no commands, if it does not.
func (s *Stream) err() error {
	switch {
	case s == nil || s.scope == nil:
		return errNoStream
	case s.core == nil:
		return s.scope.broken
	case s.scope.closed.Load() && s.scope.lent && s.core.recording == nil:
		return errJobEnded
	case s.scope.closed.Load():
		return errStreamClosed
	}
	return s.core.dev.Err()
}

// Device returns the device that s runs on.
func (s *Stream) Device() devices.Device {
	if s == nil || s.scope == nil {
		return nil
	}
	return s.scope.dev
}

// Call enqueues a host function, which runs on another goroutine once the
// commands before it have finished. Those after it wait until it returns.
//
// f runs exactly once. It gets the fault that Sync would report at that point,
// such as a lost device, and so can tell whether earlier results are valid. An
// error from f, or a panic, is a fault of the stream. f may use other streams,
// but must not wait for this one, or close the engine.
func (s *Stream) Call(f func(prior error) error) error {
	if f == nil {
		return fmt.Errorf("%w: the host function is nil", devices.ErrBadArgument)
	}
	if err := s.begin(); err != nil {
		return err
	}
	return s.end(&command{op: opCall, call: f}, nil)
}

// Sync waits until the commands enqueued so far have finished, and returns the
// first fault among them that no earlier Sync has returned. The stream goes on
// after a fault, unless its device is lost. Cancelling ctx ends only the wait.
func (s *Stream) Sync(ctx context.Context) error {
	if err := s.err(); err != nil {
		return err
	}
	if s.core.recording != nil {
		return errRecording
	}
	return s.sync(ctx)
}

func (s *Stream) sync(ctx context.Context) error {
	core := s.core
	from, to := s.scope.beginSync(&core.Timeline)
	if core.gathering.Load() {
		core.want(to)
		core.flush()
	}
	err := core.await(ctx, to)
	fault := s.scope.endSync(from, to, err == nil)
	runtime.KeepAlive(s)
	return cmp.Or(err, core.dev.Lost(), fault)
}

// Query reports, without blocking, whether the commands enqueued so far have
// finished. If so, it also returns what Sync would, and leaves that for Sync.
func (s *Stream) Query() (bool, error) {
	if err := s.err(); err != nil {
		return false, err
	}
	if s.core.recording != nil {
		return false, errRecording
	}
	tail := s.core.Tail()
	s.core.flush()
	if s.core.Poll(); !tail.Done() {
		return false, s.core.dev.Lost()
	}
	return true, cmp.Or(s.core.dev.Lost(), s.scope.first(tail.Seq))
}

// Close ends the stream. It does not wait: commands that are already enqueued
// still run, and their events still report. A second Close does nothing.
func (s *Stream) Close() error {
	if s == nil || s.scope == nil {
		return nil
	}
	if s.scope.lent {
		return fmt.Errorf("%w: a job's or a graph's stream cannot be closed", devices.ErrBadArgument)
	}
	s.close()
	return nil
}

func (s *Stream) close() {
	if s.scope.closed.Swap(true) {
		return
	}
	core, scope := s.core, s.scope
	core.Shut()
	core.then(core.Accepted.Load(), func() {
		if err := scope.unseen(); err != nil && !errors.Is(err, devices.ErrDeviceLost) {
			core.dev.Config.Logger.Warn("hoist: a stream was closed with a fault that nobody saw", "device", core.dev.Props.ID, "error", err)
		}
	})
}

// Shut frees the stream once its commands have finished.
func (s *stream) Shut() {
	s.mu.Lock()
	first := !s.closed
	s.closed = true
	s.flushLocked()
	s.mu.Unlock()
	if first {
		s.then(s.Accepted.Load(), func() { s.dev.Go(s.free) })
	}
}

func (s *stream) free() {
	// The last submitter and poller may still be leaving. Later ones find nothing to do.
	s.mu.Lock()
	s.polling.Lock()
	s.closeGraphsLocked()
	err := s.native.Close()
	s.checks.free()
	if s.gathered.arena != nil {
		s.gathered.arena.Put()
	}
	s.gathered, s.step = gathered{}, driver.Step{}
	s.launch, s.access.After = program.Packer{}, nil
	s.polling.Unlock()
	s.mu.Unlock()
	s.dev.Freed(err)
	s.dev.Unregister(&s.Timeline)
	s.dev.Leave()
}
