package queue

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// worker is a goroutine that runs job functions. When it has run out of tasks it
// stays idle for a moment, since starting another takes longer than a small job does.
type worker struct {
	q *JobQueue
	// own is the next task that it has taken for itself. If there was none, idle says whether it may wait for one.
	own  *task
	idle bool
	// wokeOthers reports that it has just woken a goroutine, which is waiting for its processor.
	wokeOthers bool
	// spare, if set, is for the next task. It was made while there was nothing to do.
	spare *Job
	// given is the task that it is handed while it is idle. Whoever takes it off the idle list is sure to hand it one.
	given atomic.Pointer[task]
}

// idleWorkers holds the workers that are waiting for a task. The queue's mutex guards it.
type idleWorkers struct {
	workers []*worker
	limit   int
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
	// The pool refuses work only once it is stopped, which follows the last job.
	_ = q.pool.Go(func() { (&worker{q: q}).work(t) })
}

// work runs t, and then any tasks that it can get.
func (w *worker) work(t *task) {
	for t != nil {
		w.run(t)
		t = w.own
		w.own = nil
		if w.idle {
			w.idle = false
			t = w.awaitTask()
		}
	}
}

// run runs t's function with a new Job. The Job is made here, so that it is in this processor's cache.
func (w *worker) run(t *task) {
	j := w.spare
	w.spare = nil
	if j == nil {
		j = new(Job)
	}
	j.task = t
	j.device = w.q.devices[t.Device()]
	j.base = t.ctx
	t.attempt.Store(j)
	// After a panic or runtime.Goexit the goroutine takes no more tasks.
	var survivor *worker
	var began bool
	guard.Run(func() (err error) {
		err = j.base.Err()
		began = err == nil && t.cancelled.Load() == nil && j.device.dev.Err() == nil
		if began {
			t.device = j.device
			t.started = stream.Now()
			err = t.body().run(j)
		}
		survivor = w
		return err
	}, func(err error) {
		if began {
			w.q.functionReturned(j, err, survivor)
		} else {
			w.q.abandon(j, err, survivor)
		}
	})
}

// lookEvery is how often an idle worker looks in the inbox. It leaves that cache line with the producers most of the time.
const lookEvery = 300 * time.Nanosecond

// awaitTask spins while w is on the idle list. It returns nil if w was given nothing.
func (w *worker) awaitTask() *task {
	q := w.q
	w.spare = new(Job)
	start := stream.Now()
	looked := start
	for w.given.Load() == nil {
		now := stream.Now()
		if now-start > stream.SpinFor {
			if retired := w.retire(now); retired {
				return nil
			}
		}
		if now-looked > lookEvery {
			looked = now
			q.collectInbox(now)
		}
		if now-start > stream.SpinFor/2 || !q.spareProcessors || w.wokeOthers {
			w.wokeOthers = false
			runtime.Gosched()
		}
	}
	return w.given.Swap(nil)
}

// retire takes w off the idle list, and reports false if it is about to be given a task.
func (w *worker) retire(now time.Duration) bool {
	w.q.lockLeavingInbox(now)
	defer w.q.unlock()
	return w.q.idle.remove(w)
}

// collectInbox starts the tasks in the inbox, unless somebody else is about to.
func (q *JobQueue) collectInbox(now time.Duration) {
	if q.inbox.filled.Load() && q.mu.TryLock() {
		q.catchUpLocked(now)
		q.unlock()
	}
}
