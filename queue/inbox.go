package queue

import (
	"sync/atomic"
	"time"
)

// inbox lets a busy queue take plain jobs without its mutex. Moving a cache line
// between processors costs as much as a small job's own work, and this way a
// producer touches one line of the queue, where admitting a job touches ten.
type inbox struct {
	_ [cacheLine]byte
	// places counts the tasks that are live or on their way in, and has the bit gated.
	places atomic.Int64
	// newest starts a list through task.links, of tasks that have a place and are not yet admitted.
	newest atomic.Pointer[task]
	// attended reports that someone is sure to look here soon, and before a task could start.
	attended atomic.Bool
	_        [cacheLine]byte
}

// gated is set while every task must be offered under the mutex.
const gated = 1 << 62

func (in *inbox) taken() int { return int(in.places.Load() &^ gated) }

// reserve takes one of limit places, for the mutex's holder if locked.
func (in *inbox) reserve(limit int, locked bool) bool {
	for {
		old := in.places.Load()
		if old&^gated >= int64(limit) || old&gated != 0 && !locked {
			return false
		}
		if in.places.CompareAndSwap(old, old+1) {
			return true
		}
	}
}

// gateLocked must follow a change in what it reads.
func (q *JobQueue) gateLocked() {
	shut := q.closing || q.down != 0 || q.blocked.any() != nil
	if shut == q.shut {
		return
	}
	if q.shut = shut; shut {
		q.inbox.places.Or(gated)
	} else {
		q.inbox.places.And(^gated)
	}
}

// drop reports whether t has been put in the inbox, which amounts to admitting it.
func (q *JobQueue) drop(t *task) bool {
	in := &q.inbox
	if t.parent != nil || len(t.needs) > 0 || t.memory > 0 || !in.attended.Load() || !q.healthy() || !in.reserve(q.opts.MaxJobs, false) {
		return false
	}
	t.submitted = clock()
	for next := &t.links[rankLink].next; ; {
		if *next = in.newest.Load(); in.newest.CompareAndSwap(*next, t) {
			break
		}
	}
	if !in.attended.Load() {
		q.mu.Lock()
		q.unlockAndStart()
	}
	return true
}

func (q *JobQueue) healthy() bool {
	for _, p := range q.posts {
		if p.dev.Err() != nil {
			return false
		}
	}
	return true
}

// collectLocked admits the tasks in the inbox, oldest first. unlockAndStart must follow.
func (q *JobQueue) collectLocked() {
	if q.inbox.newest.Load() == nil {
		return
	}
	var oldest *task
	for t := q.inbox.newest.Swap(nil); t != nil; {
		next := &t.links[rankLink].next
		t, *next, oldest = *next, oldest, t
	}
	for oldest != nil {
		t := oldest
		oldest = t.links[rankLink].next
		q.admitLocked(t, nil)
		if t.cancelled != nil {
			q.cancelLocked(t, t.cancelled)
		} else if q.aborted {
			q.cancelLocked(t, errQueueClosed)
		}
	}
	q.unblockLocked()
}

// workPerWorker is the time that job functions must take, for each worker
// beyond the first that is to run them. More would only queue for the mutex.
const workPerWorker = 600 * time.Nanosecond

// usefulWorkersLocked is Workers, or fewer while job functions are very short.
func (q *JobQueue) usefulWorkersLocked() int {
	return min(q.opts.Workers, 1+int(q.functionTime/workPerWorker))
}
