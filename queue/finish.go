package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// abandon gives back a task whose function was not run. err is that of its context.
func (q *JobQueue) abandon(j *Job, err error, w *worker) {
	q.lockLeavingInbox(stream.Now())
	j.task.attempt.Store(nil)
	q.sched.Abandon(&j.task.Task, err)
	q.unlockFor(w)
}

// functionReturned frees j's worker. If w is set, that worker wants another task.
func (q *JobQueue) functionReturned(j *Job, err error, w *worker) {
	t := j.task
	now := stream.Now()
	t.host = now - t.started
	j.result.Err = err
	hasCommands, merged := j.seal()
	if !hasCommands {
		j.release(j.lease.Fault())
		q.lockLeavingInbox(now)
		q.sched.Returned(&t.Task, t.host, false)
		q.finishLocked(j)
		q.unlockFor(w)
		return
	}

	now = stream.Now()
	q.lockLeavingInbox(now)
	q.sched.Returned(&t.Task, now-t.started, merged)
	if j.lease.WaitsForOthers() {
		q.sched.HeldOnHost(&t.Task)
	}
	q.unlockFor(w)
	t.sealed.Store(j.lease)
	// From here on the job may end at any moment.
	j.lease.Wait()
	// A waiter that spins does the poller's work, and calls the poller when it gives up.
	if merged || !q.spinning.isFor(t) {
		j.lease.Watch()
	}
}

// leasesFinished ends jobs whose commands have finished. Those that succeeded end under one lock.
func (q *JobQueue) leasesFinished(leases []*stream.Lease) {
	var succeeded chain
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
	q.lockLeavingInbox(stream.Now())
	for t := succeeded.pop(); t != nil; t = succeeded.pop() {
		q.finishLocked(t.attempt.Load())
	}
	q.unlock()
}

func (q *JobQueue) finishFailed(j *Job, fault error) {
	j.release(fault)
	q.lockLeavingInbox(stream.Now())
	q.finishLocked(j)
	q.unlock()
}

// finishLocked follows j.release.
func (q *JobQueue) finishLocked(j *Job) {
	if j.lease != nil {
		j.task.sealed.Store(nil)
	}
	j.task.attempt.Store(nil)
	q.sched.Finish(&j.task.Task, j.result)
}

// release settles the result of a job whose commands have finished, and frees what it took.
func (j *Job) release(fault error) {
	if j.result.Err != nil || fault != nil {
		j.result = j.failure(j.result.Err, fault)
	}
	j.task.outputs = j.memory.release(j.result.Err == nil)
	j.result.HasOutputs = len(j.task.outputs) > 0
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
