package sched

// ledger accounts for one device's memory.
type ledger struct {
	// reserved is the resident data plus the charges of the running tasks.
	limit, reserved, resident int64
	// holders counts the running tasks that have a charge. Some of them wait for
	// other tasks, and some have taken more than they declared.
	holders, waitingHolders, undeclared int
	// waitingBytes is what the waiting holders hold.
	waitingBytes int64
	claims       claims
}

// pathLength is how many levels of a recursion are provided for. Once there is
// less memory than that, only one path of the recursion advances.
const pathLength = 16

func (l *ledger) tally(t *Task, sign int) {
	l.reserved += int64(sign) * t.run.charge
	l.holders += sign
	if t.run.waits {
		l.waitingHolders += sign
		l.waitingBytes += int64(sign) * t.run.charge
	}
	if t.run.charge > t.Memory {
		l.undeclared += sign
	}
}

// hasMemoryFor reports whether the ready task t may take its memory on d.
func (d *device) hasMemoryFor(t *Task, granted exception) bool {
	switch {
	case t.Memory == 0:
		// Where tasks have filled the memory without declaring it, this one is likely to add to that.
		filled := d.undeclared > 0 && d.reserved >= d.limit
		firstUrgent := t.lane.room() == urgentRoom && d.rooms[urgentRoom].inFlight == 0
		return !filled || firstUrgent || t.lane.isLead()
	case granted == mayOverdraw && d.holders == d.waitingHolders:
		return true
	case d.isClaimedAgainst(t):
		return false
	}
	// Resident data alone keeps no task out, since nothing would ever make room.
	return d.holders == 0 || t.Memory <= (d.limit-d.reserved)/d.headroom(t)
}

// headroom returns how many tasks like t there must be memory for. It is more
// than one where t is part of a recursion that has other paths open.
func (l *ledger) headroom(t *Task) int64 {
	if t.links != nil && t.links.memoryDepth > 1 && l.waitingHolders > t.links.memoryDepth {
		return pathLength
	}
	return 1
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
