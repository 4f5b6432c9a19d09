package sched

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// This file holds what the users of a simulated queue can do. An action that
// takes time calls a function when it is over.

// newJob lets a job run on every device, unless its plan names some.
func (s *simulator) newJob(p plan) *job {
	s.submitted++
	p.Devices = cmp.Or(p.Devices, s.allDevices())
	j := &job{plan: p, number: s.submitted}
	j.task.Spec = p.Spec
	j.task.Owner = j
	return j
}

// submit waits for a place. parent and then may be nil.
func (s *simulator) submit(parent *job, p plan, then func(*job, error)) *job {
	return s.offer(parent, p, true, then)
}

func (s *simulator) offer(parent *job, p plan, block bool, then func(*job, error)) *job {
	j := s.newJob(p)
	j.parent = parent
	if then != nil {
		j.onAnswer = func(err error) { then(j, err) }
	}
	r := Request{Block: block}
	if parent != nil {
		r.Parent = &parent.task
	}
	if j.group != nil {
		r.Set = &j.group.set
	}
	for _, dependency := range j.after {
		r.After = append(r.After, &dependency.task)
	}

	wait := s.outlookOf(j)
	err := s.sched.Submit(&j.task, r)
	s.checkAnswer(j, block, wait, err)
	if err != nil {
		if errors.Is(err, ErrFull) {
			s.seen["the queue is full"]++
		}
		j.over = true
		j.err = err
		s.answer(j, err)
		return j
	}
	s.enter(j)
	s.dispatch()
	return j
}

// enter opens the books on a job that the scheduler has taken.
func (s *simulator) enter(j *job) {
	if j.task.State() == Blocked {
		j.state = Blocked
		s.blocked.add(j)
	}
	if j.group != nil {
		j.group.members = append(j.group.members, j)
	}
	if parent := j.parent; parent != nil {
		parent.children = append(parent.children, j)
		parent.attempt.mayBePresumed = false
		parent.attempt.hadBlockedChild = parent.attempt.hadBlockedChild || j.state == Blocked
		s.progressed = s.now
	}
}

// submitEach submits n jobs, one after another, and passes on those that were admitted.
func (s *simulator) submitEach(parent *job, n int, planOf func(admitted []*job) plan, then func([]*job)) {
	var admitted []*job
	repeat(n, func(_ int, next func()) {
		s.submit(parent, planOf(admitted), func(j *job, err error) {
			if err == nil {
				admitted = append(admitted, j)
			}
			next()
		})
	}, func() { then(admitted) })
}

// repeat takes n steps, one after another. Each calls next when it is over.
func repeat(n int, step func(i int, next func()), done func()) {
	taken := 0
	var next func()
	next = func() {
		if taken == n {
			done()
			return
		}
		taken++
		step(taken-1, next)
	}
	next()
}

// admitInBulk admits as many of the plans as there is room for, as the queue's inbox does.
func (s *simulator) admitInBulk(plans []plan) {
	for _, p := range plans[:min(len(plans), s.sched.FreePlaces())] {
		s.seen["a job is admitted in bulk"]++
		j := s.newJob(p)
		var set *Set
		if j.group != nil {
			set = &j.group.set
		}
		s.sched.Admit(&j.task, set)
		s.enter(j)
		s.dispatch()
	}
}

// never is the patience of a wait that is not given up.
const never time.Duration = 0

// sleep calls then once: now if ready is set, or else when the sleepers are woken or the patience runs out.
func (s *simulator) sleep(ready bool, sleepers *[]func(), patience time.Duration, then func()) {
	if ready {
		then()
		return
	}
	awake := false
	wake := func() {
		if !awake {
			awake = true
			then()
		}
	}
	*sleepers = append(*sleepers, wake)
	if patience != never {
		s.after(patience, wake)
	}
}

// waitUnseen waits for a job without telling the scheduler.
func (s *simulator) waitUnseen(target *job, then func()) {
	s.sleep(target.over, &target.onEnd, never, then)
}

// waitAsParent is a wait that does not say whose it is.
func (s *simulator) waitAsParent(target *job, then func()) {
	if parent := target.parent; parent != nil && !target.awaitedByParent {
		target.awaitedByParent = true
		target.waiters++
		parent.attempt.targets = append(parent.attempt.targets, target)
	}
	s.sched.ParentWaitsFor(&target.task)
	s.dispatch()
	s.waitUnseen(target, then)
}

func (s *simulator) waitForJob(waiter, target *job, patience time.Duration, then func()) {
	target.waiters++
	waiter.attempt.targets = append(waiter.attempt.targets, target)
	w := s.sched.WaitForTask(&waiter.task, &target.task)
	s.dispatch()
	s.sleep(target.over, &target.onEnd, patience, func() {
		target.waiters--
		waiter.attempt.targets = without(waiter.attempt.targets, target)
		if !target.over {
			s.seen["a wait is given up"]++
			s.sched.EndWait(w)
			s.dispatch()
		}
		then()
	})
}

// lendTo begins a wait for a group, and returns what ends it.
func (s *simulator) lendTo(waiter *job, g *group) (end func()) {
	g.waiters++
	waiter.attempt.groups = append(waiter.attempt.groups, g)
	w := s.sched.WaitForSet(&waiter.task, &g.set)
	s.dispatch()
	return func() {
		g.waiters--
		waiter.attempt.groups = without(waiter.attempt.groups, g)
		s.sched.EndWait(w)
		s.dispatch()
	}
}

func (s *simulator) waitForGroup(waiter *job, g *group, patience time.Duration, then func()) {
	end := s.lendTo(waiter, g)
	s.sleep(len(g.members) == 0, &g.onEmpty, patience, func() {
		end()
		then()
	})
}

// mapOver submits n children with at most window of them pending, and lends to them all along, as Map does.
func (s *simulator) mapOver(parent *job, n, window int, planOf func() plan, done func()) {
	g := new(group)
	end := s.lendTo(parent, g)
	repeat(n, func(_ int, next func()) {
		p := planOf()
		p.group = g
		s.submit(parent, p, func(*job, error) {
			if len(g.members) < window {
				next()
				return
			}
			s.waitUnseen(g.members[0], next)
		})
	}, func() {
		s.sleep(len(g.members) == 0, &g.onEmpty, never, func() {
			end()
			done()
		})
	})
}

func (s *simulator) charge(j *job, bytes int64) {
	s.setCharge(j, max(bytes, j.attempt.charge))
	s.sched.Charge(&j.task, bytes)
	s.dispatch()
}

func (s *simulator) cancel(j *job) {
	wasRunning := j.state == Running
	j.cancelled = true
	s.sched.Cancel(&j.task, errCancelled)
	s.dispatch()
	s.must(j.over != wasRunning, j, "cancelling ends a job at once, unless it is running")
}

// keepResident has data on a device for a while, if it fits.
func (s *simulator) keepResident(index int, bytes int64, period time.Duration) {
	d := &s.devices[index]
	_, ok := s.sched.AddResident(index, bytes)
	s.must(ok == (bytes <= s.config.Devices[index].Memory-d.resident), nil, "resident data is taken if it fits")
	if !ok {
		return
	}
	d.resident += bytes
	s.dispatch()
	s.after(period, func() {
		d.resident -= bytes
		s.sched.RemoveResident(index, bytes)
		s.dispatch()
	})
}

func (s *simulator) loseDevice(index int) {
	s.devices[index].lost = true
	s.sched.DeviceDown(index, errLost)
	s.dispatch()
}

// cutoff has the audit follow a cutoff of this moment, until it is drained.
func (s *simulator) cutoff() {
	s.cutoffs = append(s.cutoffs, simulatedCutoff{s.sched.Cutoff(), s.roots})
}

func (s *simulator) close() {
	s.closed = true
	s.sched.Close()
	s.dispatch()
}

func (s *simulator) abort() {
	s.closed = true
	s.aborted = true
	for _, j := range s.live.jobs {
		j.cancelled = true
	}
	s.sched.Abort()
	s.dispatch()
	isQueued := func(j *job) bool { return j.state != Running }
	s.must(len(s.blocked.jobs) == 0 && !slices.ContainsFunc(s.live.jobs, isQueued), nil, "only running jobs outlast Abort")
}
