package sched

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// teachFunctionTime runs enough functions of one length for the scheduler to expect more.
func (r *rig) teachFunctionTime(took time.Duration) {
	for range 1000 {
		t := r.running(normal)
		r.Returned(t, took, false)
		r.Finish(t, Result{})
	}
}

func TestShortFunctionsGetFewWorkers(t *testing.T) {
	for took, want := range map[time.Duration]int{100 * time.Nanosecond: 1, 2 * time.Microsecond: 4, 200 * time.Microsecond: 500} {
		r := newRig(t, Config{Workers: 500})
		r.teachFunctionTime(took)
		assert.False(t, r.WorkersBusy())
		r.submitMany(normal, 600)
		assert.Equal(t, want, len(r.startAll()), "functions of %v", took)
		assert.True(t, r.WorkersBusy())
	}
}

func TestTheThrottleSparesHighAndNeededTasks(t *testing.T) {
	r := newRig(t, Config{})
	r.teachFunctionTime(0)
	parent := r.running(normal)
	child := r.child(parent, normal)
	r.nothingStarts()

	r.running(Spec{Priority: High})
	r.WaitForTask(parent, child)
	r.starts(child)
}

func TestSlowFunctionsAfterQuickOnesAllStartOnceTheyStall(t *testing.T) {
	r := newRig(t, Config{})
	r.teachFunctionTime(0)
	r.submitMany(normal, 3000)
	require.Equal(t, 1, len(r.startAll()))
	require.Equal(t, r.now+recheckAfter, r.Deadline())

	r.pass(recheckAfter - 1)
	r.nothingStarts()
	r.pass(1)
	assert.Equal(t, 2999, len(r.startAll()))
	assert.Zero(t, r.Deadline())
}

func TestTheThrottleStaysWhileFunctionsKeepReturning(t *testing.T) {
	r := newRig(t, Config{})
	r.teachFunctionTime(0)
	r.submitMany(normal, 100)
	for range minReturns {
		started := r.startAll()
		require.Len(t, started, 1)
		r.Returned(started[0], 0, false)
	}
	require.Len(t, r.startAll(), 1)
	r.pass(recheckAfter)
	r.nothingStarts()
}

func TestOnlyNeededAndHighTasksTakeALentWorker(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	target := r.running(normal)
	r.Returned(target, time.Millisecond, false)
	r.WaitForTask(r.running(normal), target)
	r.submit(normal)
	r.nothingStarts()
	r.running(Spec{Priority: High})
}

func TestAHighTaskOnALentWorkerDoesNotKeepItWhileItWaits(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	target := r.running(normal)
	r.Returned(target, time.Millisecond, false)
	owner := r.running(normal)
	r.WaitForTask(owner, target)
	r.WaitForTask(r.running(Spec{Priority: High}), target)
	r.finish(owner)
	r.running(normal)
}
