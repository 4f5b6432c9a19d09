package sched

// ledger accounts for one device's memory.
type ledger struct {
	// reserved is the resident data plus the charges of the running tasks.
	limit, reserved, resident int64
	// holders counts the running tasks that have a charge. Some of them wait for
	// other tasks, and some have taken more than they declared.
	holders, waitingHolders, undeclared int
	// claimant, if set, is a ready task that has found too little memory here.
	// Others may not take what is freed, so that small tasks do not starve a large one.
	claimant *Task
	// passes counts the tasks of high priority that have gone ahead of the claimant.
	passes int
}

const (
	// maxPasses gives a claimant the share of turns that the lowest priority has.
	maxPasses = 16
	// pathLength is how many levels of a recursion are provided for. Once there is
	// less memory than that, only one path of the recursion advances.
	pathLength = 16
)

// memoryRule says whether a task may exceed a device's limit.
type memoryRule bool

const (
	withinLimit memoryRule = false
	// mayOverdraw allows it when only waiting tasks hold memory, so that none would ever be freed.
	mayOverdraw memoryRule = true
)

func (l *ledger) tally(t *Task, sign int) {
	l.reserved += int64(sign) * t.run.charge
	l.holders += sign
	if t.run.waits {
		l.waitingHolders += sign
	}
	if t.run.charge > t.Memory {
		l.undeclared += sign
	}
}

// admits reports whether there is memory for the ready task t. If not, t may become the claimant.
func (l *ledger) admits(t *Task, rule memoryRule) bool {
	switch {
	case t.Memory == 0:
		// Where tasks take memory without declaring it, this one is likely to as well.
		return l.undeclared == 0 || l.reserved < l.limit || t.lane.isLead()
	case rule == mayOverdraw && l.holders == l.waitingHolders:
		return true
	case l.isClaimedAgainst(t):
		return false
	case l.holders == 0, t.Memory <= (l.limit-l.reserved)/l.headroom(t):
		// Resident data alone keeps no task out, since nothing would ever make room.
		return true
	}
	if l.claimant == nil || claimRank(t) > claimRank(l.claimant) {
		l.claimant = t
		l.passes = 0
		t.claims = true
	}
	return false
}

// headroom returns how many tasks like t there must be memory for. It is more
// than one where t is part of a recursion that has other paths open.
func (l *ledger) headroom(t *Task) int64 {
	if t.links != nil && t.links.holdersAbove > 1 && l.waitingHolders > t.links.holdersAbove {
		return pathLength
	}
	return 1
}

func (l *ledger) isClaimedAgainst(t *Task) bool {
	c := l.claimant
	switch {
	case c == nil, c == t, t.lane.isLead(), claimRank(t) > claimRank(c):
		return false
	case t.lane == highLane && c.lane.room() == regularRoom:
		return l.passes >= maxPasses
	}
	return true
}

// claimRank orders claims. A claim does not bind a task of a higher rank, since
// the memory that it waits for may be held by that task's waiter.
func claimRank(t *Task) int {
	switch {
	case t.lane.isLead():
		return 2
	case t.lane.isNeeded():
		return 1
	}
	return 0
}

// dropClaims is called when t leaves its lane.
func (p *devicePool) dropClaims(t *Task) {
	if !t.claims {
		return
	}
	t.claims = false
	for i := range p.all {
		if d := &p.all[i]; d.claimant == t {
			d.claimant = nil
		}
	}
}

func (p *devicePool) dropAllClaims() {
	for i := range p.all {
		p.all[i].claimant = nil
	}
}

// AddResident reserves memory on a device for resident data. If the data there
// would exceed the limit, it reserves nothing, and returns what is there already.
func (s *Scheduler) AddResident(index int, bytes int64) (present int64, ok bool) {
	l := &s.devices.all[index].ledger
	if bytes > l.limit-l.resident {
		return l.resident, false
	}
	l.resident += bytes
	l.reserved += bytes
	return l.resident, true
}

// RemoveResident undoes AddResident.
func (s *Scheduler) RemoveResident(index int, bytes int64) {
	l := &s.devices.all[index].ledger
	l.resident -= bytes
	l.reserved -= bytes
}
