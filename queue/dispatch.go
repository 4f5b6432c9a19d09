package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// lock locks the queue, and brings the scheduler up to date with everything, the inbox and the bundles included.
func (q *JobQueue) lock() {
	q.lockLeavingBundles(q.clock.read())
	q.seatAllLocked()
}

// lockLeavingBundles is lock for a caller that does not care which functions are running, and has just read the clock.
func (q *JobQueue) lockLeavingBundles(now time.Duration) {
	q.lockLeavingInbox(now)
	q.closeBacklogLocked()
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

// effects is what is left to do once the queue is unlocked.
type effects struct {
	// resolved holds the tasks whose group or map is to be told, and started those that need a worker.
	resolved, started chain
	// sealed holds those whose commands must be waited for.
	sealed chain
	// signals lists those that are to be closed, and answers those that are to be sent.
	signals *signal
	answers []answer
	// given lists the idle workers whose bundles have been filled.
	given *worker
	// calls holds whatever is rare.
	calls []func()
	// woke reports that a goroutine was woken.
	woke bool
}

// answer ends the wait of a submitter for room.
type answer struct {
	to  chan<- error
	err error
}

func (todo *effects) later(f func()) { todo.calls = append(todo.calls, f) }

// dispatchLocked takes from the scheduler every task that can start, and then its events.
func (q *JobQueue) dispatchLocked(w *worker) {
	todo := &q.todo
	q.unblockLocked(todo)
	q.startAllLocked(w, todo)
	if w != nil && len(w.bundle.tasks) == 0 && w.only == nil && !q.sched.Closed() {
		q.idle.add(w)
		q.openBacklogLocked()
		w.adoptLocked()
	}
	if q.backlogUnattendedLocked() {
		q.closeBacklogLocked()
		q.startAllLocked(nil, todo)
	}
	for e := range q.sched.Events {
		q.applyLocked(e.Kind, taskOf(e.Task), todo)
	}
	setIfChanged(&q.inbox.startsAtOnce, !q.wouldQueueLocked())
	q.endDrainsLocked(todo)
	setIfChanged(&q.spinning.quiet, q.sched.Live() <= 1)
}

func (q *JobQueue) startAllLocked(w *worker, todo *effects) {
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
			todo.started.push(t)
			if q.spareProcessors && q.idle.retiredAt != 0 && q.now-q.idle.retiredAt < patientSpin-stream.SpinFor {
				setIfChanged(&q.spinning.patient, true)
			}
			continue
		}
		t.hasWorker.Store(true)
		q.fillLocked(&taker.bundle, t)
		taker.nextGiven = todo.given
		todo.given = taker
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

// unlockAfterDispatch follows dispatchLocked.
func (q *JobQueue) unlockAfterDispatch() {
	todo := q.todo
	q.todo = effects{}
	q.setAlarmLocked()
	q.mu.Unlock()

	// A group that learns of a failure cancels its other tasks, some of which may be about to start.
	for t := todo.resolved.pop(); t != nil; t = todo.resolved.pop() {
		b := t.jobSet
		t.jobSet = nil
		b.resolved(t)
	}
	for w := todo.given; w != nil; w = todo.given {
		todo.given = w.nextGiven
		w.given.Store(true)
	}
	for t := todo.started.pop(); t != nil; t = todo.started.pop() {
		q.startWorker(t)
	}
	q.awaitCommands(todo.sealed)
	for s := todo.signals; s != nil; s = todo.signals {
		todo.signals = s.next
		s.next = nil
		close(s.closed)
	}
	for _, a := range todo.answers {
		a.to <- a.err
	}
	for _, call := range todo.calls {
		call()
	}
}
