package sched

// claim is the hold on a device's memory by a ready task that has found too
// little. Others may not take what is freed, so that small tasks do not starve a large one.
type claim struct {
	// task is nil if there is no claim.
	task *Task
	// passes counts the tasks that have taken memory ahead of it all the same.
	passes int
}

// claims has a device's claim by an ordinary task, and its claim by a needed one.
type claims [2]claim

const (
	// highPasses is how many tasks of high priority may pass a claim. It gives the claimant the lowest priority's share.
	highPasses = 16
	// neededPasses is how many needed tasks may. They finish work that has begun, so they are held back only as a last resort.
	neededPasses = 64
)

// claimFor gives t, which lacks memory, the claim of its kind if that is free.
// A lead also takes over the claim of a needed task that is not a lead.
func (l *ledger) claimFor(t *Task) {
	if t.Memory == 0 || l.isClaimedAgainst(t) {
		return
	}
	c := &l.claims[0]
	if t.lane.isNeeded() {
		c = &l.claims[1]
	}
	if c.task == nil || t.lane.isLead() && !c.task.lane.isLead() {
		*c = claim{task: t}
		t.claims = true
	}
}

// pass notes that a task has taken memory.
func (cs *claims) pass() {
	for i := range cs {
		if cs[i].task != nil {
			cs[i].passes++
		}
	}
}

// isOverdue reports whether even needed tasks must now wait for c. They never do
// where the memory that it lacks is held by waiting tasks, which may be waiting for them.
func (l *ledger) isOverdue(c *claim) bool {
	if c.task == nil || c.passes < neededPasses {
		return false
	}
	return l.waitingHolders == 0 || c.task.Memory <= (l.limit-l.resident-l.waitingBytes)/l.headroom(c.task)
}

func (l *ledger) isClaimedAgainst(t *Task) bool {
	bound := false
	for i := range l.claims {
		c := &l.claims[i]
		if c.task == t && l.isOverdue(c) {
			return false
		}
		bound = bound || l.binds(c, t)
	}
	return bound
}

func (l *ledger) binds(c *claim, t *Task) bool {
	switch {
	case c.task == nil, c.task == t:
		return false
	case t.lane.isLead(), t.lane.isNeeded() && !c.task.lane.isNeeded():
		return l.isOverdue(c)
	case t.lane == highLane && c.task.lane.room() == regularRoom:
		return c.passes >= highPasses
	}
	return true
}

// chooseOverdue returns an overdue claimant that can start, and its device. It
// has had its turn, and a lead would otherwise take the memory that was freed for it.
// It may take a lent worker and a lent place, since waiting tasks may own all the others.
func (s *Scheduler) chooseOverdue() (*Task, *device) {
	for i := range s.devices.all {
		l := &s.devices.all[i].ledger
		for k := range l.claims {
			t := l.claims[k].task
			if !l.isOverdue(&l.claims[k]) {
				continue
			}
			if d := s.place(t, mayBorrow); d != nil {
				return t, d
			}
		}
	}
	return nil, nil
}

// dropClaims is called when t leaves its lane.
func (p *devicePool) dropClaims(t *Task) {
	if !t.claims {
		return
	}
	t.claims = false
	for i := range p.all {
		cs := &p.all[i].claims
		for k := range cs {
			if cs[k].task == t {
				cs[k] = claim{}
			}
		}
	}
}

func (p *devicePool) dropAllClaims() {
	for i := range p.all {
		p.all[i].claims = claims{}
	}
}
