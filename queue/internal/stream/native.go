package stream

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// A native function enqueues another library's commands on the driver's stream.
// It is a user's code, so no lock is held while it runs. It stands at the front of
// the backlog instead, which makes every later command queue behind it. Usually
// the backlog was empty, and the function's own submitter runs it there.

// Handles is a queue.Handles.
type Handles struct {
	Backend                         string
	Driver, Context, Device, Stream uintptr
	InOrder                         bool
	Addresses                       []uintptr
}

var errRecordsNative = fmt.Errorf("%w: a graph cannot record a native function, since Hoist does not see what that enqueues: "+
	"call Native between the replays of two graphs", devices.ErrBadArgument)

// Native enqueues a native function, which uses the buffers.
func (h *Handle) Native(f func(Handles) error, buffers []any) error {
	op, err := h.nativeOp()
	if err != nil {
		return err
	}
	if f == nil {
		return fmt.Errorf("%w: the native function is nil", devices.ErrBadArgument)
	}
	c := command{op: op, native: f, addresses: make([]uintptr, len(buffers))}
	d, err := h.begin()
	if err != nil {
		return err
	}
	if err := reserve(c.addresses, buffers, &d.access); err != nil {
		return h.end(&c, err)
	}
	s := h.stream
	h.identifyLocked(&c)
	if s.routeLocked(&c) == holdBack {
		return h.end(&c, nil)
	}
	s.flushLocked()
	s.backlog.push(&c)
	s.runNativeAndUnlock(&c)
	return h.afterSubmit(&c, nil)
}

// nativeOp returns the kind of command that a native function is on h, or says why h takes none.
func (h *Handle) nativeOp() (op, error) {
	if err := h.Err(); err != nil {
		return opNothing, err
	}
	if h.recorder != nil {
		return opNothing, errRecordsNative
	}
	dev := h.scope.dev
	if _, lends := h.stream.native.(driver.Lender); lends {
		return opNative, nil
	}
	if dev.Traits.GoMemory {
		return opHostNative, nil
	}
	return opNothing, fmt.Errorf("%w: %s has no driver that other libraries can use", devices.ErrUnsupported, dev.Props.ID)
}

// reserve keeps the buffers for a's command, and fills in their addresses.
func reserve(addresses []uintptr, buffers []any, a *pool.Access) error {
	for i, buffer := range buffers {
		if buffer == nil {
			continue
		}
		r, err := pool.RefOf(buffer)
		var span driver.Span
		if err == nil {
			span, err = r.Use(a)
		}
		if err != nil {
			return fmt.Errorf("buffer %d of a native function: %w", i, err)
		}
		addresses[i] = span.Addr
	}
	return nil
}

// runNativeAndUnlock runs c, which is the backlog's first command, and has a worker send the rest.
func (s *Stream) runNativeAndUnlock(c *command) {
	// Libraries keep their context with the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s.markBeforeLocked(c.seq)
	if lost := s.dev.Lost(); lost != nil {
		s.finishNativeAndUnlock(c, lost)
		return
	}
	span := s.beginSpanLocked(c)
	lender := s.native.(driver.Lender)
	lent, err := lender.Lend()
	if err != nil {
		s.endSpanLocked(span, c.seq)
		s.finishNativeAndUnlock(c, s.dev.Check(err))
		return
	}
	s.lent = true
	s.mu.Unlock()
	guard.Run(func() error { return s.callNative(c, lent) }, func(err error) {
		refused := s.dev.Check(lender.TakeBack())
		err = guard.Vet(err)
		if refused != nil {
			err = errors.Join(err, refused)
		}
		s.mu.Lock()
		s.lent = false
		s.endSpanLocked(span, c.seq)
		s.finishNativeAndUnlock(c, err)
	})
}

func (s *Stream) callNative(c *command, h driver.Handles) error {
	return c.native(Handles{
		Backend: s.dev.Props.Backend, Driver: h.Driver, Context: h.Context, Device: h.Device, Stream: h.Stream,
		InOrder: h.InOrder, Addresses: c.addresses,
	})
}

// finishNativeAndUnlock counts c as sent. A failure is a fault wherever c ran, so that it has one place to show.
func (s *Stream) finishNativeAndUnlock(c *command, err error) {
	if err != nil {
		c.scope.Fault(c.seq, c.failed(err))
	}
	s.markSentLocked(c.seq)
	more := s.backlog.pop()
	s.allowRoutineLocked()
	s.mu.Unlock()
	s.Progress()
	if more {
		s.resumeBacklog()
	}
}
