package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// lock locks the queue, and brings the scheduler up to date with everything, the inbox and the bundles included.
func (q *JobQueue) lock() {
	q.lockLeavingBundles(q.clock.read())
	q.seatAllLocked()
}

// lockLeavingBundles is lock for a caller that does not care which functions are running, and has just read the clock.
func (q *JobQueue) lockLeavingBundles(now time.Duration) {
	q.lockLeavingInbox(now)
	q.closeIntakeLocked()
}

// lockLeavingInbox is lockLeavingBundles for a caller that only ends tasks or their functions.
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
	q.dispatchLocked(w)
	if w != nil {
		w.wokeOthers = q.todo.woke
	}
	q.unlockAfterDispatch()
}

// dispatchLocked takes from the scheduler every task that can start, and then its events.
func (q *JobQueue) dispatchLocked(w *worker) {
	q.unblockLocked()
	q.startAllLocked(w)
	if w != nil && len(w.bundle.tasks) == 0 && w.only == nil && !q.sched.Closed() {
		q.idle.add(w)
		q.openIntakeLocked()
		w.adoptLocked()
	}
	if q.intakeUnattendedLocked() {
		q.closeIntakeLocked()
		q.startAllLocked(nil)
	}
	for e := range q.sched.Events {
		q.applyLocked(e.Kind, taskOf(e.Task))
	}
	setIfChanged(&q.inbox.startsAtOnce, !q.wouldQueueLocked())
	q.endDrainsLocked()
	setIfChanged(&q.spinning.quiet, q.sched.Live() <= 1)
}

func (q *JobQueue) startAllLocked(w *worker) {
	for {
		q.refillLocked()
		next := q.sched.Next()
		if next == nil {
			return
		}
		t := taskOf(next)
		if t.Alone() && !q.devices[t.Device()].dev.Traits.GoMemory {
			q.lone = loneTask{t, q.now + bundleOverdue}
		}
		if w != nil && w.only == t {
			w.bundle.start(t)
			continue
		}
		if w != nil && w.only == nil && len(w.bundle.tasks) == 0 {
			q.fillLocked(&w.bundle, t)
			continue
		}
		taker := q.idle.take()
		if taker == nil {
			q.todo.started.push(t)
			q.missedWorkerLocked()
			continue
		}
		t.hasWorker.Store(true)
		q.fillLocked(&taker.bundle, t)
		taker.nextGiven = q.todo.given
		q.todo.given = taker
	}
}

func (q *JobQueue) applyLocked(kind sched.EventKind, t *task) {
	switch kind {
	case sched.Admitted:
		if t.answer != nil {
			t.submitted = q.now
			t.answerLocked(nil, &q.todo)
		}
		q.totals.admit(t)
		q.watchLocked(t)
	case sched.Refused:
		t.answerLocked(t.Result().Err, &q.todo)
	case sched.Interrupted:
		cause := t.Result().Err
		t.cancelled.Store(&cause)
		if j := t.attempt.Load(); j != nil {
			q.todo.later(j.cancelContext)
		}
	case sched.Repeated:
		q.totals.repeated++
	case sched.Resolved:
		q.resolveLocked(t)
	}
}

func (t *task) answerLocked(err error, todo *effects) {
	todo.answers = append(todo.answers, answer{t.answer, err})
	t.answer = nil
	todo.woke = true
}

func (q *JobQueue) resolveLocked(t *task) {
	todo := &q.todo
	q.watches.forget(t, todo)
	if q.lone.task == t {
		q.lone = loneTask{}
	}
	t.ctx = nil
	t.total = max(0, q.now-t.submitted)
	t.body.end(t.Result().Err == nil)
	q.totals.resolve(t, q.now)
	if w := q.engine.Timeline; w != nil {
		q.closing.tracing.Go(func() { t.trace(w) })
	}
	t.publish(todo)
	if t.jobSet != nil {
		todo.resolved.push(t)
		todo.woke = true
	}
}
