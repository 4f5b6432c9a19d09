package stream

import (
	"cmp"

	"github.com/hoist-gpu/hoist/internal/hostcopy"
)

// completion is what the host must do once a command has run, before that
// command counts as finished. Each field that is set is one thing to do.
type completion struct {
	seq uint64
	// from is copied to to.
	to, from []byte
	mode     hostcopy.Mode
	// merged reports that the copy is one of a batch's many small ones.
	merged  bool
	staging stagingBlock
	native  *nativeEvent
	// recorded gets the first fault of scope, and scope gets that of awaited.
	recorded, awaited *Event
	scope             *scope
	span              *span
}

const (
	// heavyBytes is how much copying a poller leaves to a worker, so that it can poll other streams.
	heavyBytes = 1 << 20
	// heavyCommands is how many merged commands count as that much.
	heavyCommands = 48
)

// completeAndUnlock runs the completions up to progress.reached, publishes
// those commands as finished, and unlocks progress.polling.
func (s *Stream) completeAndUnlock(onWorker bool) {
	p := &s.progress
	bytes := 0
	for upTo := s.Completed.Load(); ; {
		if upTo < p.reached {
			upTo = p.reached
			s.checks.collect(s, upTo)
			s.pending.moveDue(upTo, &p.due)
		}
		if p.due.Len() == 0 {
			s.publishPolling(upTo)
			break
		}
		next := p.due.Front()
		if next.awaited != nil && !s.hasFinishedPolling(next.awaited) {
			s.publishPolling(next.seq - 1)
			break
		}
		bytes += len(next.to)
		heavy := bytes >= heavyBytes || next.merged && upTo-next.seq >= heavyCommands
		if heavy && !onWorker {
			s.publishPolling(next.seq - 1)
			s.dev.Go(func() { s.completeAndUnlock(true) })
			return
		}
		c := p.due.Pop()
		s.complete(&c)
		if onWorker && c.to != nil && !c.merged {
			// The staging is back, so the next piece can go out while this worker copies more.
			s.publishPolling(c.seq)
			if c.seq == upTo {
				s.awaitNextPiecePolling()
			}
		}
	}
	p.polling.Unlock()
}

// awaitNextPiecePolling looks for progress. If the next command is a download that
// has been sent, it waits a short time for that, since handing it over would take as long.
func (s *Stream) awaitNextPiecePolling() {
	done := s.progress.reached
	follows := s.pending.isNextDownload(done + 1)
	for start := Now(); ; {
		s.lookPolling(follows && s.mustAsk())
		if !follows || s.progress.reached > done || Now()-start > SpinFor {
			return
		}
	}
}

// hasFinishedPolling reports whether an event that s waited for has been
// published. Until then its faults are unknown, and its downloads unfinished.
func (s *Stream) hasFinishedPolling(e *Event) bool {
	p := &s.progress
	if !e.point.Done() {
		e.stream.Poll()
	}
	if !e.point.Done() && p.awaited != e {
		p.awaited = e
		e.stream.then(e.point.Seq, s.Progress)
	}
	if !e.point.Done() {
		return false
	}
	p.awaited = nil
	return true
}

func (s *Stream) complete(c *completion) {
	lost := s.dev.Lost()
	switch {
	case c.to != nil && lost == nil:
		s.dev.Copier.Copy(c.to, c.from, c.mode)
	case c.recorded != nil:
		c.recorded.finish(cmp.Or(lost, c.scope.first(c.seq)))
	case c.awaited != nil && c.awaited.err != nil:
		c.scope.Fault(c.seq, &commandError{"before an event that the stream waited for", c.awaited.err})
	case c.span != nil:
		s.finishSpan(c.span)
	}
	c.staging.release()
	if c.native != nil {
		c.native.release()
	}
}

// publishPolling makes it known that the commands up to seq have finished, and wakes their waiters.
func (s *Stream) publishPolling(seq uint64) {
	if seq <= s.Completed.Load() {
		return
	}
	p := &s.progress
	s.pending.mu.Lock()
	s.Completed.Store(seq)
	p.woken = s.pending.waiters.popUpTo(seq, p.woken)
	s.pending.mu.Unlock()

	for _, w := range p.woken {
		if lease, ok := w.(*Lease); ok {
			p.finished = lease.appendChain(p.finished)
		} else {
			w.Wake()
		}
	}
	if len(p.finished) > 0 {
		// All of a stream's leases are from one pool.
		p.finished[0].pooled.pool.finish(p.finished)
	}
	p.woken = emptied(p.woken)
	p.finished = emptied(p.finished)
}

// maxKept is the longest scratch slice that is worth keeping.
const maxKept = 4096

// emptied returns s with no elements, and with no references to those that it had.
func emptied[T any](s []T) []T {
	if cap(s) > maxKept {
		return nil
	}
	clear(s)
	return s[:0]
}
