package queue

import (
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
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
