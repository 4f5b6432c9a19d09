package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
)

// maxAttempts keeps a job that is itself what ruins devices from ruining them all.
const maxAttempts = 2

// abandon gives up j, whose function has not run, and returns the worker's next job.
func (q *JobQueue) abandon(j *Job, h *handoff) *Job {
	t := j.task
	q.mu.Lock()
	q.leaveLocked(j)
	q.vacateLocked(j)
	if err := cmp.Or(t.cancelled, t.ctx.Err()); err != nil {
		q.resolveLocked(t, err)
	} else {
		q.readyLocked(t, true) // its device has gone down
	}
	q.unblockLocked()
	return q.nextAndUnlock(h)
}

// returned takes the result of j's function, and returns the worker's next job.
func (q *JobQueue) returned(j *Job, err error, h *handoff) *Job {
	j.task.host = clock() - j.task.started
	if j.err = err; errors.Is(err, devices.ErrNoImage) && len(q.posts) > 1 && !j.task.pinned {
		j.err = fmt.Errorf("%w (a job goes to a device that runs its JobOptions.Programs, by default all that are open)", err)
	}
	s, last := j.seal()
	if s == nil {
		j.release()
		q.mu.Lock()
		q.tookLocked(j.task.host)
		q.leaveLocked(j)
		q.endLocked(j)
		return q.nextAndUnlock(h)
	}
	// The worker leaves first, since the job may end at once.
	took := clock() - j.task.started
	q.mu.Lock()
	q.tookLocked(took)
	if q.leaveLocked(j); j.merged {
		j.post.merged++
	}
	next := q.nextAndUnlock(h)
	if !s.After(last, (*finisher)(j), false) {
		(*finisher)(j).Wake()
		return next
	}
	// A waiter that spins does the scheduler's work, and calls it when it gives up.
	if j.awaited.Store(s); q.spinner.Load() != j.task {
		s.sched.watch(s)
	}
	return next
}

func (q *JobQueue) tookLocked(d time.Duration) {
	q.functionTime += (min(d, time.Millisecond) - q.functionTime) / 64
	q.returns++
}

// finisher is a job that waits for its commands.
type finisher Job

// Wake ends the job.
func (f *finisher) Wake() { wakeAll([]device.Waiter{f}) }

// wakeAll wakes the waiters of one stream. Jobs end last, and together, under one lock.
func wakeAll(waiters []device.Waiter) {
	var q *JobQueue
	for _, w := range waiters {
		if f, ok := w.(*finisher); ok {
			(*Job)(f).release()
			q = f.task.q // a stream serves one queue
		} else {
			w.Wake()
		}
	}
	if q == nil {
		return
	}
	q.mu.Lock()
	for _, w := range waiters {
		if f, ok := w.(*finisher); ok {
			q.endLocked((*Job)(f))
		}
	}
	q.unlockAndStart()
}

// vacateLocked frees j's room on its device.
func (q *JobQueue) vacateLocked(j *Job) {
	t, p := j.task, j.post
	if p.inFlight--; j.merged {
		p.merged--
	}
	p.reserved -= t.memory
	t.state = taskNew
	t.attempt.Store(nil)
	q.noteDownLocked()
}

// endLocked resolves a released job, or queues it again if its device was lost.
func (q *JobQueue) endLocked(j *Job) {
	t, p := j.task, j.post
	q.vacateLocked(j)
	t.post, t.outputs = p, j.outputs
	again := errors.Is(j.err, devices.ErrDeviceLost) && q.down&p.set != 0 && t.can&^q.down != 0
	if again && t.repeatable && t.attempts < maxAttempts && t.cancelled == nil {
		q.totals.repeated++
		q.readyLocked(t, true)
	} else {
		q.resolveLocked(t, j.err)
		p.finishedOne(t.submitted + t.total)
	}
	q.unblockLocked()
}

func (q *JobQueue) cancel(t *task, cause error) {
	q.mu.Lock()
	q.cancelLocked(t, cause)
	q.unblockLocked()
	q.unlockAndStart()
}

func (q *JobQueue) cancelLocked(t *task, cause error) {
	switch t.state {
	case taskBlocked:
		q.blocked.remove(t)
		t.answerLocked(cause)
	case taskWaiting, taskReady:
		q.resolveLocked(t, cause)
	case taskNew, taskRunning:
		if t.cancelled == nil {
			t.cancelled = cause
		}
		if j := t.attempt.Load(); j != nil {
			j.cancel(t.cancelled)
		}
	}
}

// resolveLocked ends a live task that is not running, and acts on its dependants.
func (q *JobQueue) resolveLocked(t *task, err error) {
	q.unlistLocked(t)
	q.live.remove(t)
	q.inbox.places.Add(-1)
	q.declared -= t.memory
	q.watches.forget(t)
	t.parent.returnChildSlot()
	for _, need := range t.needs {
		if i := slices.Index(need.dependants, t); i >= 0 {
			need.dependants[i] = nil
		}
	}
	t.body.end(err == nil)
	dependants := t.dependants
	t.ctx, t.parent, t.needs, t.dependants = nil, nil, nil, nil
	t.state, t.err, t.total = taskResolved, err, clock()-t.submitted
	q.totals.record(t)
	if w := q.config.Timeline; w != nil {
		t.trace(w)
	}
	t.resolved.Store(true)
	if t.done != nil {
		close(t.done)
		q.woke = true
	}
	if t.onResolve != nil {
		t.onResolve(t)
		q.woke = true
	}
	for _, d := range dependants {
		switch {
		case d == nil || d.state != taskWaiting:
		case err != nil:
			q.resolveLocked(d, t.asDependency())
		default:
			if d.unmet--; d.unmet == 0 {
				q.releaseLocked(d)
			}
		}
	}
	for len(q.drains) > 0 && (q.live.first == nil || q.live.first.id > q.drains[0].upTo) {
		close(q.drains[0].done)
		q.drains, q.woke = slices.Delete(q.drains, 0, 1), true
	}
	q.finishIfEmptyLocked()
}

// wasCancelled tells a job that was stopped from one that failed.
func wasCancelled(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errQueueClosed)
}
