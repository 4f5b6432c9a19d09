package sched

import (
	"runtime/debug"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
)

// longChain returns 100,000 tasks that each depend on the one before. Until the
// test ends, a stack that is deep enough to follow them by recursion is fatal.
func (r *rig) longChain(first *Task) []*Task {
	before := debug.SetMaxStack(1 << 20)
	r.t.Cleanup(func() { debug.SetMaxStack(before) })
	chain := []*Task{r.dependant(normal, first)}
	for len(chain) < 100_000 {
		chain = append(chain, r.dependant(normal, chain[len(chain)-1]))
	}
	return chain
}

func TestALongChainOfDependantsFailsWithOneErrorAndNoRecursion(t *testing.T) {
	r := newRig(t, Config{})
	first := r.running(Spec{Name: "load"})
	chain := r.longChain(first)
	r.finishWith(first, Result{Err: errFailed})

	results := map[Result]int{}
	for _, task := range chain {
		results[task.Result()]++
	}
	require.Equal(t, 1, len(results))
	err := chain[0].Result().Err
	assert.ErrorIs(t, err, errFailed)
	assert.EqualError(t, err, `job "load", which this one depends on, failed: the job failed`)
	requireEmpty(t, r.Scheduler)
}

func TestAWaitReachesTheStartOfALongChainWithNoRecursion(t *testing.T) {
	r := newRig(t, Config{Workers: 1})
	waiter := r.running(normal)
	first := r.submit(normal)
	chain := r.longChain(first)
	r.WaitForTask(waiter, chain[len(chain)-1])
	r.starts(first)
}

func TestADependantOfACancelledTaskIsCancelled(t *testing.T) {
	r := newRig(t, Config{})
	first := r.submit(normal)
	early := r.dependant(normal, first)
	r.Cancel(first, errCancelled)
	late := r.dependant(normal, first)
	for _, task := range []*Task{early, late} {
		assert.True(t, task.Result().Cancelled)
		assert.EqualError(t, task.Result().Err, "a job that this one depends on failed: the job was cancelled")
	}
}

func TestCancelledDependantsLeaveNothingBehind(t *testing.T) {
	r := newRig(t, Config{})
	slow := r.running(normal)
	var cancelled []weak.Pointer[Task]
	for range 1000 {
		task := r.dependant(normal, slow, slow)
		r.Cancel(task, errCancelled)
		cancelled = append(cancelled, weak.Make(task))
	}
	r.takeEvents()
	assert.Zero(t, slow.links.memberships.Len())
	assert.Zero(t, reachable(cancelled, r, slow))
}

func TestADependantDoesNotKeepItsEndedDependenciesReachable(t *testing.T) {
	r := newRig(t, Config{})
	first := r.running(normal)
	second := r.dependant(normal, first)
	r.finish(first)
	r.takeEvents()
	assert.Zero(t, reachable([]weak.Pointer[Task]{weak.Make(first)}, r, second))
}

func TestADependantFollowsTheFirstListedOutputUnlessItIsPinned(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 3)})
	after := []*Task{r.running(Spec{Devices: Only(0)}), r.running(Spec{Devices: Only(1)}), r.running(Spec{Devices: Only(2)})}
	follower := r.dependant(normal, after...)
	pinned := r.dependant(Spec{Priority: Normal, Devices: Only(0), Pinned: true}, after...)
	unable := r.dependant(Spec{Priority: Normal, Devices: Only(0) | Only(2)}, after...)
	r.finishWith(after[2], Result{HasOutputs: true})
	r.finishWith(after[1], Result{HasOutputs: true})
	r.nothingStarts()

	r.finish(after[0])
	assert.Equal(t, 1, r.starts(follower).Device())
	assert.Equal(t, 0, r.starts(pinned).Device())
	assert.ErrorIs(t, unable.Result().Err, devices.ErrBadArgument)
}
