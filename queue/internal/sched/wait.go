package sched

import "github.com/hoist-gpu/hoist/internal/list"

// Wait is a running task's wait for a set. While the set has members, they are
// needed, and the task lends them its worker and its room.
type Wait struct {
	// waiter is nil once the wait has ended.
	waiter          *Task
	set             *Set
	inSet, inWaiter list.Node[Wait]
	// forOneTask reports that the set was made for this wait, which ends when that task does.
	forOneTask bool
}

// WaitForSet begins a wait for the present and future members of set. It lasts
// until EndWait, or until the waiter finishes.
func (s *Scheduler) WaitForSet(waiter *Task, set *Set) *Wait {
	w := s.addWait(waiter, set)
	s.settle()
	return w
}

// WaitForTask begins a wait for an admitted task. It returns nil if that has ended.
func (s *Scheduler) WaitForTask(waiter, target *Task) *Wait {
	if target.state == Ended {
		return nil
	}
	set := new(Set)
	s.join(set, target)
	w := s.addWait(waiter, set)
	w.forOneTask = true
	s.settle()
	return w
}

// EndWait ends w, unless it is nil or has ended.
func (s *Scheduler) EndWait(w *Wait) {
	s.endWait(w)
	s.settle()
}

func (s *Scheduler) addWait(waiter *Task, set *Set) *Wait {
	w := &Wait{waiter: waiter, set: set}
	set.waits.PushBack(w, &w.inSet)
	waiter.linked().waits.PushBack(w, &w.inWaiter)
	if waiter.Urgent() {
		set.urgentWaits++
	}
	if !set.empty() {
		s.countActiveWait(waiter, +1)
	}
	s.staleSets.Push(set)
	return w
}

func (s *Scheduler) endWait(w *Wait) {
	if w == nil || w.waiter == nil {
		return
	}
	if !w.set.empty() {
		s.countActiveWait(w.waiter, -1)
	}
	s.removeWait(w)
	if w.forOneTask {
		s.disband(w.set)
	}
}

// removeWait unlinks a wait that is not counted as active.
func (s *Scheduler) removeWait(w *Wait) {
	w.set.waits.Remove(&w.inSet)
	w.waiter.links.waits.Remove(&w.inWaiter)
	if w.waiter.Urgent() {
		w.set.urgentWaits--
	}
	w.waiter = nil
	s.staleSets.Push(w.set)
}

func (s *Scheduler) endWaitsOf(t *Task) {
	for t.links.waits.Len() > 0 {
		s.endWait(t.links.waits.Front())
	}
}

// countActiveWait notes that one of t's waits has come to have members, or has ceased to.
func (s *Scheduler) countActiveWait(t *Task, sign int) {
	t.links.activeWaits += sign
	waits := t.links.activeWaits > 0
	if waits == t.run.waits {
		return
	}
	s.tally(t, -1)
	t.run.waits = waits
	s.tally(t, +1)
	if f := t.links.children; f != nil {
		s.review(f)
	}
}
