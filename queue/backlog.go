package queue

import (
	"cmp"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/guard"
)

func (s *stream) resume() { s.dev.Go(s.pump) }

// pump issues the backlog, until it is empty or a command must wait. A command
// stays in the backlog until it is issued, so that none overtakes it.
func (s *stream) pump() {
	for {
		s.mu.Lock()
		c := *s.backlog.at(0)
		if blocker := s.blockerLocked(&c); !blocker.Done() {
			s.mu.Unlock()
			if blocker.Timeline.Stream.Poll(); blocker.Timeline.Stream.After(blocker.Seq, device.WaiterFunc(s.resume), true) {
				return
			}
			continue
		}
		if c.onHost() {
			s.mu.Unlock()
			s.runOnHost(&c)
			return
		}
		_ = s.issueLocked(&c, true) // which has made a failure a fault
		s.backlog.pop()
		more := s.backlog.len() > 0
		s.mu.Unlock()
		if !more {
			return
		}
	}
}

// runOnHost runs the backlog's first command, and then resumes the pump.
func (s *stream) runOnHost(c *command) {
	start := clock()
	guard.Run(func() error {
		if c.op == opCall {
			return c.call(cmp.Or(s.dev.Lost(), c.scope.first(c.seq-1)))
		}
		if s.dev.Lost() == nil {
			s.dev.CopyBytes(c.dst.Bytes(c.n), c.src.Bytes(c.n))
		}
		return nil
	}, func(err error) {
		if err != nil {
			c.scope.Fault(c.seq, c.failed(err))
		}
		if w := s.dev.Engine.Timeline; w != nil {
			sp := newSpan(c)
			w.Span(s.track, sp.category, sp.name, start, clock(), sp.args)
		}
		s.releaseStaging(c)
		s.mu.Lock()
		s.backlog.pop()
		more := s.backlog.len() > 0
		s.floor.Store(c.seq)
		s.issued.Store(c.seq)
		s.mu.Unlock()
		if !s.poll(false) {
			s.Progress()
		}
		if more {
			s.resume()
		}
	})
}
