package sched

import (
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
)

// A parent may wait for its children in a way that the scheduler cannot see,
// such as on a channel. If it holds what they lack, nothing ever happens again.
// So a parent is presumed to wait once the whole queue has stood still for a
// while, or its family has for longer.

const (
	// A program that has needed one presumption is likely to need many. So after
	// the queue has waited for maxPatience, it waits only for minPatience, until impatientFor has passed.
	maxPatience  = 100 * time.Millisecond
	minPatience  = time.Millisecond
	impatientFor = 10 * time.Second
	// familyPatience applies while other tasks make progress.
	familyPatience = 2 * time.Second
)

// parents is the state of presuming waits.
type parents struct {
	// undecided holds the families that have children, and whose parent is in no known wait. They are in the order of their stillSince.
	undecided list.List[family]
	// progressed is when a task last started, returned, finished or submitted a child.
	progressed     time.Duration
	impatientUntil time.Duration
}

// stalledAt returns when the queue will have stood still for long enough.
func (p *parents) stalledAt() time.Duration {
	if p.progressed < p.impatientUntil {
		return p.progressed + minPatience
	}
	return p.progressed + maxPatience
}

// review notes that something has happened in f.
func (s *Scheduler) review(f *family) {
	if f.undecidedNode.Listed() {
		s.parents.undecided.Remove(&f.undecidedNode)
	}
	if f.parent != nil && !f.parent.run.waits && !f.children.empty() {
		f.stillSince = s.now
		s.parents.undecided.PushBack(f, &f.undecidedNode)
	}
}

// parentActed notes that f's parent, which is about to have another child, was not waiting just now.
func (s *Scheduler) parentActed(f *family) {
	s.endPresumption(f)
	s.parents.progressed = s.now
}

// parentReturned notes that the function of f's parent waits for nothing any more.
func (s *Scheduler) parentReturned(f *family) {
	s.endPresumption(f)
	if f.blocked.Len() == 0 {
		s.endWait(f.forPlaces)
		f.forPlaces = nil
	}
}

func (s *Scheduler) endPresumption(f *family) {
	s.endWait(f.presumed)
	f.presumed = nil
}

// presumeAt returns when the parent of the first undecided family will be presumed to wait, or zero if none will.
func (s *Scheduler) presumeAt() time.Duration {
	p := &s.parents
	if p.undecided.Len() == 0 || s.ready.len == 0 {
		return 0
	}
	return min(p.stalledAt(), p.undecided.Front().stillSince+familyPatience)
}

func (s *Scheduler) presumeWaits() {
	for at := s.presumeAt(); at != 0 && at <= s.now; at = s.presumeAt() {
		f := s.parents.undecided.Front()
		s.parents.undecided.Remove(&f.undecidedNode)
		if f.presumed == nil {
			f.presumed = s.addWait(f.parent, &f.children)
		}
		if s.now >= max(s.parents.stalledAt(), s.parents.impatientUntil) {
			s.parents.impatientUntil = s.now + impatientFor
		}
	}
}
