package sched

import (
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
)

// family is the children of one running task. They do not count against the
// queue's bound, since their parent may hold its only place. The family has a bound of its own.
type family struct {
	// parent is nil once it has finished, so that its children do not keep it alive.
	parent *Task
	// children holds those that are admitted, and blocked those that wait for a place among them.
	children Set
	blocked  list.List[Task]
	// forPlaces is the parent's wait while it has too many children.
	forPlaces *Wait

	// presumed is a wait that the parent is thought to be in. See presume.go.
	presumed *Wait
	// While it is among the undecided families, nothing has happened in it since stillSince.
	undecidedNode list.Node[family]
	stillSince    time.Duration
}

// family returns that of t's parent, or nil if t has no parent that is still running.
func (t *Task) family() *family {
	if t.links == nil || t.links.family == nil || t.links.family.parent == nil {
		return nil
	}
	return t.links.family
}

// Parent returns the running task that submitted or adopted t, or nil.
func (t *Task) Parent() *Task {
	if f := t.family(); f != nil {
		return f.parent
	}
	return nil
}

// ownFamily returns that of t's children, and makes it if t has none.
func (t *Task) ownFamily() *family {
	l := t.linked()
	if l.children == nil {
		l.children = &family{parent: t}
	}
	return l.children
}

func (f *family) hasPlace(maxJobs int) bool {
	return f.blocked.Len() == 0 && f.children.members.Len() < maxJobs
}

// noteChild ties a new task to the running task that submits it.
func (s *Scheduler) noteChild(parent, child *Task) {
	f := parent.ownFamily()
	l := child.linked()
	l.family = f
	l.memoryDepth = parent.links.memoryDepth
	if parent.Memory > 0 {
		l.memoryDepth++
	}
	s.parentActed(f)
}

// waitForPlaces has a parent whose child is blocked wait for its other children.
func (s *Scheduler) waitForPlaces(f *family) {
	if f.forPlaces == nil {
		f.forPlaces = s.addWait(f.parent, &f.children)
	}
}

// childEnded gives the place of a child that has ended to a blocked one.
func (s *Scheduler) childEnded(f *family) {
	if f.parent == nil {
		return
	}
	maxJobs := s.admission.maxJobs
	for f.blocked.Len() > 0 && f.children.members.Len() < maxJobs {
		t := f.blocked.Front()
		s.unblock(t)
		s.admit(t)
	}
	// Beginning and ending the wait touches every child, so it is not done for each place.
	if f.blocked.Len() == 0 && f.children.members.Len() <= maxJobs/2 {
		s.endWait(f.forPlaces)
		f.forPlaces = nil
	}
	s.review(f)
}

// orphanChildren is called when t stops running, after its waits have ended. If
// t's own parent still runs, it adopts the children, for it may be waiting for their work.
func (s *Scheduler) orphanChildren(t *Task) {
	f := t.links.children
	if f == nil {
		return
	}
	for child := range f.blocked.All {
		if s.admission.closed {
			s.refuse(child, ErrClosed)
			continue
		}
		s.unblock(child)
		child.links.family = nil
		s.block(child)
	}
	t.links.children = nil
	f.parent = nil
	s.review(f)

	for m := range f.children.members.All {
		s.leave(m)
		s.passOn(m.task, t.family())
	}
}

// maxAdoptions keeps a child of a deep recursion from being moved at every level.
const maxAdoptions = 8

// passOn gives an admitted child to another family, if there is one, and otherwise leaves it with none.
func (s *Scheduler) passOn(child *Task, adopter *family) {
	if adopter == nil || child.links.adoptions == maxAdoptions {
		child.links.family = nil
		s.admission.tallyChild(child, -1)
		return
	}
	child.links.family = adopter
	child.links.adoptions++
	s.join(&adopter.children, child)
}

// ParentWaitsFor is WaitForTask by t's parent, if t has one that is running. The wait lasts until either ends.
func (s *Scheduler) ParentWaitsFor(t *Task) {
	if f := t.family(); f != nil && !t.links.awaitedByParent {
		t.links.awaitedByParent = true
		s.WaitForTask(f.parent, t)
	}
}
