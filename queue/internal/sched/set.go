package sched

import "github.com/hoist-gpu/hoist/internal/list"

// Set is tasks that something may wait for: the jobs of a group, a task's
// children, or its dependencies. A task leaves its sets when it ends. The zero Set is empty.
type Set struct {
	// members is in the order of joining, so the first is the lead.
	members list.List[member]
	waits   list.List[Wait]
	// urgentWaits counts those of waits that are by urgent tasks.
	urgentWaits int
	// dependant is set if these are its dependencies. Such a set has no waits.
	dependant *Task
	// demand is what the members have last been told.
	demand demand
}

// member is one task's place in one set.
type member struct {
	set           *Set
	task          *Task
	inSet, inTask list.Node[member]
	// demand is what it adds to the task's counts.
	demand demand
	// position is a dependency's index in Request.After.
	position int
}

// demand says how badly a task is wanted by running tasks. It is zero for an ordinary task.
type demand uint8

const (
	// needed is set with each of the others.
	needed demand = 1 << iota
	leading
	// urgent reports that an urgent task is among those that want it.
	urgent

	demandBits = iota
)

// demandCounts has, for each bit of a demand, the number of a task's memberships that set it.
type demandCounts [demandBits]int32

func (c *demandCounts) add(d demand, sign int32) {
	for bit := range c {
		if d&(1<<bit) != 0 {
			c[bit] += sign
		}
	}
}

func (t *Task) demand() (d demand) {
	if t.links == nil {
		return 0
	}
	for bit, count := range t.links.demands {
		if count > 0 {
			d |= 1 << bit
		}
	}
	return d
}

func (set *Set) empty() bool { return set.members.Len() == 0 }

// currentDemand returns what the set's lead should be told.
func (set *Set) currentDemand() demand {
	switch {
	case set.dependant != nil:
		return set.dependant.demand()
	case set.urgentWaits > 0:
		return needed | leading | urgent
	case set.waits.Len() > 0:
		return needed | leading
	}
	return 0
}

// join makes t the last member of set.
func (s *Scheduler) join(set *Set, t *Task) *member {
	m := &member{set: set, task: t}
	set.members.PushBack(m, &m.inSet)
	t.linked().memberships.PushBack(m, &m.inTask)
	if set.members.Len() == 1 {
		for w := range set.waits.All {
			s.countActiveWait(w.waiter, +1)
		}
	}
	s.refresh(m)
	return m
}

// leave takes a member out of its set, and passes the lead on.
func (s *Scheduler) leave(m *member) {
	set := m.set
	s.setDemand(m, 0)
	set.members.Remove(&m.inSet)
	m.task.links.memberships.Remove(&m.inTask)
	if !set.empty() {
		if set.demand != 0 {
			// Refreshing the next lead may admit it, which must wait until the caller has finished.
			s.staleSets.Push(set)
		}
		return
	}
	for w := range set.waits.All {
		s.countActiveWait(w.waiter, -1)
		if w.forOneTask {
			s.removeWait(w)
		}
	}
}

// disband takes every member out of a set that nothing waits for any more.
func (s *Scheduler) disband(set *Set) {
	for !set.empty() {
		s.leave(set.members.Back())
	}
}

// spreadDemand tells a set's members of a change in its demand, or in who leads it.
func (s *Scheduler) spreadDemand(set *Set) {
	before := set.demand
	set.demand = set.currentDemand()
	for m := range set.members.All {
		s.refresh(m)
		if (before^set.demand)&^leading == 0 {
			return // Only the lead is affected.
		}
	}
}

func (s *Scheduler) refresh(m *member) {
	d := m.set.demand
	if m != m.set.members.Front() {
		d &^= leading
	}
	s.setDemand(m, d)
}

// setDemand changes what m adds to its task's demand, and moves the task accordingly.
func (s *Scheduler) setDemand(m *member, d demand) {
	if d == m.demand {
		return
	}
	t := m.task
	before := t.demand()
	t.links.demands.add(m.demand, -1)
	t.links.demands.add(d, +1)
	m.demand = d
	switch {
	case t.demand() == before:
	case t.state == Waiting && t.links.dependencies != nil:
		s.staleSets.Push(t.links.dependencies)
	case t.state == Ready && laneOf(t) != t.lane:
		s.unlist(t)
		s.makeReady(t, atBack)
	case t.state == Blocked && t.demand()&leading != 0:
		s.unblock(t)
		s.admit(t)
	}
}
