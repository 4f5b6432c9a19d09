package sched

import "time"

// Next starts the task whose turn it is, and returns it. It returns nil if none
// can start. The owner runs the task's function, and then calls Returned and
// Finish, or else it calls Abandon.
func (s *Scheduler) Next() *Task {
	if s.ready.len == 0 || !s.workers.anyFree() {
		return nil
	}
	if t, d := s.chooseOverdue(); t != nil {
		s.start(t, d)
		return t
	}
	for left := s.ready.busy; left != 0; {
		turn := s.turns.earliest(left)
		left &^= turn.bit()
		lanes := lanesOfTurn[turn]
		for l := lanes.first; l <= lanes.last; l++ {
			if t, d := s.choose(l); t != nil {
				s.turns.take(turn, s.ready.busy&^(left|turn.bit()))
				s.start(t, d)
				return t
			}
		}
	}
	return nil
}

// choose returns a task of lane l that can start, and its device.
func (s *Scheduler) choose(l lane) (*Task, *device) {
	// Only needed tasks and those of high priority may take a lent worker.
	if l > highLane && s.WorkersBusy() {
		if s.workers.ownFree() {
			s.recheckLater() // The throttle is lifted if the running functions stall.
		}
		return nil, nil
	}
	for t := s.ready.first(l); t != nil; t = s.ready.firstAfter(l, t.ticket) {
		if d := s.place(t, noException); d != nil {
			return t, d
		}
		if !l.isLead() {
			continue
		}
		// Memory is short. The newest lead continues the path that advanced last,
		// so letting only that one exceed the limit takes a single path to its end.
		newest := t.class.lanes[l].Back()
		for _, granted := range [...]exception{noException, mayOverdraw} {
			if d := s.place(newest, granted); d != nil {
				return newest, d
			}
		}
	}
	return nil, nil
}

// mergeFrom is how many tasks must be ready or in a room before the next merges
// with them. Below it, merging delays a task more than it speeds up the rest.
const mergeFrom = 24

func (s *Scheduler) start(t *Task, d *device) {
	s.beginRun(t, d)
	t.run.ordinary = !t.run.needed && s.workers.ownFree()
	t.run.alone = s.Live() == 1 && s.workers.lastWasQuick
	s.tally(t, +1)
	if f := t.family(); f != nil {
		s.review(f)
	}
}

// beginRun moves t from its lane to d. The caller completes t.run, and tallies it.
func (s *Scheduler) beginRun(t *Task, d *device) {
	room := t.lane.room()
	crowd := d.rooms[room].inFlight + s.ready.len + s.admission.intake
	if room == urgentRoom {
		crowd = d.rooms[room].inFlight + s.ready.inLane[highLane]
	}
	d.noteStart(t, s.now)
	s.unlist(t)
	t.state = Running
	t.attempts++
	// A literal would be put together on the stack, and copying it would wait for its stores.
	t.run = run{}
	t.run.device = d.index
	t.run.room = room
	t.run.merges = crowd >= mergeFrom
	t.run.needed = t.lane.isNeeded()
	t.run.epoch = d.pace.epoch
	t.run.charge = t.Memory
	s.parents.progressed = s.now
}

// tally adds a running task to every count that it belongs in, or with a sign of
// -1 takes it out. A change to its run goes between the two.
func (s *Scheduler) tally(t *Task, sign int) {
	r := &t.run
	s.devices.all[r.device].tally(t, sign)
	if r.returned || r.follows {
		return
	}
	s.workers.running += sign
	if r.waits {
		s.workers.lent += sign
	}
	if r.ordinary {
		s.workers.ordinary += sign
	}
}

// Returned frees the worker of a task whose function has returned, after the
// given time. merged reports that its commands go out together with others'.
func (s *Scheduler) Returned(t *Task, took time.Duration, merged bool) {
	s.workers.measure(took)
	s.tally(t, -1)
	t.run.returned = true
	t.run.merged = merged
	s.tally(t, +1)
	s.parents.progressed = s.now
	if t.links != nil && t.links.children != nil {
		s.parentReturned(t.links.children)
		s.settle()
	}
}

// HeldOnHost notes that a task's commands may wait for something other than its device, such as a host function.
func (s *Scheduler) HeldOnHost(t *Task) {
	s.tally(t, -1)
	t.run.heldOnHost = true
	s.tally(t, +1)
}

// Charge raises the memory that a running task holds to the given bytes, whatever the limit.
func (s *Scheduler) Charge(t *Task, bytes int64) {
	if bytes <= t.run.charge {
		return
	}
	s.admission.declared += bytes - t.run.charge
	s.tally(t, -1)
	t.run.charge = bytes
	s.tally(t, +1)
}
