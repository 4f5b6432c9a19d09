package sched

import "time"

// Listing a small task in lanes, and taking it off again, costs more than running
// it. So the owner may keep a backlog of plain tasks, of which the scheduler knows
// only the number. Each has a place, and has no parent, dependency or declared memory.
//
// One that leaves the backlog as a follower is a rider. It is still only counted,
// and has no events. A rider that succeeds stays so until it ends. Before the owner
// tells of anything else that concerns a rider, it makes that a follower like any other with Seat.

// Ticket is how the riders of one leader run.
type Ticket struct{ run run }

// SetBacklog says how many tasks the backlog has now. They are behind those that are ready.
func (s *Scheduler) SetBacklog(n int) { s.admission.backlog = n }

// Board makes up to most tasks of the backlog riders of leader, whose priority and devices they have. It returns their number.
func (s *Scheduler) Board(leader *Task, most int) (Ticket, int) {
	d := &s.devices.all[leader.run.device]
	ticket := Ticket{run{device: d.index, merges: true, follows: true, merged: true, epoch: d.pace.epoch}}
	plain := Task{Spec: Spec{Devices: leader.Devices}, lane: leader.lane}
	if s.ready.len > 0 || !s.mayFollowOn(&plain, d) {
		return ticket, 0
	}
	n := 0
	for n < min(most, s.admission.backlog) && d.load(leader.lane, noException) < s.devices.inFlight {
		d.tallyRun(&ticket.run, +1)
		n++
	}
	s.admission.backlog -= n
	s.admission.riders += n
	return ticket, n
}

// RiderReturned is Returned for a rider whose commands were merged, or that had none.
func (s *Scheduler) RiderReturned(t *Task, ticket *Ticket, took time.Duration) {
	s.workers.measure(took)
	pace := &s.devices.all[ticket.run.device].pace
	pace.tally(&ticket.run, -1)
	t.run = ticket.run
	t.run.returned = true
	t.attempts = 1
	pace.tally(&t.run, +1)
}

// RiderSucceeded ends a rider that has returned.
func (s *Scheduler) RiderSucceeded(t *Task, hasOutputs bool) {
	s.devices.all[t.run.device].tallyRun(&t.run, -1)
	s.admission.riders--
	s.devices.noteFinish(t, s.now)
	s.parents.progressed = s.now
	t.state = Ended
	t.result.HasOutputs = hasOutputs
	if s.admission.blockedCount > 0 {
		s.settle()
	}
}

// Seat admits a rider as the follower that it is. ticket is nil if it has returned.
func (s *Scheduler) Seat(t *Task, set *Set, ticket *Ticket) {
	if ticket != nil {
		t.run = ticket.run
		t.attempts = 1
	}
	if set != nil {
		s.join(set, t)
	}
	s.admission.riders--
	s.enrol(t)
	t.lane = laneOfPriority(t.Priority)
	t.state = Running
	s.settle()
}
