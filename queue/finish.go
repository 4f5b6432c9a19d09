package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// awaitCommands has the tasks, whose functions have returned, ended when their commands have finished.
func (q *JobQueue) awaitCommands(tasks chain) {
	var waits stream.WaitList
	for t := tasks.pop(); t != nil; t = tasks.pop() {
		j := t.attempt.Load()
		if j.outcome != enqueued {
			waits.Add(j.lease(), j.outcome == merged)
			continue
		}
		t.sealed.Store(j.lease())
		// A waiter that spins does the poller's work, and calls the poller when it gives up.
		waits.Add(j.lease(), !q.spinning.isFor(t))
	}
	waits.Flush()
}

// leasesFinished ends jobs whose commands have finished. Those that succeeded end under one lock.
func (q *JobQueue) leasesFinished(leases []*stream.Lease) {
	var succeeded chain
	for _, l := range leases {
		hot.Prefetch(l)
	}
	for _, l := range leases {
		hot.Prefetch((*Job)(l.Borrower().(*borrower)))
	}
	for _, l := range leases {
		j := (*Job)(l.Borrower().(*borrower))
		hot.Prefetch(j.task)
		hot.Prefetch(&j.parts.Load().memory)
	}
	for _, l := range leases {
		j := (*Job)(l.Borrower().(*borrower))
		if fault := l.Fault(); fault != nil || j.result.Err != nil {
			// The caller must not block, and the error's methods may.
			go q.finishFailed(j, fault)
			continue
		}
		j.release(nil)
		succeeded.push(j.task)
	}
	if succeeded.first == nil {
		return
	}
	q.lockLeavingInbox(q.clock.read())
	for t := succeeded.pop(); t != nil; t = succeeded.pop() {
		q.finishLocked(t.attempt.Load())
	}
	q.unlock()
}

func (q *JobQueue) finishFailed(j *Job, fault error) {
	j.release(fault)
	q.lockLeavingInbox(q.clock.read())
	q.finishLocked(j)
	q.unlock()
}

// finishLocked follows j.release.
func (q *JobQueue) finishLocked(j *Job) {
	t := j.task
	if j.outcome == enqueued {
		t.sealed.Store(nil)
	}
	if j.outcome != ended && j.lease().Fused() {
		q.totals.fused++
	}
	if t.rides && j.result.Err == nil {
		q.stopRidingLocked(t)
		q.riderSucceededLocked(t, j)
		return
	}
	if t.rides {
		q.seatRidingLocked(t)
	}
	t.attempt.Store(nil)
	q.sched.Finish(&t.Task, j.result)
}

// release settles the result of a job whose commands have finished, and frees what it took.
func (j *Job) release(fault error) {
	if j.result.Err != nil || fault != nil {
		j.result = j.failure(j.result.Err, fault)
	}
	if p := j.parts.Load(); p != noParts {
		if outputs := p.memory.release(j.result.Err == nil); len(outputs) > 0 {
			j.task.outputs = new(outputs)
			j.result.HasOutputs = true
		}
		p.unpinAll()
	}
	j.detachContext()
}

// failure makes a result of the function's error and the commands' fault. Either
// may wrap a user's error, whose methods may panic, as those of a nil pointer do.
func (j *Job) failure(err, fault error) (r sched.Result) {
	panicked := guard.Call(func() { r = classify(j.explain(err), fault) })
	if panicked == nil {
		return r
	}
	return classify(guard.Broken(cmp.Or(err, fault), panicked), j.device.dev.Lost())
}

// explain adds a hint to the error of a job that was placed where its kernel does not run.
func (j *Job) explain(err error) error {
	if len(j.task.q.devices) > 1 && !j.task.Pinned && errors.Is(err, devices.ErrNoImage) {
		return fmt.Errorf("%w (a job goes to a device that runs its JobOptions.Programs, by default all that are open)", err)
	}
	return err
}

func classify(err, fault error) sched.Result {
	switch {
	case err == nil:
		err = fault
	case fault != nil && !errors.Is(err, fault):
		err = errors.Join(err, fault)
	}
	return sched.Result{
		Err:        err,
		Cancelled:  errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, sched.ErrClosed),
		DeviceLost: errors.Is(err, devices.ErrDeviceLost),
	}
}
