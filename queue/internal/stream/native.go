package stream

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
)

// A native function enqueues another library's commands on the driver's stream.
// It is a user's code, so the stream is not locked while it runs. It counts as the front of
// the backlog instead, which makes every later command queue behind it. Usually
// it has had nothing to wait for, and runs on its submitter's goroutine.

// NativeFunc is a user's native function.
type NativeFunc interface{ Call(Handles) error }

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
func (h *Handle) Native(f NativeFunc, buffers []any) error {
	op, err := h.nativeOp()
	if err != nil {
		return err
	}
	d, err := h.begin()
	if err != nil {
		return err
	}
	s := h.stream
	c := command{op: op, nativeFunc: f}
	if err := d.reserve(buffers); err != nil {
		return h.end(&c, err)
	}
	c.addresses = d.addresses
	h.identifyLocked(&c)
	if s.routeLocked(&c) == holdBack {
		return h.end(&c, nil)
	}
	s.flushLocked()
	// The function keeps the draft's addresses while other commands are put together.
	d.addresses, d.lentAddresses = d.lentAddresses, d.addresses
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
	if h.stream.lender != nil {
		return opNative, nil
	}
	if dev.Traits.GoMemory {
		return opHostNative, nil
	}
	return opNothing, fmt.Errorf("%w: %s has no driver that other libraries can use", devices.ErrUnsupported, dev.Props.ID)
}

// reserve keeps the buffers for the draft's command, and lists their addresses.
func (d *draft) reserve(buffers []any) error {
	d.addresses = d.addresses[:0]
	for i, buffer := range buffers {
		var span driver.Span
		if buffer != nil {
			r, err := d.bufferTypes.RefOf(buffer)
			if err == nil {
				span, err = r.Use(&d.access)
			}
			if err != nil {
				return fmt.Errorf("buffer %d of a native function: %w", i, err)
			}
		}
		d.addresses = append(d.addresses, span.Addr)
	}
	return nil
}

// runNativeAndUnlock runs c, which nothing is ahead of, and has a worker send what has queued behind it.
func (s *Stream) runNativeAndUnlock(c *command) {
	// Libraries keep their context with the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s.backlog.lent = true
	s.markBeforeLocked(c.seq)
	if lost := s.dev.Lost(); lost != nil {
		s.finishNativeAndUnlock(c, nil, lost)
		return
	}
	span := s.beginSpanLocked(c)
	handles, err := s.lender.Lend()
	if err != nil {
		s.finishNativeAndUnlock(c, span, s.dev.Check(err))
		return
	}
	s.mu.Unlock()
	guard.Run(func() error { return s.callNative(c, handles) }, func(err error) {
		refused := s.lender.TakeBack()
		if err != nil || refused != nil {
			err = withRefusal(guard.Vet(err), s.dev.Check(refused))
		}
		s.mu.Lock()
		s.finishNativeAndUnlock(c, span, err)
	})
}

// withRefusal leaves a function's error as it is, unless the driver has one too.
func withRefusal(err, refused error) error {
	if refused == nil {
		return err
	}
	return errors.Join(err, refused)
}

func (s *Stream) callNative(c *command, h driver.Handles) error {
	s.inNativeFunc.Store(true)
	defer s.inNativeFunc.Store(false)
	return c.nativeFunc.Call(Handles{
		Backend: s.dev.Props.Backend, Driver: h.Driver, Context: h.Context, Device: h.Device, Stream: h.Stream,
		InOrder: h.InOrder, Addresses: c.addresses,
	})
}

// finishNativeAndUnlock counts c as sent. A failure is a fault wherever c ran, so that it has one place to show.
func (s *Stream) finishNativeAndUnlock(c *command, sp *span, err error) {
	s.endSpanLocked(sp, c.seq)
	if err != nil {
		c.scope.Fault(c.seq, c.failed(err))
	}
	s.markSentLocked(c.seq)
	s.backlog.lent = false
	more := s.backlog.len() > 0
	s.allowRoutineLocked()
	s.mu.Unlock()
	s.Progress()
	if more {
		s.resumeBacklog()
	}
}
