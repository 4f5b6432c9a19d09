package levelzero

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// stream keeps commands in order across a few immediate lists, its lanes. Where
// the driver has no in-order lists, a barrier separates each command from the next.
type stream struct {
	dev *device
	id  uint32
	// priority is that of every lane. A graph has none of its own, because it runs in a lane.
	priority uint32
	// finished is the number of the last command that the host has seen finish.
	finished atomic.Uint64

	mu sync.Mutex // guards the lists, and what follows
	// current took the latest command, so the stream is idle when it is.
	current *lane
	// sent is the number of the latest command.
	sent uint64
	// unordered reports that the next command needs a barrier before it.
	unordered bool
	block     ffi.Block
	args      ffi.Scratch
	pins      ffi.Pins
	// fixed is pinned at fixedAddr, for small arguments that go by pointer.
	fixed     *fixedArgs
	fixedAddr uintptr
	// cooperative takes the launches of that kind, after which Intel's older
	// drivers refuse other kernels on the same list.
	compute, copier, cooperative lane
	handovers                    []handover // oldest first
	// awaited are the events that the next command must wait for, in whichever lane it takes.
	awaited []*event
	// probe stands in for a wait on a list, where the driver has none.
	probe   *event
	probing bool
	waiter  waiter
	// prints reports that a kernel which prints has been launched.
	prints bool
	// patterns counts the fills since a wait last found the compute lane idle.
	patterns int
}

type fixedArgs struct {
	groups ze.GroupCount
	_      uint32 // Windows wants a struct that goes by value aligned to 16 bytes
	size   ze.GroupSize
	handle uintptr
	_      uint64 // and the allocator aligns to that only a multiple of it
}

func (d *device) NewStream(o driver.StreamOptions) (driver.Stream, error) {
	if err := d.acquire(); err != nil {
		return nil, err
	}
	s := &stream{dev: d, id: d.streams.Add(1) - 1, priority: ze.PriorityNormal, fixed: new(fixedArgs)}
	if o.HighPriority {
		s.priority = ze.PriorityHigh
	}
	s.compute.engines = &d.compute
	s.cooperative.engines = &d.compute
	s.copier.engines = &d.copy
	s.current = &s.compute
	if !d.platform.listSync {
		var err error
		if s.probe, err = d.newEvent(false); err != nil {
			return nil, err
		}
	}
	if err := s.openLocked(&s.compute); err != nil {
		return nil, errors.Join(err, s.closeProbe())
	}
	s.fixedAddr = ffi.Pin(&s.pins, s.fixed)
	return s, nil
}

func (s *stream) doLocked(p *ffi.Proc, args ...uintptr) error {
	return s.dev.api.CallWith(&s.block, p, args...).Err(p)
}

// submitLocked is doLocked for a call that may reach an engine.
func (s *stream) submitLocked(p *ffi.Proc, args ...uintptr) error {
	if platform := s.dev.platform; platform.createsAlone {
		platform.engines.RLock()
		defer platform.engines.RUnlock()
	}
	return s.doLocked(p, args...)
}

// appendLocked appends a command to the current lane, whose list is the first of args.
// It takes the engines' lock once for the command and its barrier, since each taking shows in a launch's time.
func (s *stream) appendLocked(p *ffi.Proc, args ...uintptr) error {
	platform := s.dev.platform
	if platform.createsAlone {
		platform.engines.RLock()
		defer platform.engines.RUnlock()
	}
	if s.unordered {
		if err := s.doLocked(&ze.Fn.AppendBarrier, s.current.list, 0, 0, 0); err != nil {
			return err
		}
		s.sent++
	}
	s.sent++
	s.unordered = !platform.inOrder
	return s.dev.api.CallWith(&s.block, p, args...).Err(p)
}

// barrierLocked signals an event after all earlier commands.
func (s *stream) barrierLocked(signal uintptr) error {
	if err := s.submitLocked(&ze.Fn.AppendBarrier, s.current.list, signal, 0, 0); err != nil {
		return err
	}
	s.sent++
	s.unordered = false
	return nil
}

// oneHandleLocked returns an array of one handle, valid until the next such call.
func (s *stream) oneHandleLocked(handle uintptr) uintptr {
	s.fixed.handle = handle
	return s.fixedAddr + unsafe.Offsetof(s.fixed.handle)
}

func (s *stream) Record(e driver.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.sendWaitsLocked(); err != nil {
		return err
	}
	return s.recordLocked(e.(*event))
}

// recordLocked always signals from a barrier, since a timestamp's write flushes no cache.
func (s *stream) recordLocked(e *event) error {
	if e.stamp.Host != nil {
		if err := s.appendLocked(&ze.Fn.AppendWriteTimestamp, s.current.list, e.stamp.Addr, 0, 0, 0); err != nil {
			return err
		}
	}
	if err := s.barrierLocked(e.handle); err != nil {
		return err
	}
	e.recording = recording{stream: s, seq: s.sent, tidies: s.untidyLocked()}
	return nil
}

// Wait sends nothing yet. A wait holds up a whole engine, which had better be the one that needs it.
func (s *stream) Wait(e driver.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.awaited = append(s.awaited, e.(*event))
	return nil
}

// sendWaitsLocked appends the waits that are due to the current lane. One that fails stays due.
func (s *stream) sendWaitsLocked() error {
	for len(s.awaited) > 0 {
		last := len(s.awaited) - 1
		if err := s.waitLocked(s.awaited[last]); err != nil {
			return err
		}
		s.awaited = slices.Delete(s.awaited, last, last+1)
	}
	return nil
}

func (s *stream) waitLocked(e *event) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return s.appendLocked(&ze.Fn.AppendWaitOnEvents, s.current.list, 1, s.oneHandleLocked(e.handle))
}

// reach notes that the command with the number seq has finished.
func (s *stream) reach(seq uint64) {
	for known := s.finished.Load(); known < seq; known = s.finished.Load() {
		s.finished.CompareAndSwap(known, seq)
	}
}

func (s *stream) Idle() (bool, error) {
	if !s.mu.TryLock() {
		return false, nil // a command is being appended
	}
	defer s.mu.Unlock()
	if err := s.sendWaitsLocked(); err != nil {
		return false, err
	}
	return s.awaitLocked(noWait)
}

func (s *stream) awaitLocked(timeout uintptr) (bool, error) {
	if s.probe != nil {
		return s.probeLocked(timeout)
	}
	idle, err := s.waiter.await(s.dev, &ze.Fn.ListHostSynchronize, s.current.list, timeout)
	if idle {
		s.reach(s.sent)
		s.tidyLocked(s.current)
	}
	return idle, err
}

func (s *stream) probeLocked(timeout uintptr) (bool, error) {
	for s.probing || s.finished.Load() < s.sent {
		if !s.probing {
			if err := s.recordLocked(s.probe); err != nil {
				return false, err
			}
			s.probing = true
		}
		if done, err := s.probe.await(timeout); !done {
			return false, err
		}
		if err := s.probe.Reset(); err != nil {
			return false, err
		}
		s.probing = false
	}
	return true, nil
}

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.pins.Unpin()
	defer s.args.Close()
	return errors.Join(persist(s.awaitLocked), s.closeProbe(), s.closeLanesLocked())
}

func (s *stream) closeProbe() error {
	if s.probe == nil {
		return nil
	}
	return s.probe.Close()
}
