package sched

// maxAttempts keeps a task that is itself what ruins devices from ruining them all.
const maxAttempts = 2

// Finish ends a task that has Returned and whose commands have finished. If its
// device was lost, the task may be made ready again instead.
func (s *Scheduler) Finish(t *Task, r Result) {
	d := &s.devices.all[t.run.device]
	s.vacate(t)
	movable := r.DeviceLost && d.cause != nil && s.devices.usable(t.Devices) != 0
	if movable && t.Repeatable && t.attempts < maxAttempts && !t.cancelled {
		s.emit(Repeated, t)
		s.requeue(t, atFront)
	} else {
		s.devices.noteFinish(t, s.now)
		s.end(t, r)
	}
	s.settle()
}

// Abandon takes back a started task whose function was not run. It ends as
// cancelled if it has been, or if err is set. Otherwise it is ready again.
func (s *Scheduler) Abandon(t *Task, err error) {
	s.vacate(t)
	t.attempts--
	switch {
	case t.cancelled:
		s.end(t, t.result)
	case err != nil:
		s.end(t, Result{Err: err, Cancelled: true})
	case laneOf(t) == t.lane:
		// Other workers may have given back older tasks.
		s.requeue(t, byTicket)
	default:
		s.requeue(t, atFront)
	}
	s.settle()
}

// vacate frees all that a running task holds.
func (s *Scheduler) vacate(t *Task) {
	if t.links != nil {
		s.endWaitsOf(t)
		s.orphanChildren(t)
	}
	s.tally(t, -1)
	s.admission.declared -= t.run.charge - t.Memory
	s.parents.progressed = s.now
	t.state = New
}

// requeue puts a task that had started back in its lane, ahead of those that have not.
func (s *Scheduler) requeue(t *Task, where side) {
	// A claimant that is now behind t would keep t from starting, and so itself too.
	s.devices.dropAllClaims()
	s.makeReady(t, where)
}

// Cancel refuses a blocked task, ends one that has not started, and interrupts one that has.
func (s *Scheduler) Cancel(t *Task, cause error) {
	s.cancel(t, cause)
	s.settle()
}

func (s *Scheduler) cancel(t *Task, cause error) {
	switch t.state {
	case Blocked:
		s.refuse(t, cause)
	case Waiting, Ready:
		s.end(t, Result{Err: cause, Cancelled: true})
	case Running:
		if !t.cancelled {
			t.cancelled = true
			t.result = Result{Err: cause, Cancelled: true}
			s.emit(Interrupted, t)
		}
	case New, Ended:
	}
}

// end resolves an admitted task that is not running. It changes no other task:
// settle does that, through unlink.
func (s *Scheduler) end(t *Task, r Result) {
	s.unlist(t)
	s.admission.live.Remove(&t.liveNode)
	s.admission.declared -= t.Memory
	if t.family() != nil {
		s.admission.tallyChild(t, -1)
	}
	t.state = Ended
	t.result = r
	s.emit(Resolved, t)
	if t.links != nil {
		s.justEnded.Push(t)
	}
}

// unlink cuts the ties of a task that has ended or was refused, and tells those who waited for it.
func (s *Scheduler) unlink(t *Task) {
	l := t.links
	if l.dependencies != nil {
		s.disband(l.dependencies)
	}
	for l.memberships.Len() > 0 {
		m := l.memberships.Front()
		s.leave(m)
		if dependant := m.set.dependant; dependant != nil {
			s.dependencyEnded(dependant, t, m.position)
		}
	}
	if l.family != nil {
		s.childEnded(l.family)
	}
	l.after = nil
	l.dependencies = nil
	l.family = nil
}

// DeviceDown takes a device out of service, and fails the ready tasks that have no other.
func (s *Scheduler) DeviceDown(index int, cause error) {
	if s.devices.down.Has(index) {
		return
	}
	s.devices.down |= Only(index)
	s.devices.all[index].cause = cause
	for _, c := range s.ready.classes {
		if c.len == 0 || s.devices.usable(c.devices) != 0 {
			continue
		}
		err := s.devices.noneLeft(c.devices)
		for l := range c.lanes {
			for t := range c.lanes[l].All {
				s.end(t, Result{Err: err})
			}
		}
	}
	s.settle()
}
