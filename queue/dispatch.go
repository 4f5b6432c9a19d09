package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// lock locks the queue, and brings the scheduler up to date with everything, the inbox included.
func (q *JobQueue) lock() { q.lockAt(stream.Now()) }

// lockAt is lock for a caller that has just read the clock.
func (q *JobQueue) lockAt(now time.Duration) {
	q.lockLeavingInbox(now)
	q.closeInboxLocked()
}

// lockLeavingInbox is lockAt for a caller that only ends tasks or their functions.
// That takes no place in the queue, so the inbox can stay open.
func (q *JobQueue) lockLeavingInbox(now time.Duration) {
	q.mu.Lock()
	q.catchUpLocked(now)
}

func (q *JobQueue) catchUpLocked(now time.Duration) {
	q.now = max(q.now, now)
	q.sched.Advance(now)
	for _, d := range q.devices {
		if err := d.dev.Err(); err != nil {
			q.sched.DeviceDown(d.index, err)
		}
	}
}

// unlock starts every task that can start, and unlocks the queue.
func (q *JobQueue) unlock() { q.unlockFor(nil) }

// unlockFor is unlock by a worker that wants another task, if w is set.
func (q *JobQueue) unlockFor(w *worker) {
	var todo effects
	q.dispatchLocked(w, &todo)
	q.unlockWith(&todo)
	if w != nil {
		w.wokeOthers = todo.woke
	}
}

// effects is what is left to do once the queue is unlocked.
type effects struct {
	// resolved holds the tasks whose group or map is to be told, and started those that need a worker.
	resolved, started chain
	// calls holds whatever is rare.
	calls []func()
	// woke reports that a goroutine was woken.
	woke bool
}

func (todo *effects) later(f func()) { todo.calls = append(todo.calls, f) }

// dispatchLocked takes from the scheduler every task that can start, and then its events.
func (q *JobQueue) dispatchLocked(w *worker, todo *effects) {
	q.startAllLocked(w, todo)
	if w != nil && w.own == nil && !q.sched.Closed() {
		q.idle.add(w)
	}
	if q.inboxUnattendedLocked() {
		q.closeInboxLocked()
		q.startAllLocked(nil, todo)
	}
	for e := range q.sched.Events {
		q.applyLocked(e.Kind, taskOf(e.Task), todo)
	}
	q.endDrainsLocked(todo)
	q.spinning.setQuiet(q.sched.Live() <= 1)
}

func (q *JobQueue) startAllLocked(w *worker, todo *effects) {
	for {
		q.refillLocked()
		next := q.sched.Next()
		if next == nil {
			return
		}
		t := taskOf(next)
		if w != nil && w.own == nil {
			w.own = t
			continue
		}
		taker := q.idle.take()
		t.taker.Store(taker)
		todo.started.push(t)
	}
}

func (q *JobQueue) applyLocked(kind sched.EventKind, t *task, todo *effects) {
	switch kind {
	case sched.Admitted:
		if t.answer != nil {
			t.submitted = q.now
			t.answerLocked(nil, todo)
		}
		q.totals.admit(t)
		q.watchLocked(t, todo)
	case sched.Refused:
		t.answerLocked(t.Result().Err, todo)
	case sched.Interrupted:
		cause := t.Result().Err
		t.cancelled.Store(&cause)
		if j := t.attempt.Load(); j != nil {
			todo.later(j.cancelContext)
		}
	case sched.Repeated:
		q.totals.repeated++
	case sched.Resolved:
		q.resolveLocked(t, todo)
	}
}

func (t *task) answerLocked(err error, todo *effects) {
	t.answer <- err
	t.answer = nil
	todo.woke = true
}

func (q *JobQueue) resolveLocked(t *task, todo *effects) {
	q.watches.forget(t, todo)
	t.ctx = nil
	t.total = max(0, q.now-t.submitted)
	t.body().end(t.Result().Err == nil)
	q.totals.resolve(t, q.now)
	if w := q.engine.Timeline; w != nil {
		q.closing.tracing.Go(func() { t.trace(w) })
	}
	if hadWaiters := t.publish(); hadWaiters {
		todo.woke = true
	}
	if t.jobSet != nil {
		todo.resolved.push(t)
		todo.woke = true
	}
}

// unlockWith follows dispatchLocked.
func (q *JobQueue) unlockWith(todo *effects) {
	q.setAlarmLocked()
	q.mu.Unlock()

	// A group that learns of a failure cancels its other tasks, some of which may be about to start.
	for t := todo.resolved.pop(); t != nil; t = todo.resolved.pop() {
		b := t.jobSet
		t.jobSet = nil
		b.resolved(t)
	}
	for t := todo.started.pop(); t != nil; t = todo.started.pop() {
		if taker := t.taker.Load(); taker != nil {
			taker.given.Store(t)
		} else {
			q.startWorker(t)
		}
	}
	for _, call := range todo.calls {
		call()
	}
}

// alarm wakes the queue when only time has passed.
type alarm struct {
	timer *time.Timer
	// at is zero while it is not set.
	at time.Duration
}

func (q *JobQueue) setAlarmLocked() {
	at := earliest(q.sched.Deadline(), q.inbox.closesAt)
	a := &q.alarm
	if earliest(at, a.at) == a.at {
		return
	}
	a.at = at
	if a.timer == nil {
		a.timer = time.AfterFunc(at-q.now, q.ring)
	} else {
		a.timer.Reset(at - q.now)
	}
}

// earliest returns the earlier of two times, of which zero means never.
func earliest(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func (q *JobQueue) ring() {
	q.lock()
	q.alarm.at = 0
	q.sched.Tick()
	q.unlock()
}
