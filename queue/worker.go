package queue

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// worker is a goroutine that runs job functions. When it has run out of tasks it
// stays idle for a moment, since starting another takes longer than a small job does.
type worker struct {
	q *JobQueue
	// bundle is what it runs next. If that is empty, idle says whether it may wait for tasks.
	bundle bundle
	idle   bool
	// wokeOthers reports that it has just woken a goroutine, which is waiting for its processor.
	wokeOthers bool
	// spare, if set, is for the next task. It was made while there was nothing to do.
	spare *Job
	kit   kit
	// adopted, while it is idle, is a lone job whose commands it polls.
	adopted *Job
	// only is set for a caller of Run, and is the one task that it takes.
	// polls reports that it has run that task, and may poll for it, which spares waking the poller.
	only  *task
	polls bool
	// given is set once its bundle has been filled while it is idle. Whoever takes it off the idle list is sure to do that.
	given atomic.Bool
	// nextGiven links it into the effects of whoever does.
	nextGiven *worker
}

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

func (q *JobQueue) startWorker(t *task) {
	w := &worker{q: q}
	w.bundle.start(t)
	// The pool refuses work only once it is stopped, which follows the last job.
	_ = q.pool.Go(w.work)
}

// work runs the worker's bundle, and then any others that it can get.
func (w *worker) work() {
	for survived := w.runBundle(); survived; survived = w.runBundle() {
		// An idle worker's bundle belongs to the queue, until it is given.
		if w.idle {
			w.idle = false
			if given := w.awaitTasks(); !given {
				return
			}
		}
		if len(w.bundle.tasks) == 0 {
			return
		}
	}
}

// runBundle runs the bundle's tasks for as long as they are small, and settles them. It
// reports false after a panic or runtime.Goexit, when the goroutine takes no more tasks.
func (w *worker) runBundle() (survived bool) {
	b := &w.bundle
	var j *Job
	var i int
	var now time.Duration
	guard.Run(func() error {
		for _, t := range b.tasks[1:min(lookAhead, len(b.tasks))] {
			hot.Prefetch(t)
		}
		now = w.q.clock.read()
		for until := now + sched.FollowFor; ; i++ {
			w.kit.left = len(b.tasks) - i
			j = w.newJob(i)
			j.run(now)
			now = j.seal()
			if !j.canBeFollowed() || i == len(b.tasks)-1 || now > until || !b.advance(i) {
				survived = true
				return nil
			}
		}
	}, func(panicked error) {
		taker := w
		if !survived || w.only != nil {
			taker = nil
		}
		if !survived {
			j.result.Err = panicked
			now = j.seal()
		}
		w.kit.release()
		if survived && w.only != nil {
			w.polls = w.q.spinning.claim(w.only)
		}
		w.q.lockLeavingInbox(now)
		w.q.endBundleLocked(b, i, j.canBeFollowed())
		w.q.unlockFor(taker)
	})
	return survived
}

// newJob returns the Job for the bundle's task at index i. It is made here, so that it is in this processor's cache.
func (w *worker) newJob(i int) *Job {
	b := &w.bundle
	t := b.tasks[i]
	if i+lookAhead < len(b.tasks) {
		hot.Prefetch(b.tasks[i+lookAhead])
	}
	j := w.spare
	w.spare = nil
	if j == nil {
		j = new(Job)
	}
	j.task = t
	j.device = w.q.devices[b.device]
	j.urgent = b.urgent
	j.company = b.company
	j.base = t.ctx
	j.kit = &w.kit
	t.attempt.Store(j)
	hot.PrefetchNext(j)
	return j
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
		if now-start > limit/2 && limit < patientSpin || !q.spareProcessors || w.wokeOthers {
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

// collectInbox starts the tasks in the inbox, unless somebody else is about to.
func (q *JobQueue) collectInbox() {
	if q.inbox.startsAtOnce.Load() && q.inbox.filled.Load() && q.mu.TryLock() {
		q.catchUpLocked(q.clock.read())
		q.unlock()
	}
}
