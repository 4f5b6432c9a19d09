package queue

import (
	"cmp"
	"fmt"

	"github.com/hoist-gpu/hoist/internal/device"
)

// heavyRetire is the bytes of downloads from which a poller leaves the copying to a worker.
const heavyRetire = 1 << 20

// retireAndUnlock settles what is owed for the commands up to s.reached,
// publishes them as finished, and unlocks s.polling.
func (s *stream) retireAndUnlock(onWorker bool) {
	upTo, bytes := s.reached, 0
	for upTo > s.Completed.Load() {
		s.readCodesLocked(upTo)
		c, ok := s.nextOwed(upTo)
		if !ok {
			s.publishLocked(upTo)
			break
		}
		if c.op == opWait && !s.sourceRetiredLocked(c.event) {
			s.publishLocked(c.seq - 1)
			break
		}
		if c.op == opDownload {
			bytes += c.n
		} else if c.op == opFetch {
			bytes += c.n + fetchWeight(upTo-c.seq)
		}
		if bytes >= heavyRetire && !onWorker {
			s.publishLocked(c.seq - 1)
			s.dev.Go(func() { s.retireAndUnlock(true) })
			return
		}
		s.owing.Lock()
		s.owed.pop()
		s.owing.Unlock()
		s.settle(&c)
		if c.op == opDownload && onWorker {
			// That lets the next piece go out while this worker copies more.
			s.publishLocked(c.seq)
			if issued := s.issued.Load(); c.seq == upTo && upTo < issued {
				s.reached = min(issued, s.lookLocked(issued, false))
				upTo = s.reached
			}
		}
	}
	s.polling.Unlock()
}

// fetchWeight makes the end of many merged jobs heavy, so that streams finish theirs side by side.
func fetchWeight(commandsLeft uint64) int {
	if commandsLeft < 48 {
		return 0
	}
	return heavyRetire
}

func (s *stream) nextOwed(upTo uint64) (command, bool) {
	s.owing.Lock()
	defer s.owing.Unlock()
	s.dropMarkersLocked(upTo)
	if s.owed.len() == 0 || s.owed.at(0).seq > upTo {
		return command{}, false
	}
	return *s.owed.at(0), true
}

// sourceRetiredLocked reports whether an event that s waited for has been
// published. Until then its faults are unknown, and its downloads unfinished.
func (s *stream) sourceRetiredLocked(e *Event) bool {
	if !e.point.Done() {
		e.stream.Poll()
	}
	if s.stalledOn != e && !e.point.Done() {
		s.stalledOn = e
		e.stream.then(e.point.Seq, s.Progress)
	}
	if !e.point.Done() {
		return false
	}
	s.stalledOn = nil
	return true
}

func (s *stream) settle(c *command) {
	lost := s.dev.Lost()
	switch c.op {
	case opDownload:
		if lost == nil {
			s.dev.CopyBytes(c.dst.Bytes(c.n), c.staging.Ptr.Bytes(c.n))
		}
	case opFetch:
		if lost == nil {
			copy(c.goal, c.dst.Bytes(c.n))
		}
	case opMark:
		if c.span != nil {
			s.settleSpan(c.span)
		}
	case opRecord:
		c.event.finish(cmp.Or(lost, c.scope.first(c.seq)))
	case opWait:
		if c.event.err != nil {
			c.scope.Fault(c.seq, fmt.Errorf("before an event that the stream waited for: %w", c.event.err))
		}
	}
	s.releaseStaging(c)
	if c.native != nil {
		c.native.release()
	}
}

type waiter struct {
	seq uint64
	device.Waiter
}

// publishLocked makes it known that the commands up to seq have finished.
func (s *stream) publishLocked(seq uint64) {
	s.owing.Lock()
	if seq > s.Completed.Load() {
		s.Completed.Store(seq)
	}
	for s.waiters.len() > 0 && s.waiters.at(0).seq <= seq {
		s.woken = append(s.woken, s.waiters.pop().Waiter)
	}
	s.owing.Unlock()
	wakeAll(s.woken)
	clear(s.woken)
	s.woken = s.woken[:0]
}

// After implements device.Stream.
func (s *stream) After(seq uint64, w device.Waiter, urgent bool) bool {
	s.owing.Lock()
	if s.Completed.Load() >= seq {
		s.owing.Unlock()
		return false
	}
	s.waiters.push(waiter{})
	i := s.waiters.len() - 1
	for ; i > 0 && s.waiters.at(i-1).seq > seq; i-- {
		*s.waiters.at(i) = *s.waiters.at(i - 1)
	}
	*s.waiters.at(i) = waiter{seq, w}
	s.owing.Unlock()
	if urgent {
		s.want(seq)
		s.sched.watch(s)
	}
	return true
}

// then calls f, which must not block, once command seq has finished.
func (s *stream) then(seq uint64, f func()) {
	if !s.After(seq, device.WaiterFunc(f), true) {
		f()
	}
}

func (s *stream) want(seq uint64) {
	for old := s.wanted.Load(); old < seq && !s.wanted.CompareAndSwap(old, seq); {
		old = s.wanted.Load()
	}
}
