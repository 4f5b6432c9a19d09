package queue

import (
	"runtime"
	"slices"
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// idleWorkers holds the workers that are waiting for a task. The queue's mutex guards it.
type idleWorkers struct {
	workers []*worker
	limit   int
	// retiredAt is when the last one gave up.
	retiredAt time.Duration
}

// add lists w, unless there are enough.
func (l *idleWorkers) add(w *worker) {
	if len(l.workers) < l.limit {
		l.workers = append(l.workers, w)
		w.idle = true
	}
}

// take returns the worker that has been idle for the shortest time, or nil.
func (l *idleWorkers) take() *worker {
	last := len(l.workers) - 1
	if last < 0 {
		return nil
	}
	w := l.workers[last]
	l.workers = l.workers[:last]
	return w
}

// remove reports false if somebody has taken w.
func (l *idleWorkers) remove(w *worker) bool {
	i := slices.Index(l.workers, w)
	if i >= 0 {
		l.workers = slices.Delete(l.workers, i, i+1)
	}
	return i >= 0
}

// awaitTasks spins while w is on the idle list. It reports false if w was given nothing.
func (w *worker) awaitTasks() bool {
	q := w.q
	w.spare = new(Job)
	w.spare.parts.Store(new(jobParts))
	defer w.abandonAdopted()
	start, limit := stream.Now(), q.spinning.limit()
	for !w.given.Load() {
		now := stream.Now()
		if ended := w.pollAdopted(); ended {
			start = now
		}
		if now-start > limit {
			if retired := w.retire(); retired {
				return false
			}
		}
		q.collectInbox()
		// A patient worker does not yield, since it would go on on another processor.
		tired := now-start > limit/2 && limit < patientSpin
		if tired || !q.spareProcessors || w.wokeOthers {
			w.wokeOthers = false
			runtime.Gosched()
		}
	}
	w.given.Store(false)
	return true
}

// adoptLocked has an idle worker see to the end of the lone job that it has just
// run. All that the job has used is in its cache, and would have to move to a waiter's.
func (w *worker) adoptLocked() {
	q := w.q
	t := q.todo.sealed.first
	if !w.idle || !q.spareProcessors || t == nil || q.sched.Live() > 1 {
		return
	}
	if j := t.attempt.Load(); j.outcome == enqueued && !j.device.dev.Traits.GoMemory {
		j.outcome = adopted
		w.adopted = j
	}
}

// pollAdopted reports whether it has found the commands finished.
func (w *worker) pollAdopted() bool {
	if w.adopted == nil || !w.adopted.lease().Poll() {
		return false
	}
	w.adopted = nil
	return true
}

func (w *worker) abandonAdopted() {
	if j := w.adopted; j != nil {
		w.adopted = nil
		j.lease().Watch()
	}
}

// retire takes w off the idle list, and reports false if it is about to be given a task.
func (w *worker) retire() bool {
	now := w.q.clock.read()
	w.q.lockLeavingInbox(now)
	defer w.q.unlock()
	if listed := w.q.idle.remove(w); !listed {
		return false
	}
	if len(w.q.idle.workers) == 0 {
		w.q.idle.retiredAt = now
		// Patience that was in vain is not renewed by the next job.
		if wasPatient := w.q.spinning.patient.Swap(false); wasPatient {
			w.q.idle.retiredAt = 0
		}
	}
	return true
}

// missedWorkerLocked notes that a task needs a new worker. If the last one had only just given up, the next is more patient.
func (q *JobQueue) missedWorkerLocked() {
	retiredAt := q.idle.retiredAt
	if q.spareProcessors && retiredAt != 0 && q.now-retiredAt < patientSpin-stream.SpinFor {
		setIfChanged(&q.spinning.patient, true)
	}
}

// collectInbox starts the tasks in the inbox, unless somebody else is about to.
func (q *JobQueue) collectInbox() {
	if q.inbox.startsAtOnce.Load() && q.inbox.filled.Load() && q.mu.TryLock() {
		q.catchUpLocked(q.clock.read())
		q.unlock()
	}
}
