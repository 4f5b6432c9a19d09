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

// Native enqueues a native function, which uses the buffers. A library's call empties the
// processor's caches as a launch does, so a routine one takes the same shortcut.
func (h *Handle) Native(f NativeFunc, buffers []any) error {
	if h == nil || h.stream == nil || h.stream.lender == nil {
		return h.nativeInSteps(f, buffers)
	}
	s := h.stream
	s.mu.Lock()
	seq := s.Accepted.Load() + 1
	if !s.isRoutineLocked(seq) || !h.scope.sendsAtOnce() {
		s.mu.Unlock()
		return h.nativeInSteps(f, buffers)
	}
	s.routineBefore = 0
	s.Accept(seq)
	d := &s.draft
	d.access.Reset(seq)
	if err := d.reserve(buffers); err != nil || len(d.access.After) > 0 {
		return h.endNative(opNative, f, err)
	}
	s.lendAndUnlock(&nativeCall{f: f, addresses: d.takeAddresses(), seq: seq, scope: h.scope})
	return nil
}

// nativeInSteps is Native with no shortcut.
func (h *Handle) nativeInSteps(f NativeFunc, buffers []any) error {
	op, err := h.nativeOp()
	if err != nil {
		return err
	}
	d, err := h.begin()
	if err != nil {
		return err
	}
	return h.endNative(op, f, d.reserve(buffers))
}

// endNative is end for the native function whose buffers are in the draft.
func (h *Handle) endNative(op op, f NativeFunc, err error) error {
	s := h.stream
	c := command{op: op, nativeFunc: f, addresses: s.draft.addresses}
	h.identifyLocked(&c)
	if err != nil || s.routeLocked(&c) == holdBack {
		return h.end(&c, err)
	}
	s.flushLocked()
	c.addresses = s.draft.takeAddresses()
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

// takeAddresses returns the addresses for a function that runs at once, and keeps them while other commands are put together.
func (d *draft) takeAddresses() []uintptr {
	d.addresses, d.lentAddresses = d.lentAddresses, d.addresses
	return d.lentAddresses
}

// nativeCall is the part of a command that running a native function needs.
type nativeCall struct {
	f         NativeFunc
	addresses []uintptr
	seq       uint64
	scope     *scope
	span      *span
}

func (c *command) nativeCall() *nativeCall {
	return &nativeCall{f: c.nativeFunc, addresses: c.addresses, seq: c.seq, scope: c.scope}
}

// runNativeAndUnlock runs c, which nothing is ahead of.
func (s *Stream) runNativeAndUnlock(c *command) {
	call := c.nativeCall()
	s.markBeforeLocked(c.seq)
	if lost := s.dev.Lost(); lost != nil {
		s.finishNativeAndUnlock(call, lost)
		return
	}
	call.span = s.beginSpanLocked(c)
	s.lendAndUnlock(call)
}

// lendAndUnlock calls the function with the driver's stream.
func (s *Stream) lendAndUnlock(c *nativeCall) {
	// Libraries keep their context with the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handles, err := s.lender.Lend()
	if err != nil {
		s.finishNativeAndUnlock(c, s.dev.Check(err))
		return
	}
	s.backlog.lent = true
	s.mu.Unlock()
	guard.Run(func() error { return s.callNative(c, handles) }, func(err error) {
		refused := s.lender.TakeBack()
		if err != nil || refused != nil {
			err = withRefusal(guard.Vet(err), s.dev.Check(refused))
		}
		s.mu.Lock()
		s.backlog.lent = false
		s.finishNativeAndUnlock(c, err)
	})
}

// withRefusal leaves a function's error as it is, unless the driver has one too.
func withRefusal(err, refused error) error {
	if refused == nil {
		return err
	}
	return errors.Join(err, refused)
}

func (s *Stream) callNative(c *nativeCall, h driver.Handles) error {
	s.inNativeFunc.Store(true)
	defer s.inNativeFunc.Store(false)
	return c.f.Call(Handles{
		Backend: s.dev.Props.Backend, Driver: h.Driver, Context: h.Context, Device: h.Device, Stream: h.Stream,
		InOrder: h.InOrder, Addresses: c.addresses,
	})
}

// finishNativeAndUnlock counts c as sent, and has a worker send what has queued behind it.
// A failure is a fault wherever c ran, so that it has one place to show.
func (s *Stream) finishNativeAndUnlock(c *nativeCall, err error) {
	s.endSpanLocked(c.span, c.seq)
	if err != nil {
		c.scope.Fault(c.seq, &commandError{opNames[opNative], err})
	}
	s.markSentLocked(c.seq)
	more := s.backlog.len() > 0
	s.allowRoutineLocked()
	s.mu.Unlock()
	s.Progress()
	if more {
		s.resumeBacklog()
	}
}
