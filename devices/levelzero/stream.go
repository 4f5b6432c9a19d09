package levelzero

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// stream is an immediate command list. Where the driver has no in-order
// lists, a barrier separates each command from the next.
type stream struct {
	dev *device
	id  uint32
	// priority is that of the list and of the side lists. A graph has none of
	// its own, because it runs on the stream's list.
	priority uint32

	mu    sync.Mutex // guards the lists, and what follows
	list  uintptr
	block ffi.Block
	args  ffi.Scratch
	pins  ffi.Pins
	// fixed is pinned at fixedAddr, for small arguments that go by pointer.
	fixed     *fixedArgs
	fixedAddr uintptr
	// unordered reports that the next command needs a barrier before it.
	unordered bool
	// dirty reports a command since the list was last known to be idle, or
	// since the probe was appended.
	dirty bool
	// probe stands in for a wait on the list, where the driver has none.
	probe   *event
	probing bool
	waiter  waiter
	// prints reports that a kernel which prints has been launched, and that the lists can be flushed.
	prints bool
	// copier is on the copy engine. cooperative takes the launches of that kind,
	// after which Intel's older drivers refuse other work on the same list.
	copier, cooperative sideList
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
	s.copier.engines, s.cooperative.engines = &d.copy, &d.compute
	var err error
	if !d.platform.listSync {
		if s.probe, err = d.newEvent(false); err != nil {
			return nil, err
		}
	}
	if s.list, err = d.newList(&d.compute, s.priority); err != nil {
		return nil, errors.Join(err, s.closeProbe())
	}
	s.fixedAddr = ffi.Pin(&s.pins, s.fixed)
	return s, nil
}

// newList makes an immediate list. It needs no second try at normal priority:
// the specification has no error for a priority that an engine lacks, and
// Intel's driver then gives the list the engine's ordinary context.
func (d *device) newList(group *engineGroup, priority uint32) (list uintptr, err error) {
	desc := ze.QueueDesc{Header: ze.Header{Type: ze.TypeQueueDesc}, Ordinal: group.ordinal, Mode: ze.QueueAsynchronous, Priority: priority}
	if d.platform.inOrder {
		desc.Flags = ze.QueueInOrder
	}
	if d.platform.createsAlone {
		d.platform.engines.Lock()
		defer d.platform.engines.Unlock()
	}
	err = d.api.Do(&ze.Fn.ListCreateImmediate, d.context, d.handle, uintptr(unsafe.Pointer(&desc)), uintptr(unsafe.Pointer(&list)))
	return list, err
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

// appendLocked appends a command after all earlier ones.
func (s *stream) appendLocked(p *ffi.Proc, args ...uintptr) error {
	if s.unordered {
		if err := s.barrierLocked(0); err != nil {
			return err
		}
	}
	s.dirty, s.unordered = true, !s.dev.platform.inOrder
	return s.submitLocked(p, args...)
}

// barrierLocked signals an event, if there is one, after all earlier commands.
func (s *stream) barrierLocked(signal uintptr) error {
	if err := s.submitLocked(&ze.Fn.AppendBarrier, s.list, signal, 0, 0); err != nil {
		return err
	}
	s.dirty, s.unordered = true, false
	return nil
}

// oneHandleLocked returns an array of one handle, valid until the next such call.
func (s *stream) oneHandleLocked(handle uintptr) uintptr {
	s.fixed.handle = handle
	return s.fixedAddr + unsafe.Offsetof(s.fixed.handle)
}

func (s *stream) Copy(dst, src driver.Ptr, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Within its own memory, a device's compute engines are the faster.
	from := s.dev.platform.config.CopyEngineMin
	if from >= 0 && n >= from && s.dev.copy.Queues > 0 && (dst.Host == nil) != (src.Host == nil) {
		return s.detourLocked(&s.copier, func(list, signal, waits uintptr) error {
			return s.submitLocked(&ze.Fn.AppendMemoryCopy, list, dst.Addr, src.Addr, uintptr(n), signal, 1, waits)
		})
	}
	return s.appendLocked(&ze.Fn.AppendMemoryCopy, s.list, dst.Addr, src.Addr, uintptr(n), 0, 0, 0)
}

func (s *stream) Fill(dst driver.Ptr, pattern []byte, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.args.Set(pattern, 0)
	return s.appendLocked(&ze.Fn.AppendMemoryFill, s.list, dst.Addr, s.args.Addr, uintptr(len(pattern)), uintptr(n), 0, 0, 0)
}

func (s *stream) Prefetch(p driver.Ptr, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.appendLocked(&ze.Fn.AppendMemoryPrefetch, s.list, p.Addr, uintptr(n))
}

func (s *stream) Record(e driver.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ev := e.(*event)
	if s.prints {
		ev.printer = s
	}
	if ev.stamp.Host == nil {
		return s.barrierLocked(ev.handle)
	}
	return s.appendLocked(&ze.Fn.AppendWriteTimestamp, s.list, ev.stamp.Addr, ev.handle, 0, 0)
}

func (s *stream) Wait(e driver.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.appendLocked(&ze.Fn.AppendWaitOnEvents, s.list, 1, s.oneHandleLocked(e.(*event).handle))
}

func (s *stream) Idle() (bool, error) {
	if !s.mu.TryLock() {
		return false, nil // a command is being appended
	}
	defer s.mu.Unlock()
	return s.awaitLocked(noWait)
}

func (s *stream) awaitLocked(timeout uintptr) (bool, error) {
	if s.probe == nil {
		idle, err := s.waiter.await(s.dev, &ze.Fn.ListHostSynchronize, s.list, timeout)
		if idle {
			s.flushListLocked(s.cooperative.list)
		}
		return idle, err
	}
	for s.probing || s.dirty {
		if !s.probing {
			if err := s.barrierLocked(s.probe.handle); err != nil {
				return false, err
			}
			s.probing, s.dirty = true, false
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
	defer func() { s.list = 0 }() // for events that outlive the stream
	return errors.Join(persist(s.awaitLocked), s.submitLocked(&ze.Fn.ListDestroy, s.list),
		s.closeSideLocked(&s.copier), s.closeSideLocked(&s.cooperative), s.closeProbe())
}

func (s *stream) closeProbe() error {
	if s.probe == nil {
		return nil
	}
	return s.probe.Close()
}
