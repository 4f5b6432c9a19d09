package sched

import (
	"container/heap"
	"slices"
	"testing"
	"time"
)

// simulator owns a scheduler, as a job queue does, and plays the workers and the
// devices in simulated time. It keeps its own books, from what it has told the
// scheduler and from the events, and checks every answer against them.
type simulator struct {
	t      *testing.T
	config Config
	sched  *Scheduler

	now    time.Duration
	agenda agenda
	// progressed is when a job last started, returned, finished or submitted a child.
	progressed time.Duration

	devices                []simulatedDevice
	blocked, live, running jobSet
	// declared is the memory of the live jobs.
	declared        int64
	closed, aborted bool
	// roots counts the jobs that were admitted with no parent.
	roots   int
	cutoffs []simulatedCutoff

	// The checks that look at every job follow one call in auditEvery.
	calls, auditEvery int
	submitted, starts int
	// digest sums up what has happened, and when.
	digest uint64
	// seen counts the rare things that a workload is meant to bring about.
	seen map[string]int
}

// simulatedDevice runs the commands of its jobs one after another.
type simulatedDevice struct {
	// slowness multiplies the work of each job.
	slowness  int
	busyUntil time.Duration
	lost      bool
	finished  int64
	// charged is the memory of the running jobs, and peak the most that it has been.
	resident, charged, peak int64
}

// simulatedCutoff is a Cutoff, and the number of roots that it stands for.
type simulatedCutoff struct {
	cutoff Cutoff
	roots  int
}

// activity is something that takes simulated time. It calls done once, when it is over.
type activity func(j *job, done func())

// plan is what a job is to do.
type plan struct {
	Spec
	after []*job
	group *group
	// Its function takes host, and then does function. Its commands then do hostFunction, and take work.
	host, work             time.Duration
	function, hostFunction activity
	fails, hasOutputs      bool
	// alone keeps its commands from being merged with others'.
	alone bool
	// expired has its context end just as it starts.
	expired bool
}

// job is a task as the simulator sees it.
type job struct {
	plan
	task   Task
	number int
	state  State
	// root is the number of roots that had been admitted once its own was.
	root int
	// parent is the running job that submitted or adopted it. children includes the blocked ones.
	parent               *job
	children, dependants []*job
	adoptions            int
	// waiters counts the waits for it alone.
	waiters         int
	awaitedByParent bool

	// startsBefore is how many jobs had started when it was admitted.
	startsBefore int

	runs      int
	cancelled bool
	attempt   attempt
	// expected, if set, is the result that it must be resolved with.
	expected *Result
	over     bool
	err      error

	onAnswer func(error)
	onEnd    []func()
}

// attempt is a job's current or last stay on a device.
type attempt struct {
	device                    int
	startedAt                 time.Duration
	charge                    int64
	urgent, ordinary          bool
	returned, merged, repeats bool
	// overdue reports that it may have been passed over for memory often enough to borrow a worker and a place.
	overdue bool
	// These are what it has told the scheduler that it waits for.
	targets []*job
	groups  []*group
	// These are the reasons why the scheduler may think that it waits for its children.
	hadBlockedChild, mayBePresumed bool
}

// group is a Set as the simulator sees it.
type group struct {
	set     Set
	members []*job
	waiters int
	onEmpty []func()
}

// newSimulator takes the slowness of each device, which is 1 where it is left out.
func newSimulator(t *testing.T, config Config, slowness ...int) *simulator {
	s := &simulator{t: t, config: config, sched: NewScheduler(config), auditEvery: 1, seen: map[string]int{}}
	s.devices = make([]simulatedDevice, len(config.Devices))
	for i := range s.devices {
		s.devices[i].slowness = 1
	}
	for i, factor := range slowness {
		s.devices[i].slowness = factor
	}
	s.advance(time.Second)
	return s
}

func (s *simulator) allDevices() DeviceSet { return Only(len(s.devices)) - 1 }

func (s *simulator) advance(now time.Duration) {
	s.now = max(s.now, now)
	s.sched.Advance(s.now)
}

// after has f called once the given time has passed.
func (s *simulator) after(d time.Duration, f func()) {
	s.agenda.made++
	heap.Push(&s.agenda, &appointment{at: s.now + d, order: s.agenda.made, f: f})
}

// maxLoneTicks is far more ticks than any of the scheduler's timeouts takes.
const maxLoneTicks = 20_000

// run goes on until nothing is left to happen, and returns how long that took.
func (s *simulator) run() time.Duration {
	began := s.now
	loneTicks := 0
	for {
		deadline := s.sched.Deadline()
		switch {
		case s.agenda.Len() > 0 && (deadline == 0 || s.agenda.due[0].at < deadline):
			next := heap.Pop(&s.agenda).(*appointment)
			s.advance(next.at)
			next.f()
			loneTicks = 0
		case deadline != 0 && loneTicks < maxLoneTicks:
			s.advance(deadline)
			s.tick()
			if s.agenda.Len() == 0 {
				loneTicks++
			}
		default:
			s.checkNothingIsLeft()
			return s.progressed - began
		}
	}
}

func (s *simulator) tick() {
	for _, j := range s.running.jobs {
		stoodStill := s.now-s.progressed >= minPatience || s.now-j.attempt.startedAt >= familyPatience
		if stoodStill && len(j.children) > 0 {
			j.attempt.mayBePresumed = true
		}
	}
	s.sched.Tick()
	deadline := s.sched.Deadline()
	s.must(deadline == 0 || deadline > s.now, nil, "a tick does all that is due")
	s.dispatch()
}

// dispatch follows each call that tells the scheduler something.
func (s *simulator) dispatch() {
	for e := range s.sched.Events {
		s.apply(e.Kind, e.Task.Owner.(*job))
	}
	for t := s.sched.Next(); t != nil; t = s.sched.Next() {
		s.start(t.Owner.(*job))
	}
	s.calls++
	if s.calls%s.auditEvery == 0 {
		s.audit()
	}
}

func (s *simulator) record(j *job, what int) {
	for _, n := range [...]uint64{uint64(s.now), uint64(j.number), uint64(what)} {
		s.digest = (s.digest ^ n) * 1099511628211
	}
}

func (s *simulator) apply(kind EventKind, j *job) {
	s.record(j, -int(kind)-1)
	switch kind {
	case Admitted:
		s.checkAdmission(j)
		j.startsBefore = s.starts
		s.admitted(j)
	case Refused:
		s.must(j.state == Blocked && (j.cancelled || s.closed), j, "only a blocked job is refused later, and for a reason")
		s.seen["a blocked job is refused"]++
		s.blocked.remove(j)
		s.ended(j, New)
		s.answer(j, j.err)
	case Interrupted:
		s.must(j.state == Running && j.cancelled, j, "only a running job that was cancelled is interrupted")
		s.seen["a running job is interrupted"]++
	case Repeated:
		s.must(j.attempt.repeats, j, "a job is repeated only where that is allowed")
		s.seen["a job is repeated"]++
	case Resolved:
		s.checkResolution(j)
		s.live.remove(j)
		s.declared -= j.Memory
		s.ended(j, Ended)
	}
}

func (s *simulator) admitted(j *job) {
	if j.state == Blocked {
		s.blocked.remove(j)
	}
	// The books do not tell Waiting from Ready. The audit works that out.
	j.state = Ready
	s.live.add(j)
	s.declared += j.Memory
	if j.parent != nil {
		j.root = j.parent.root
	} else {
		s.roots++
		j.root = s.roots
	}
	for _, dependency := range j.after {
		if !dependency.over {
			dependency.dependants = append(dependency.dependants, j)
		}
	}
	s.answer(j, nil)
}

func (s *simulator) answer(j *job, err error) {
	if then := j.onAnswer; then != nil {
		j.onAnswer = nil
		s.after(0, func() { then(err) })
	}
}

// ended closes the books on a job that was resolved or refused.
func (s *simulator) ended(j *job, state State) {
	s.must(isUnlinked(&j.task), j, "a job that is over is linked to nothing")
	j.state = state
	j.over = true
	j.err = j.task.Result().Err
	// These would keep every earlier job alive.
	j.after = nil
	j.dependants = nil
	j.function = nil
	j.hostFunction = nil
	if j.parent != nil {
		j.parent.children = without(j.parent.children, j)
		j.parent = nil
	}
	s.wake(&j.onEnd)
	if g := j.group; g != nil {
		g.members = without(g.members, j)
		if len(g.members) == 0 {
			s.wake(&g.onEmpty)
		}
	}
}

func (s *simulator) wake(sleepers *[]func()) {
	for _, f := range *sleepers {
		s.after(0, f)
	}
	*sleepers = nil
}

// handOverTime is how long a started job takes to reach its worker.
const handOverTime = 100 * time.Nanosecond

func (s *simulator) start(j *job) {
	s.record(j, j.task.Device())
	j.attempt = attempt{device: j.task.Device(), startedAt: s.now, urgent: j.task.Urgent(), ordinary: !j.mayBeNeeded()}
	s.checkStart(j)
	j.state = Running
	s.running.add(j)
	s.setCharge(j, j.Memory)
	s.declared -= j.Memory
	s.starts++
	s.progressed = s.now
	s.after(handOverTime, func() { s.begin(j) })
}

func (s *simulator) setCharge(j *job, bytes int64) {
	d := &s.devices[j.attempt.device]
	d.charged += bytes - j.attempt.charge
	d.peak = max(d.peak, d.charged)
	s.declared += bytes - j.attempt.charge
	j.attempt.charge = bytes
}

func (s *simulator) begin(j *job) {
	if j.expired || j.cancelled || s.devices[j.attempt.device].lost {
		s.abandon(j)
		return
	}
	j.runs++
	s.after(j.host, func() { perform(j.function, j, func() { s.returned(j) }) })
}

func perform(a activity, j *job, done func()) {
	if a == nil {
		done()
		return
	}
	a(j, done)
}

func (s *simulator) abandon(j *job) {
	s.seen["a job is abandoned"]++
	var err error
	if j.expired {
		err = errCancelled
		j.cancelled = true
	}
	s.vacate(j)
	s.sched.Abandon(&j.task, err)
	s.dispatch()
	s.must(j.over || !j.cancelled, j, "a cancelled job that is abandoned ends")
}

func (s *simulator) returned(j *job) {
	j.attempt.returned = true
	j.attempt.merged = j.task.Merges() && j.work > 0 && !j.alone
	j.attempt.mayBePresumed = false
	s.progressed = s.now
	s.sched.Returned(&j.task, s.now-j.attempt.startedAt, j.attempt.merged)
	if j.work == 0 && j.hostFunction == nil {
		// The queue starts nothing between these two, for a job that has no commands.
		s.finish(j)
		return
	}
	s.dispatch()
	perform(j.hostFunction, j, func() { s.runCommands(j) })
}

func (s *simulator) runCommands(j *job) {
	d := &s.devices[j.attempt.device]
	d.busyUntil = max(d.busyUntil, s.now) + j.work*time.Duration(d.slowness)
	s.after(d.busyUntil-s.now, func() { s.finish(j) })
}

func (s *simulator) finish(j *job) {
	d := &s.devices[j.attempt.device]
	result := Result{HasOutputs: j.hasOutputs}
	switch {
	case d.lost:
		result = Result{Err: errLost, DeviceLost: true}
	case j.fails:
		result = Result{Err: errFailed}
	}
	repeats := d.lost && j.Repeatable && j.runs == 1 && !j.cancelled && s.healthy(j.allowedDevices()) != 0
	j.attempt.repeats = repeats
	if !repeats {
		j.expected = &result
		d.finished++
	}
	s.vacate(j)
	s.sched.Finish(&j.task, result)
	s.dispatch()
	s.must(j.over != repeats, j, "a job that has finished ends, unless it is repeated")
}

// vacate takes a job off its device, and passes its children on.
func (s *simulator) vacate(j *job) {
	s.setCharge(j, 0)
	s.declared += j.Memory
	s.running.remove(j)
	s.progressed = s.now
	j.state = Ready
	for _, child := range j.children {
		child.parent = nil
		if child.state != Blocked && j.parent != nil && child.adoptions < maxAdoptions {
			child.adoptions++
			s.seen["a child is adopted"]++
			child.parent = j.parent
			j.parent.children = append(j.parent.children, child)
		}
	}
	j.children = nil
}

func without[T comparable](all []T, one T) []T {
	i := slices.Index(all, one)
	return slices.Delete(all, i, i+1)
}

// jobSet is a set whose order is the same in every run.
type jobSet struct {
	jobs  []*job
	index map[*job]int
}

func (set *jobSet) add(j *job) {
	if set.index == nil {
		set.index = map[*job]int{}
	}
	set.index[j] = len(set.jobs)
	set.jobs = append(set.jobs, j)
}

func (set *jobSet) remove(j *job) {
	i := set.index[j]
	last := set.jobs[len(set.jobs)-1]
	set.jobs[i] = last
	set.index[last] = i
	set.jobs = set.jobs[:len(set.jobs)-1]
	delete(set.index, j)
}

// agenda is a heap of what is to happen, by time and then by when it was arranged.
type agenda struct {
	due  []*appointment
	made int
}

type appointment struct {
	at    time.Duration
	order int
	f     func()
}

func (a *agenda) Len() int      { return len(a.due) }
func (a *agenda) Swap(i, j int) { a.due[i], a.due[j] = a.due[j], a.due[i] }
func (a *agenda) Push(x any)    { a.due = append(a.due, x.(*appointment)) }

func (a *agenda) Less(i, j int) bool {
	x, y := a.due[i], a.due[j]
	return x.at < y.at || x.at == y.at && x.order < y.order
}

func (a *agenda) Pop() any {
	last := a.due[len(a.due)-1]
	a.due = a.due[:len(a.due)-1]
	return last
}
