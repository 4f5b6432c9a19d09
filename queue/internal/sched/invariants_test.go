package sched

import (
	"errors"
	"math"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
)

// Every simulation checks these invariants, from the simulator's own books.
//
//  1. A job is admitted or refused once. One that is admitted is resolved once,
//     with the result of its run or for a known reason. One that is refused never runs.
//  2. A job starts only after its dependencies have succeeded, on a healthy device
//     of its set, and where its input is unless it is pinned. It gets a Fallback
//     only if no other healthy device can run it.
//  3. MaxJobs and the devices' memory bound what is admitted. A child counts
//     only against MaxJobs among its siblings, and the lead of an awaited set is bound by nothing.
//     No job is turned away or kept blocked while there is a place for it.
//  4. Workers bounds the functions that do not wait, and InFlight the jobs in a
//     room that do not, of which merged ones count as a 32nd. Among the jobs that
//     nobody needs, those that wait count too, except that a High one may take a lent
//     worker, and one whose claim to memory is overdue a lent worker and a lent place.
//  5. A job starts within its device's memory, unless no other job holds any, or
//     it is needed and all that hold any are waiting.
//  6. Snapshot, Live, FreePlaces, Drained and each task's State agree with the books.
//  7. Nothing deadlocks: a run never stops with jobs that are live or blocked.
//  8. A job that is over is linked to nothing, and at the end every count is zero.
//  9. Nothing starves. That takes an endless flood, which starvation_test.go supplies.
//
// The books cannot know just when the scheduler presumes a wait, so the bounds
// give the benefit of the doubt to a parent whose queue or family has stood still.

// must is cheap enough to call many times for each job. j may be nil.
func (s *simulator) must(holds bool, j *job, claim string) {
	if holds {
		return
	}
	s.t.Helper()
	if j != nil {
		s.t.Logf("job %d: %+v, state %d, %+v", j.number, j.Spec, j.state, j.attempt)
	}
	require.FailNowf(s.t, "It is not true that "+claim, "at %v\n%+v\n%+v", s.now, s.config, s.sched.Snapshot())
}

// mayLendToChildren reports whether the scheduler may think that j waits for all its children.
func (j *job) mayLendToChildren() bool {
	return len(j.children) > 0 && (j.attempt.hadBlockedChild || j.attempt.mayBePresumed)
}

func (j *job) mayLend() bool {
	return j.mayLendToChildren() ||
		slices.ContainsFunc(j.attempt.targets, func(target *job) bool { return !target.over }) ||
		slices.ContainsFunc(j.attempt.groups, func(g *group) bool { return len(g.members) > 0 })
}

func (j *job) mayBeNeeded() bool {
	switch {
	case j.over:
		return false
	case j.waiters > 0, j.group != nil && j.group.waiters > 0, j.parent != nil && j.parent.mayLendToChildren():
		return true
	}
	return slices.ContainsFunc(j.dependants, (*job).mayBeNeeded)
}

func (j *job) leadsAwaitedGroup() bool {
	return j.group != nil && j.group.waiters > 0 && j.group.members[0] == j
}

func (j *job) isPending() bool { return !j.over }
func (j *job) hasFailed() bool { return j.err != nil }

// allowedDevices returns the devices of a job whose dependencies have succeeded.
func (j *job) allowedDevices() DeviceSet {
	for _, dependency := range j.after {
		if dependency.hasOutputs && !j.Pinned {
			return j.Devices & Only(dependency.attempt.device)
		}
	}
	return j.Devices
}

func (s *simulator) healthy(among DeviceSet) DeviceSet {
	for i := range s.devices {
		if s.devices[i].lost {
			among &^= Only(i)
		}
	}
	return among
}

func (s *simulator) hasPlaceFor(j *job) bool {
	if j.parent != nil {
		siblings := 0
		for _, child := range j.parent.children {
			if child != j && child.state != Blocked {
				siblings++
			}
		}
		return siblings < s.config.MaxJobs
	}
	var memory int64
	for _, d := range s.config.Devices {
		memory += min(d.Memory, math.MaxInt64/MaxDevices)
	}
	jobs, declared := s.apartFromChildren()
	return jobs < s.config.MaxJobs && (j.Memory == 0 || declared+j.Memory <= memory)
}

// apartFromChildren returns the number and the memory of the live jobs, less what the children of running jobs declare.
func (s *simulator) apartFromChildren() (jobs int, declared int64) {
	declared = s.declared
	for _, j := range s.live.jobs {
		if j.parent == nil {
			jobs++
		} else {
			declared -= j.Memory
		}
	}
	return jobs, declared
}

// outlook is whether a new job has to wait for a place.
type outlook struct{ must, may bool }

// outlookOf has a job wait if it has no place, or has blocked jobs ahead of it that it cannot pass.
func (s *simulator) outlookOf(j *job) outlook {
	ahead := func(other *job) bool { return other.parent == j.parent }
	aheadInItsPriority := func(other *job) bool { return ahead(other) && other.Priority == j.Priority }
	jobs, _ := s.apartFromChildren()
	switch {
	case !s.hasPlaceFor(j):
	case !slices.ContainsFunc(s.blocked.jobs, ahead):
		return outlook{}
	case j.parent != nil, s.config.MaxJobs-jobs == 1, slices.ContainsFunc(s.blocked.jobs, aheadInItsPriority):
	case j.Memory == 0:
		return outlook{}
	case j.Priority == High:
		return outlook{may: true} // It depends on how many have passed already.
	}
	return outlook{must: true, may: true}
}

func (s *simulator) checkAnswer(j *job, block bool, wait outlook, err error) {
	switch {
	case s.aborted, s.closed && j.parent == nil:
		s.must(errors.Is(err, ErrClosed), j, "a closed queue refuses a job")
	case s.healthy(j.Devices) == 0:
		s.must(errors.Is(err, errLost), j, "a job with no healthy device is refused")
	case !block && (wait.must || wait.may && err != nil):
		s.must(errors.Is(err, ErrFull), j, "a job that may not wait for a place is refused")
	default:
		s.must(err == nil, j, "a job is refused only for a reason")
		s.must(wait.may || j.task.State() != Blocked, j, "a job is blocked only for want of a place")
	}
}

func (s *simulator) checkAdmission(j *job) {
	s.must(!j.over && (j.state == New || j.state == Blocked), j, "a job is admitted once")
	s.must(!s.aborted && (!s.closed || j.parent != nil), j, "a closed queue admits only children")
	if !s.hasPlaceFor(j) {
		s.must(j.leadsAwaitedGroup(), j, "only a lead is admitted without a place")
		s.seen["a lead is admitted to a full queue"]++
	}
}

func (s *simulator) checkResolution(j *job) {
	s.must(j.state == Ready, j, "a job is resolved once, after it is admitted and while it is not running")
	s.must(j.task.Ran() == (j.runs > 0), j, "Ran says whether the function has run")
	result := j.task.Result()
	failedWith := func(dependency *job) bool {
		var e *dependencyError
		return dependency.err != nil && errors.As(result.Err, &e) && errors.Is(dependency.err, e.cause)
	}
	switch {
	case j.expected != nil:
		s.must(result == *j.expected, j, "a job ends with the result of its run")
	case j.cancelled && result.Cancelled:
		s.seen["a job is cancelled before it runs"]++
	case slices.ContainsFunc(j.after, failedWith):
		s.seen["a dependency fails"]++
	case slices.ContainsFunc(j.after, (*job).isPending):
		s.must(false, j, "a job waits for its dependencies")
	case j.allowedDevices() == 0:
		s.must(errors.Is(result.Err, devices.ErrBadArgument), j, "a job that cannot follow its input says so")
	default:
		s.must(s.healthy(j.allowedDevices()) == 0 && errors.Is(result.Err, errLost), j, "a job fails only for a reason")
		s.seen["a job has no device left"]++
	}
}

func (s *simulator) checkStart(j *job) {
	s.must(j.state == Ready && !j.cancelled, j, "only a job that is admitted, and not cancelled, starts")
	s.must(!slices.ContainsFunc(j.after, (*job).isPending), j, "a job starts after its dependencies")
	s.must(!slices.ContainsFunc(j.after, (*job).hasFailed), j, "a job starts only if its dependencies succeeded")
	s.must(j.attempt.urgent == (j.Priority == High) || j.attempt.urgent && !j.attempt.ordinary, j, "the urgent room is for High jobs and those that they need")
	j.attempt.overdue = j.Memory > 0 && s.starts-j.startsBefore >= neededPasses
	s.checkDevice(j)
	s.checkWorker(j)
	s.checkRoom(j)
	s.checkMemory(j)
}

func (s *simulator) checkDevice(j *job) {
	healthy := s.healthy(j.allowedDevices())
	s.must(healthy.Has(j.attempt.device), j, "a job starts on a healthy device that it is allowed")
	if s.config.Devices[j.attempt.device].Fallback {
		s.seen["a fallback is used"]++
		for i, d := range s.config.Devices {
			s.must(d.Fallback || !healthy.Has(i), j, "a fallback takes only what no other device can")
		}
	}
}

func (s *simulator) checkWorker(j *job) {
	var working, owners int
	for _, other := range s.running.jobs {
		if other.attempt.returned {
			continue
		}
		if !other.mayLend() {
			working++
		}
		if other.attempt.ordinary && other.Priority != High && !other.attempt.overdue {
			owners++
		}
	}
	s.must(working < s.config.Workers, j, "Workers bounds the functions that do not wait")
	if j.attempt.ordinary && j.Priority != High && !j.attempt.overdue {
		s.must(owners < s.config.Workers, j, "an ordinary job gets no lent worker")
	}
}

func (s *simulator) checkRoom(j *job) {
	var whole, merged, owners int
	for _, other := range s.running.jobs {
		if other.attempt.device != j.attempt.device || other.attempt.urgent != j.attempt.urgent {
			continue
		}
		switch {
		case other.mayLend():
		case other.attempt.merged:
			merged++
		default:
			whole++
		}
		if other.attempt.ordinary && !other.attempt.merged {
			owners++
		}
	}
	if whole+merged >= s.config.InFlight {
		s.seen["merged jobs exceed InFlight"]++
	}
	s.must(whole+merged/mergedShare < s.config.InFlight, j, "InFlight bounds the jobs of a room that do not wait")
	if j.attempt.ordinary && !j.attempt.overdue {
		s.must(owners < s.config.InFlight, j, "an ordinary job gets no lent room")
	}
}

func (s *simulator) isFirstUrgent(j *job) bool {
	return j.attempt.urgent && !slices.ContainsFunc(s.running.jobs, func(other *job) bool {
		return other.attempt.urgent && other.attempt.device == j.attempt.device
	})
}

func (s *simulator) checkMemory(j *job) {
	d := &s.devices[j.attempt.device]
	free := s.config.Devices[j.attempt.device].Memory - d.resident - d.charged
	if d.charged == 0 || max(j.Memory, 1) <= free {
		return
	}
	for _, other := range s.running.jobs {
		switch {
		case other.attempt.device != j.attempt.device, other.attempt.charge == 0:
		case j.Memory > 0:
			s.must(!j.attempt.ordinary && other.mayLend(), j, "only a needed job overdraws, and only what waiting jobs hold")
			s.seen["a job overdraws"]++
		case other.attempt.charge > other.Memory:
			s.must(!j.attempt.ordinary || s.isFirstUrgent(j), j, "undeclared memory that fills a device keeps ordinary jobs out")
		}
	}
}

// audit compares what the scheduler reports with the books.
func (s *simulator) audit() {
	want := Snapshot{Blocked: len(s.blocked.jobs), Memory: s.declared, Devices: make([]DeviceSnapshot, len(s.devices))}
	for i, d := range s.devices {
		want.Devices[i] = DeviceSnapshot{Finished: d.finished, Reserved: d.resident + d.charged}
	}
	oldestRoot := math.MaxInt
	for _, j := range s.live.jobs {
		oldestRoot = min(oldestRoot, j.root)
		state := j.state
		switch {
		case state == Running:
			want.Devices[j.attempt.device].InFlight++
			if !j.attempt.returned {
				want.Functions++
			}
		case slices.ContainsFunc(j.after, (*job).isPending):
			state = Waiting
			want.Waiting++
		default:
			want.Ready++
		}
		s.must(j.task.State() == state, j, "a task's state agrees with the books")
	}
	if got := s.sched.Snapshot(); !sameSnapshot(want, got) {
		require.Equal(s.t, want, got, "at %v", s.now)
	}
	s.must(s.sched.Live() == len(s.live.jobs), nil, "Live agrees with the books")
	s.auditAdmission()
	for _, m := range s.cutoffs {
		s.must(s.sched.Drained(m.cutoff) == (oldestRoot > m.roots), nil, "a cutoff is drained when its jobs and their descendants have ended")
	}
	s.cutoffs = slices.DeleteFunc(s.cutoffs, func(m simulatedCutoff) bool { return oldestRoot > m.roots })
}

// sameSnapshot is much quicker than a comparison by reflection.
func sameSnapshot(a, b Snapshot) bool {
	return a.Blocked == b.Blocked && a.Waiting == b.Waiting && a.Ready == b.Ready &&
		a.Functions == b.Functions && a.Memory == b.Memory && slices.Equal(a.Devices, b.Devices)
}

func (s *simulator) auditAdmission() {
	var outside, unfit int
	for _, j := range s.blocked.jobs {
		s.must(!j.leadsAwaitedGroup(), j, "a lead is never blocked")
		if j.parent != nil {
			s.must(!s.hasPlaceFor(j), j, "a child is blocked only while it has no place")
			continue
		}
		outside++
		if !s.hasPlaceFor(j) {
			unfit++
		}
	}
	s.must(outside == 0 || unfit > 0 && !s.closed, nil, "jobs are blocked only in an open queue, behind one that has no place")
	jobs, _ := s.apartFromChildren()
	room := max(0, s.config.MaxJobs-jobs)
	if s.closed || len(s.blocked.jobs) > 0 {
		room = 0
	}
	s.must(s.sched.FreePlaces() == room, nil, "FreePlaces agrees with the books")
}

func (s *simulator) checkNothingIsLeft() {
	s.must(len(s.live.jobs) == 0 && len(s.blocked.jobs) == 0, nil, "nothing deadlocks")
	s.must(s.sched.Deadline() == 0, nil, "an empty queue stops ticking")
	s.audit()
	requireEmpty(s.t, s.sched)
}
