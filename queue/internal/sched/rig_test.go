package sched

import (
	"cmp"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// rig drives a scheduler step by step.
type rig struct {
	*Scheduler
	t *testing.T
}

// ample fills in what c leaves out, with bounds that are never reached and one device.
func ample(c Config) Config {
	c.MaxJobs = cmp.Or(c.MaxJobs, math.MaxInt)
	c.Workers = cmp.Or(c.Workers, math.MaxInt)
	c.InFlight = cmp.Or(c.InFlight, math.MaxInt)
	if c.Devices == nil {
		c.Devices = gpus(1<<40, 1)
	}
	return c
}

func gpus(memory int64, n int) []DeviceConfig {
	all := make([]DeviceConfig, n)
	for i := range all {
		all[i].Memory = memory
	}
	return all
}

func newRig(t *testing.T, c Config) *rig {
	r := &rig{NewScheduler(ample(c)), t}
	r.Advance(time.Second)
	return r
}

var (
	errFailed    = errors.New("the job failed")
	errCancelled = errors.New("the job was cancelled")
	errLost      = errors.New("the device was lost")
)

var priorityNames = [...]string{High: "High", Normal: "Normal", Low: "Low"}

var normal = Spec{Priority: Normal}

func sized(memory int64) Spec { return Spec{Priority: Normal, Memory: memory} }

// task lets a task run on every device, unless spec names some.
func (r *rig) task(spec Spec) *Task {
	spec.Devices = cmp.Or(spec.Devices, Only(len(r.devices.all))-1)
	return &Task{Spec: spec}
}

// request submits a task that may be blocked.
func (r *rig) request(spec Spec, request Request) *Task {
	r.t.Helper()
	t := r.task(spec)
	request.Block = true
	require.NoError(r.t, r.Submit(t, request))
	return t
}

func (r *rig) submit(spec Spec) *Task { return r.request(spec, Request{}) }

func (r *rig) submitMany(spec Spec, n int) (tasks []*Task) {
	for range n {
		tasks = append(tasks, r.submit(spec))
	}
	return tasks
}

func (r *rig) child(parent *Task, spec Spec) *Task { return r.request(spec, Request{Parent: parent}) }

func (r *rig) dependant(spec Spec, after ...*Task) *Task {
	return r.request(spec, Request{After: after})
}

// starts requires that want is the next task to start, and returns it.
func (r *rig) starts(want *Task) *Task {
	r.t.Helper()
	got := r.Next()
	require.NotNil(r.t, got, "no task starts")
	require.True(r.t, got == want, "%+v starts, and not %+v", got.Spec, want.Spec)
	return want
}

func (r *rig) nothingStarts() {
	r.t.Helper()
	require.True(r.t, r.Next() == nil, "a task starts")
}

// running submits a task and starts it.
func (r *rig) running(spec Spec) *Task {
	r.t.Helper()
	return r.starts(r.submit(spec))
}

func (r *rig) startAll() (started []*Task) {
	for t := r.Next(); t != nil; t = r.Next() {
		started = append(started, t)
	}
	return started
}

// finishWith ends a running task whose function was too slow to be throttled.
func (r *rig) finishWith(t *Task, result Result) {
	if !t.run.returned {
		r.Returned(t, time.Millisecond, false)
	}
	r.Finish(t, result)
}

func (r *rig) finish(t *Task) { r.finishWith(t, Result{}) }

// pass lets time pass, and ticks.
func (r *rig) pass(d time.Duration) {
	r.Advance(r.now + d)
	r.Tick()
}

// teachPace runs n tasks of one length on a device, one after another.
func (r *rig) teachPace(device int, each time.Duration, n int) {
	for range n {
		t := r.running(Spec{Priority: Normal, Devices: Only(device)})
		r.pass(each)
		r.finish(t)
	}
}

// takeEvents returns the kinds of event that each task has had since the last call.
func (r *rig) takeEvents() map[*Task][]EventKind {
	kinds := map[*Task][]EventKind{}
	for e := range r.Events {
		kinds[e.Task] = append(kinds[e.Task], e.Kind)
	}
	return kinds
}

// isUnlinked reports whether t refers to no other task, and is on no list.
func isUnlinked(t *Task) bool {
	if t.queueNode.Listed() || t.liveNode.Listed() || t.class != nil || t.claims {
		return false
	}
	l := t.links
	return l == nil || l.memberships.Len() == 0 && l.demands == demandCounts{} && l.after == nil && l.dependencies == nil &&
		l.waits.Len() == 0 && l.activeWaits == 0 && l.family == nil && l.children == nil
}

// requireEmpty requires that every count in s is zero, and that it holds no task.
func requireEmpty(t *testing.T, s *Scheduler) {
	t.Helper()
	require.Zero(t, s.admission.live)
	require.Zero(t, s.Live())
	require.Zero(t, s.admission.blocked)
	require.Zero(t, s.admission.blockedCount)
	require.Zero(t, s.admission.declared)
	require.Zero(t, s.waiting)
	require.Zero(t, s.ready.len)
	require.Zero(t, s.ready.inLane)
	require.Zero(t, s.ready.busy)
	for _, c := range s.ready.classes {
		require.Equal(t, class{devices: c.devices}, *c)
	}
	require.Zero(t, [...]int{s.workers.running, s.workers.lent, s.workers.ordinary})
	require.Zero(t, s.parents.undecided)
	require.Zero(t, s.justEnded.Len()+s.staleSets.Len())
	for _, d := range s.devices.all {
		require.Zero(t, d.rooms)
		require.Equal(t, ledger{limit: d.limit}, d.ledger)
	}
}
