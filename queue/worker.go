package queue

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/guard"
)

// handoff is where a worker that has run out of jobs looks for a while, since
// starting another takes longer than a small job does.
type handoff struct {
	job   atomic.Pointer[Job]
	yield bool
	// blank is for the next job, made while the queue is not locked.
	blank *Job
}

// unlockAndStart starts every task that can start, and unlocks the queue.
func (q *JobQueue) unlockAndStart() {
	var room [4]*Job
	fresh := room[:0]
	for {
		q.collectLocked()
		for j := q.nextLocked(nil); j != nil; j = q.nextLocked(nil) {
			n := len(q.lingering)
			if n == 0 {
				fresh = append(fresh, j)
				continue
			}
			j.handedOver.Store(true)
			q.lingering[n-1].job.Store(j)
			q.lingering = q.lingering[:n-1]
		}
		// With no worker to spare, the next to return looks, or else the recheck does:
		// until someone has, nothing watches a task's context.
		attended := len(q.lingering) > 0 || q.running >= q.usefulWorkersLocked() && q.rechecking
		if attended != q.inbox.attended.Load() {
			q.inbox.attended.Store(attended)
		}
		if attended || q.inbox.newest.Load() == nil {
			break
		}
	}
	q.gateLocked()
	if quiet := q.live.n <= 1; quiet != q.quiet.Load() {
		q.quiet.Store(quiet)
	}
	q.woke = false
	q.mu.Unlock()
	for _, j := range fresh {
		// The pool refuses work only once it is stopped, which follows the last job.
		_ = q.workers.Go(func() { q.work(j) })
	}
}

// work runs j, and then any jobs that it can get.
func (q *JobQueue) work(j *Job) {
	h := new(handoff)
	for j != nil {
		t := j.task
		if h.blank == j {
			h.blank = nil
		}
		if h.blank == nil && !q.quiet.Load() {
			h.blank = new(Job)
		}
		if !j.begin() {
			j = q.abandon(j, h)
		} else {
			guard.Run(func() error { return t.body.run(j) }, func(err error) {
				// After runtime.Goexit, this goroutine takes no more jobs.
				if guard.Exiting(err) {
					h = nil
				}
				j = q.returned(j, err, h)
			})
		}
		if j == lingers {
			j = q.linger(h)
		}
	}
}

// lingers stands for the next job of a worker that is to wait for one.
var lingers = new(Job)

// leaveLocked frees j's worker.
func (q *JobQueue) leaveLocked(j *Job) {
	j.returned = true
	if q.running--; j.lends {
		q.lending--
		j.post.lending--
	}
}

// nextAndUnlock returns a worker's next job. One with no handoff gets none.
func (q *JobQueue) nextAndUnlock(h *handoff) (next *Job) {
	if h != nil {
		q.collectLocked()
		if next = q.nextLocked(h.blank); next == nil && len(q.lingering) < q.maxLingering && !q.closing {
			q.lingering, next = append(q.lingering, h), lingers
		}
	}
	woke := q.woke
	// A goroutine that was woken here waits for this processor, which is about to spin.
	if q.unlockAndStart(); woke && next == lingers {
		h.yield = true
	}
	return next
}

// lookEvery leaves the inbox's cache line with the producers most of the time.
const lookEvery = 300 * time.Nanosecond

func (q *JobQueue) linger(h *handoff) *Job {
	for start, looked := clock(), time.Duration(0); h.job.Load() == nil; {
		spun := clock() - start
		if spun > spinFor {
			q.mu.Lock()
			q.lingering = slices.DeleteFunc(q.lingering, func(other *handoff) bool { return other == h })
			q.unlockAndStart()
			break
		}
		if spun-looked > lookEvery {
			if looked = spun; q.inbox.newest.Load() != nil && q.mu.TryLock() {
				q.unlockAndStart()
			}
		}
		if spun > spinFor/2 || !q.roomy || h.yield {
			h.yield = false
			runtime.Gosched()
		}
	}
	return h.job.Swap(nil)
}
