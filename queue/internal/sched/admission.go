package sched

import (
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/list"
)

var (
	// ErrFull refuses a task that finds no place, and may not wait for one.
	ErrFull = errors.New("the job queue is full")
	// ErrClosed refuses a task after Close, and ends those that Abort cancels.
	ErrClosed = fmt.Errorf("the job queue is %w", devices.ErrClosed)
)

// admission counts the tasks that have a place in the queue, and holds those that wait for one.
type admission struct {
	maxJobs int
	// memory bounds declared, which is the sum for the live tasks.
	memory, declared int64
	// live holds the tasks that are admitted and have not ended, by id.
	live   list.List[Task]
	lastID uint64
	// These count tasks that have a place and are not in live. See ride.go.
	intake, riders int
	// children counts the live tasks that have a running parent, and childMemory is what they declare.
	// They are left out of the bounds, or else one long-lived parent could keep everybody out.
	children    int
	childMemory int64

	// blocked holds the tasks that wait for a place, by priority. A child waits in its family instead.
	blocked [Low + 1]list.List[Task]
	// blockedCount counts children too.
	blockedCount int
	turns        turns
	// passes counts the tasks that have taken memory ahead of the one whose turn it is.
	passes int

	closed, aborted bool
}

func (a *admission) hasPlaceFor(t *Task) bool {
	return a.places() > 0 && (t.Memory == 0 || t.Memory <= a.memory-(a.declared-a.childMemory))
}

func (a *admission) held() int { return a.live.Len() + a.intake + a.riders }

func (a *admission) places() int { return max(0, a.maxJobs-(a.held()-a.children)) }

// mayPass reports whether t may go ahead of a blocked task whose turn it is. That
// one lacks only memory if there are places, and t must leave it one of them.
func (a *admission) mayPass(t *Task) bool {
	return a.places() > 1 && a.hasPlaceFor(t) && (t.Memory == 0 || t.Priority == High && a.passes < highPasses)
}

func (a *admission) notePass(t *Task) {
	if t.Memory > 0 {
		a.passes++
	}
}

func (a *admission) tallyChild(t *Task, sign int) {
	a.children += sign
	a.childMemory += int64(sign) * t.Memory
}

// blockedTurns returns the turns of the priorities that have blocked tasks.
func (a *admission) blockedTurns() (busy turnSet) {
	if a.blockedCount == 0 {
		return 0
	}
	for p := range a.blocked {
		if a.blocked[p].Len() > 0 {
			busy |= turnOf(Priority(p)).bit()
		}
	}
	return busy
}

// Request is how a new task relates to others.
type Request struct {
	// Parent, if set, is the running task that submits it.
	Parent *Task
	// Set, if set, gets it as a member.
	Set *Set
	// After lists admitted tasks that must succeed first. The scheduler keeps the slice.
	After []*Task
	// Block has it wait for a place, where it would otherwise be refused with ErrFull.
	Block bool
}

// Submit admits t, blocks it, or returns why it is refused.
func (s *Scheduler) Submit(t *Task, r Request) error {
	a := &s.admission
	switch {
	case a.aborted, a.closed && r.Parent == nil:
		return ErrClosed
	case s.devices.usable(t.Devices) == 0:
		return s.devices.noneLeft(t.Devices)
	}
	var hasPlace bool
	if r.Parent != nil {
		hasPlace = r.Parent.ownFamily().hasPlace(a.maxJobs)
	} else {
		hasPlace = a.blockedTurns() == 0 && a.hasPlaceFor(t) || a.blocked[t.Priority].Len() == 0 && a.mayPass(t)
	}
	if !hasPlace && !r.Block {
		return ErrFull
	}

	if len(r.After) > 0 {
		t.linked().after = r.After
	}
	if r.Parent != nil {
		s.noteChild(r.Parent, t)
	}
	if r.Set != nil {
		s.join(r.Set, t)
	}
	if hasPlace && r.Parent == nil && a.blockedTurns() != 0 {
		a.notePass(t)
	}
	// A lead cannot wait for a place, since its waiter may hold the only one.
	if hasPlace || t.demand()&leading != 0 {
		s.admit(t)
	} else {
		s.block(t)
	}
	s.settle()
	return nil
}

// FreePlaces returns how many tasks that declare no memory may be given to Admit. They
// may be given until the next Submit, Close or wait.
func (s *Scheduler) FreePlaces() int {
	a := &s.admission
	if a.closed || a.blockedCount > 0 {
		return 0
	}
	return a.places()
}

// Admit is Submit for a task that has been promised a place, and has no parent or dependencies.
func (s *Scheduler) Admit(t *Task, set *Set) {
	if set != nil {
		s.join(set, t)
	}
	s.admit(t)
	s.settle()
}

func (s *Scheduler) admit(t *Task) {
	s.enrol(t)
	if t.links != nil && t.links.after != nil {
		s.awaitDependencies(t)
	} else {
		s.makeReady(t, atBack)
	}
}

// enrol gives t its place.
func (s *Scheduler) enrol(t *Task) {
	a := &s.admission
	if f := t.family(); f != nil {
		// Beside its parent, it holds up the same calls of Drain.
		t.id = f.parent.id
		a.live.InsertAfter(t, &t.liveNode, &f.parent.liveNode)
		a.tallyChild(t, +1)
		s.join(&f.children, t)
		s.review(f)
	} else {
		a.lastID++
		t.id = a.lastID
		a.live.PushBack(t, &t.liveNode)
	}
	a.declared += t.Memory
	s.emit(Admitted, t)
}

func (s *Scheduler) blockedListOf(t *Task) *list.List[Task] {
	if f := t.family(); f != nil {
		return &f.blocked
	}
	return &s.admission.blocked[t.Priority]
}

func (s *Scheduler) block(t *Task) {
	t.state = Blocked
	s.blockedListOf(t).PushBack(t, &t.queueNode)
	s.admission.blockedCount++
	if f := t.family(); f != nil {
		s.waitForPlaces(f)
	}
}

func (s *Scheduler) unblock(t *Task) {
	t.state = New
	s.blockedListOf(t).Remove(&t.queueNode)
	s.admission.blockedCount--
}

// admitOneBlocked admits the next blocked task, and reports whether there was one
// with a place. One that does not fit holds back those that want memory too, so
// that small tasks do not starve a large one.
func (s *Scheduler) admitOneBlocked() bool {
	a := &s.admission
	busy := a.blockedTurns()
	if busy == 0 {
		a.passes = 0
		return false
	}
	turn := a.turns.earliest(busy)
	t := a.blocked[turn.priority()].Front()
	if a.hasPlaceFor(t) {
		a.turns.take(turn, 0)
		a.passes = 0
	} else {
		t = a.firstThatMayPass()
		if t == nil {
			return false
		}
		a.notePass(t)
	}
	s.unblock(t)
	s.admit(t)
	return true
}

func (a *admission) firstThatMayPass() *Task {
	for p := range a.blocked {
		if t := a.blocked[p].Front(); t != nil && a.mayPass(t) {
			return t
		}
	}
	return nil
}

// refuse turns a blocked task away.
func (s *Scheduler) refuse(t *Task, err error) {
	s.unblock(t)
	t.result = Result{Err: err, Cancelled: true}
	s.emit(Refused, t)
	if t.links != nil {
		s.justEnded.Push(t)
	}
}

// Close refuses the blocked tasks and all later ones, except for the children of running tasks.
func (s *Scheduler) Close() {
	a := &s.admission
	a.closed = true
	for p := range a.blocked {
		for t := range a.blocked[p].All {
			s.refuse(t, ErrClosed)
		}
	}
	s.settle()
}

// Abort is Close that refuses children too, and cancels every task.
func (s *Scheduler) Abort() {
	s.Close()
	s.admission.aborted = true
	for t := range s.admission.live.All {
		if t.links != nil && t.links.children != nil {
			for child := range t.links.children.blocked.All {
				s.refuse(child, ErrClosed)
			}
		}
		s.cancel(t, ErrClosed)
	}
	s.settle()
}

// Closed reports whether Close has been called.
func (s *Scheduler) Closed() bool { return s.admission.closed }

// Live returns the number of tasks that are admitted and have not ended.
func (s *Scheduler) Live() int { return s.admission.held() }

// Cutoff stands for the tasks that had been admitted at some moment, and their descendants.
type Cutoff uint64

// Cutoff returns the cutoff of this moment.
func (s *Scheduler) Cutoff() Cutoff { return Cutoff(s.admission.lastID) }

// Drained reports whether all the tasks of c have ended.
func (s *Scheduler) Drained(c Cutoff) bool {
	oldest := s.admission.live.Front()
	return oldest == nil || oldest.id > uint64(c)
}
