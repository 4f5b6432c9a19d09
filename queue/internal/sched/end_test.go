package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// loseUnder has a running task fail with its device.
func (r *rig) loseUnder(t *Task) {
	r.DeviceDown(t.Device(), errLost)
	r.finishWith(t, Result{Err: errLost, DeviceLost: true})
}

func TestARepeatableTaskRunsOnceMoreAndAheadOfOthers(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 3)})
	task := r.running(Spec{Priority: Normal, Repeatable: true})
	r.submit(normal)
	r.loseUnder(task)
	r.loseUnder(r.starts(task))
	assert.Equal(t, []EventKind{Admitted, Repeated, Resolved}, r.takeEvents()[task])
	assert.ErrorIs(t, task.Result().Err, errLost)
}

func TestLosingADeviceFailsTheTasksThatHaveNoOther(t *testing.T) {
	r := newRig(t, Config{Devices: gpus(100, 2)})
	stranded := r.submit(Spec{Devices: Only(0)})
	movable := r.submit(normal)
	r.DeviceDown(0, errLost)

	assert.ErrorIs(t, stranded.Result().Err, errLost)
	assert.ErrorIs(t, r.Submit(r.task(Spec{Devices: Only(0)}), Request{}), errLost)
	assert.Equal(t, 1, r.starts(movable).Device())
}

func TestARunningTaskIsInterruptedOnceAndEndsAsItsRunDoes(t *testing.T) {
	r := newRig(t, Config{})
	task := r.running(normal)
	r.Cancel(task, errCancelled)
	r.Cancel(task, errFailed)
	assert.ErrorIs(t, task.Result().Err, errCancelled)

	r.finish(task)
	r.Cancel(task, errCancelled)
	assert.Equal(t, []EventKind{Admitted, Interrupted, Resolved}, r.takeEvents()[task])
	assert.Zero(t, task.Result())
}

func TestAnAbandonedTaskKeepsItsPlaceUnlessItIsCancelled(t *testing.T) {
	r := newRig(t, Config{})
	task := r.running(normal)
	r.submit(normal)
	r.Abandon(task, nil)
	r.Abandon(r.starts(task), errCancelled)
	assert.Equal(t, Result{Err: errCancelled, Cancelled: true}, task.Result())
	assert.False(t, task.Ran())
}
