package stream

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Handle is a queue.Stream: one user's access to a stream, or to a graph's
// recorder. Its methods take a nil or zero Handle, and return an error.
type Handle struct {
	// Nothing refers back to a Handle, so that it can become unreachable.
	// At most one of stream and recorder is set.
	stream   *Stream
	scope    *scope
	recorder *recorder
}

var (
	errNoStream     = fmt.Errorf("%w: the stream is nil, or not one from NewStream", devices.ErrBadArgument)
	errStreamClosed = fmt.Errorf("the stream is %w", devices.ErrClosed)
	// ErrLeaseEnded is the error of a lent stream after its lease was sealed.
	ErrLeaseEnded = fmt.Errorf("the job's function has returned, so the job is %w", devices.ErrClosed)
)

// Open returns the handle of a new stream, which is closed when the handle is unreachable.
func Open(d *device.Device, highPriority bool) (*Handle, error) {
	owner := &scope{dev: d}
	s, err := newStream(d, driver.StreamOptions{HighPriority: highPriority}, owner)
	if err != nil {
		return nil, err
	}
	h := &Handle{stream: s, scope: owner}
	// Closing takes a lock, and cleanups must not hold one another up.
	runtime.AddCleanup(h, func(leaked Handle) { go leaked.close() }, *h)
	return h, nil
}

// Err says why h takes no commands, if it does not.
func (h *Handle) Err() error {
	switch {
	case h == nil || h.scope == nil:
		return errNoStream
	case h.scope.closed.Load():
		return cmp.Or(h.scope.whyClosed, errStreamClosed)
	}
	return h.scope.dev.Err()
}

// running returns the stream of h, or says why h has none that takes commands.
func (h *Handle) running() (*Stream, error) {
	if err := h.Err(); err != nil {
		return nil, err
	}
	if h.recorder != nil {
		return nil, errRecording
	}
	return h.stream, nil
}

// Device returns nil for a nil or zero h.
func (h *Handle) Device() *device.Device {
	if h == nil || h.scope == nil {
		return nil
	}
	return h.scope.dev
}

// Call enqueues a host function.
func (h *Handle) Call(f func(prior error) error) error {
	if f == nil {
		return fmt.Errorf("%w: the host function is nil", devices.ErrBadArgument)
	}
	if _, err := h.begin(); err != nil {
		return err
	}
	return h.end(&command{op: opCall, call: f}, nil)
}

// Sync waits for the commands so far, and returns their first new fault.
func (h *Handle) Sync(ctx context.Context) error {
	if _, err := h.running(); err != nil {
		return err
	}
	return h.sync(ctx)
}

func (h *Handle) sync(ctx context.Context) error {
	s := h.stream
	from, to := h.scope.beginSync(&s.Timeline)
	if s.batch.open.Load() {
		// Asking first puts a mark right behind the batch.
		s.marks.want(to)
		s.flush()
	}
	err := s.await(ctx, to)
	fault := h.scope.endSync(from, to, err == nil)
	runtime.KeepAlive(h)
	return cmp.Or(err, s.dev.Lost(), fault)
}

// Query is Sync without the wait, and leaves a fault for Sync to return too.
func (h *Handle) Query() (bool, error) {
	s, err := h.running()
	if err != nil {
		return false, err
	}
	tail := s.Tail()
	s.flush()
	s.Poll()
	if !tail.Done() {
		return false, s.dev.Lost()
	}
	return true, cmp.Or(s.dev.Lost(), h.scope.first(tail.Seq))
}

// Close ends a stream from Open, and does not wait.
func (h *Handle) Close() error {
	if h == nil || h.scope == nil {
		return nil
	}
	if h.stream == nil || h.stream.owner != h.scope {
		return fmt.Errorf("%w: a job's or a graph's stream cannot be closed", devices.ErrBadArgument)
	}
	h.close()
	return nil
}

func (h *Handle) close() {
	h.scope.closed.Store(true)
	h.stream.Shut()
}
