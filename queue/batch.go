package queue

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Batch calls f, and sends the launches that are enqueued on s meanwhile in
// bulk. Their order and results are as without it. Once a burst of the same
// kernels has been seen before, it goes out as a graph with its arguments
// patched in, which costs a fraction of plain launches.
//
// Launch still checks its arguments, but a failure of the driver arrives at
// Sync. Any other command, or a wait, sends what has gathered. Batch returns
// f's error, and the commands that f enqueued run in any case.
func (s *Stream) Batch(f func() error) error {
	if err := s.err(); err != nil {
		return err
	}
	if f == nil {
		return fmt.Errorf("%w: the batch's function is nil", devices.ErrBadArgument)
	}
	core := s.core
	if !core.dev.Traits.Graphs.Updates || !core.mayGather() {
		return f()
	}
	core.mu.Lock()
	s.scope.gathers++
	core.mu.Unlock()
	defer func() {
		core.mu.Lock()
		defer core.mu.Unlock()
		if s.scope.gathers--; s.scope.gathers == 0 {
			core.flushLocked()
		}
	}()
	return f()
}

// mayGather reports false where each command must be seen on its own.
func (s *stream) mayGather() bool {
	return !s.dev.Config.WaitEach && s.dev.Engine.Timeline == nil && s.recording == nil
}

const (
	// A burst is cut into graphs whose lengths are powers of two, so that few
	// shapes serve bursts of any length, and the device starts before it ends.
	longestBurst  = 64
	shortestBurst = 4
	// gatherFor is how long gathered commands wait for more, on an idle stream that someone waits for.
	gatherFor = 20 * time.Microsecond
)

// gathered is commands that have their numbers, and are yet to be issued
// together. The stream's mutex guards it.
type gathered struct {
	// first and last are their numbers. first is zero if there are none.
	first, last uint64
	// steps holds the launches. It keeps the memory of earlier ones.
	steps    []driver.Step
	launches []command
	merged
}

// gatherLocked takes c, if it can wait for company.
func (s *stream) gatherLocked(c *command) bool {
	g := &s.gathered
	switch {
	case c.op == opNothing && g.first != 0:
	case c.scope.gathers == 0 || c.op != opLaunch || c.launch.Cooperative || !s.canGatherLocked():
		return false
	default:
		if g.first != 0 && !g.enter(c.scope, launching) || s.access.Inherited && g.moves() > 0 {
			s.flushLocked()
		}
		g.enter(c.scope, launching)
		if n := len(g.steps); n < cap(g.steps) {
			g.steps = g.steps[:n+1]
		} else {
			g.steps = append(g.steps, driver.Step{})
		}
		g.steps[len(g.steps)-1].Launch.CopyFrom(c.launch)
		g.launches = append(g.launches, command{op: opLaunch, seq: c.seq, scope: c.scope, kernel: c.kernel})
	}
	s.joinLocked(c.seq)
	// A job's downloads are worth waiting for, and its end looks again.
	if len(g.steps) >= 2*longestBurst || len(g.steps) >= longestBurst && c.scope.mover == nil {
		s.flushLocked()
	}
	return true
}

func (s *stream) canGatherLocked() bool { return s.backlog.len() == 0 && len(s.access.After) == 0 }

func (s *stream) joinLocked(seq uint64) {
	g := &s.gathered
	if g.last = seq; g.first == 0 {
		g.first = seq
		s.gathering.Store(true)
	}
}

// flushLocked issues what has gathered.
func (s *stream) flushLocked() {
	if s.gathered.first != 0 {
		s.issueGatheredLocked()
	}
}

func (s *stream) issueGatheredLocked() {
	g := &s.gathered
	if s.markDue(g.first - 1) {
		s.markBeforeLocked(g.first)
	}
	s.moveLocked(g.uploads)
	for from := 0; from < len(g.steps); {
		n := min(longestBurst, 1<<(bits.Len(uint(len(g.steps)-from))-1))
		s.sendBurstLocked(g.steps[from:from+n], g.launches[from:from+n])
		from += n
	}
	s.moveLocked(g.downloads)
	s.oweDownloadsLocked()
	last := g.last
	clear(g.launches)
	g.first, g.steps, g.launches = 0, g.steps[:0], g.launches[:0]
	g.merged.reset()
	if last-max(s.marked.Load(), s.Completed.Load()) >= markEvery {
		s.markAt = last
	}
	s.issued.Store(last)
	s.gathering.Store(false)
	if s.counter != nil && s.markDue(last) {
		s.signalLocked()
	}
}

func (s *stream) sendBurstLocked(steps []driver.Step, launches []command) {
	if len(steps) >= shortestBurst && s.dev.Traits.Graphs.Updates && s.dev.Lost() == nil {
		burst, armed := series{steps: steps}, true
		for i := range launches {
			armed = armed && s.armLocked(&steps[i].Launch) == nil
			burst.key = (burst.key + uint64(launches[i].kernel.ID())) * 0x9e3779b97f4a7c15
		}
		if burst.key |= 1; armed && s.launchGraphLocked(&burst, s.gathered.last) {
			return
		}
	}
	for i := range steps {
		s.sendOrFault(&launches[i], func() error { return s.launchLocked(&steps[i].Launch) })
	}
}

// sendOrFault reports whether send worked. If not, c has a fault.
func (s *stream) sendOrFault(c *command, send func() error) bool {
	err := s.dev.Lost()
	if err == nil {
		err = s.dev.Check(send())
	}
	if err != nil {
		c.scope.Fault(c.seq, c.failed(err))
	}
	return err == nil
}

// flush is for a wait that is about to start.
func (s *stream) flush() {
	if s.gathering.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.flushLocked()
	}
}

// flushIfStarved is the scheduler's promise that gathered commands do not wait
// for company while the stream has nothing else to do. It reports whether that is so.
func (s *stream) flushIfStarved(now time.Duration) bool {
	if !s.gathering.Load() || s.Completed.Load() < s.issued.Load() {
		return false
	}
	if accepted := s.Accepted.Load(); accepted != s.sighted {
		s.sighted, s.sightedAt = accepted, now
	} else if now-s.sightedAt >= gatherFor && s.mu.TryLock() {
		defer s.mu.Unlock()
		s.flushLocked()
	}
	return true
}
