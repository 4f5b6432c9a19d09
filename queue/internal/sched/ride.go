package sched

import "time"

// Listing a small task in lanes, and taking it off again, costs more than running
// it. So the owner may keep an intake of plain tasks, of which the scheduler knows
// only the number. Each has a place, and has no parent, dependency or declared memory.
//
// One that leaves the intake as a follower is a rider. It is still only counted,
// and has no events. A rider that succeeds stays so until it ends. Before the owner
// tells of anything else that concerns a rider, it makes that a follower like any other with Seat.

// Ride is how the riders of one leader run.
type Ride struct {
	run run
	// firstTicket is the one that the first of them would have had in its lane.
	firstTicket int64
}

// SetIntake says how many tasks the intake has now. They are behind those that are ready.
func (s *Scheduler) SetIntake(n int) { s.admission.intake = n }

// Board makes up to most tasks of the intake riders of leader, whose priority and devices they have. It returns their number.
func (s *Scheduler) Board(leader *Task, most int) (Ride, int) {
	d := &s.devices.all[leader.run.device]
	ride := Ride{run: run{device: d.index, merges: true, follows: true, merged: true, epoch: d.pace.epoch}}
	plain := Task{Spec: Spec{Devices: leader.Devices}, lane: leader.lane}
	if s.ready.len > 0 || !s.mayFollowOn(&plain, d) {
		return ride, 0
	}
	n := 0
	for n < min(most, s.admission.intake) && d.load(leader.lane, noException) < s.devices.inFlight {
		d.tallyRun(&ride.run, +1)
		n++
	}
	s.admission.intake -= n
	s.admission.riders += n
	ride.firstTicket = s.ready.lastTicket + 1
	s.ready.lastTicket += int64(n)
	return ride, n
}

// RiderReturned is Returned for a rider whose commands were merged, or that had none.
func (s *Scheduler) RiderReturned(t *Task, ride *Ride, took time.Duration) {
	s.workers.measure(took)
	pace := &s.devices.all[ride.run.device].pace
	pace.tally(&ride.run, -1)
	t.run = ride.run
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

// Seat admits a rider that has not returned as the follower that it is. index counts the riders of ride before it.
func (s *Scheduler) Seat(t *Task, set *Set, ride *Ride, index int) {
	t.run = ride.run
	t.attempts = 1
	t.ticket = ride.firstTicket + int64(index)
	s.SeatReturned(t, set)
}

// SeatReturned is Seat for a rider that has returned.
func (s *Scheduler) SeatReturned(t *Task, set *Set) {
	if set != nil {
		s.join(set, t)
	}
	s.admission.riders--
	s.enrol(t)
	t.lane = laneOfPriority(t.Priority)
	t.state = Running
	s.settle()
}
