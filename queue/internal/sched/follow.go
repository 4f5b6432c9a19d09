package sched

import "time"

// Going to the scheduler for each small task costs more than the task does. So
// one that Next has started, the leader, may get followers, which its worker runs
// after it. A follower is Running, but has no worker, and counts as merged.
//
// The owner runs a follower only if all before it were merged or had no commands,
// so that the one whole place that the leader took is enough. It then tells the
// scheduler of them all at once: Abandon for those that have not
// run, Returned for those that have, and TakeOver for one that is running. It must do
// that before it tells of anything else that a follower's function does.

const (
	// MaxFollowers is one less than the number of tasks that a stream merges at once, since their leader is merged too.
	MaxFollowers = 63
	// FollowFor is about how long a leader and its followers may take together.
	FollowFor = 400 * time.Microsecond
)

// Followers returns how many followers a task that has just started may have.
func (s *Scheduler) Followers(leader *Task) int {
	if !leader.run.merges || !leader.run.ordinary || leader.lane < normalLane || s.workers.functionTime >= quickFunction {
		return 0
	}
	// Half of the time is left for functions that are slower than usual.
	return int(min(MaxFollowers, FollowFor/2/max(1, s.workers.functionTime)))
}

// NextFollower starts the next task as a follower of leader. It returns nil if
// that task is of another kind, or has no place on the leader's device.
func (s *Scheduler) NextFollower(leader *Task) *Task {
	turn := turnOfLane[leader.lane]
	if s.ready.busy != turn.bit() {
		return nil
	}
	t, d := s.ready.first(leader.lane), &s.devices.all[leader.run.device]
	if t.Devices != leader.Devices || t.family() != nil || !s.mayFollowOn(t, d) {
		return nil
	}
	s.turns.take(turn, 0)
	s.beginRun(t, d)
	t.run.follows = true
	t.run.merges = true
	t.run.merged = true
	s.tally(t, +1)
	return t
}

func (s *Scheduler) mayFollowOn(t *Task, d *device) bool {
	among := s.devices.usable(t.Devices)
	// Which device gets a few tasks matters little only if they are known to be small there.
	isSmall := d.pace.settled() > 0 && d.pace.settled() <= smallTask
	if among != Only(int(d.index)) && (!among.Has(int(d.index)) || !isSmall) {
		return false
	}
	return d.load(t.lane, noException) < s.devices.inFlight && d.hasMemoryFor(t, noException)
}

// TakeOver gives a follower whose function is running the worker and the place that its leader has just given up.
func (s *Scheduler) TakeOver(t *Task) {
	s.tally(t, -1)
	t.run.follows = false
	t.run.merged = false
	t.run.ordinary = true
	s.tally(t, +1)
}
