package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// backlog is the plain tasks of one kind that have come through the inbox, and
// that the scheduler has only counted. They leave it in bulk: as riders, or else to be admitted.
//
// It is open only while that delays nothing: either others of its kind are ahead of
// its tasks, or a worker is about to look. Closing it admits them all. The queue's mutex guards it.
type backlog struct {
	// checkAt is when it is next looked over, and zero while it is closed.
	checkAt time.Duration
	// kind is that of the last plain task that came another way. It changes only while the backlog is closed.
	kind  taskKind
	tasks list.Ring[*task]
	// blocked holds the tasks whose Submit waits for a place in it. While there are any, the inbox has no place.
	blocked  list.Ring[*task]
	contexts contextsSeen
	// These report that tasks have come, and that riders have left, since it was last looked over.
	fed, ridden bool
	// spare takes the place of the inbox's slice.
	spare []*task
}

const (
	// checkEvery bounds how long the end of a context goes unnoticed in the backlog, where nothing watches it.
	checkEvery = time.Millisecond
	// maxKeptTasks is the longest slice of tasks that is worth reusing.
	maxKeptTasks = 2 * defaultMaxJobs
	// lookAhead is how many tasks are on their way into a processor's cache while it works on one.
	lookAhead = 4
)

func (b *backlog) isOpen() bool { return b.checkAt != 0 }

// openBacklogLocked opens it, if the next task of its kind could not start at once anyway, or a worker is about to look.
func (q *JobQueue) openBacklogLocked() {
	b := &q.backlog
	if b.isOpen() || b.kind.devices == 0 {
		return
	}
	places := q.sched.FreePlaces()
	attended := q.spareProcessors && len(q.idle.workers) > 0
	if places > 0 && (attended || q.wouldQueueLocked()) {
		b.checkAt = q.now + checkEvery
		b.contexts = contextsSeen{}
		q.inbox.open(b.kind, places, attended)
	}
}

func (q *JobQueue) hasReadyLocked() bool {
	return q.sched.HasReady(q.backlog.kind.priority, q.backlog.kind.devices)
}

func (q *JobQueue) wouldQueueLocked() bool { return q.sched.WorkersBusy() || q.hasReadyLocked() }

// backlogUnattendedLocked reports whether a task that is put in the inbox now might be left there.
func (q *JobQueue) backlogUnattendedLocked() bool {
	return q.backlog.isOpen() && len(q.idle.workers) == 0 && !q.wouldQueueLocked()
}

// collectLocked moves the inbox's tasks to the backlog. The inbox then shares that many places with them.
func (q *JobQueue) collectLocked(places int) {
	b := &q.backlog
	tasks, contexts := q.inbox.take(b.spare, places)
	b.contexts.add(contexts.done)
	b.contexts.several = b.contexts.several || contexts.several
	for _, t := range tasks {
		b.tasks.Push(t)
	}
	b.fed = b.fed || len(tasks) > 0
	q.sched.SetBacklog(b.tasks.Len())
	b.spare = nil
	if cap(tasks) <= maxKeptTasks {
		clear(tasks)
		b.spare = tasks[:0]
	}
}

// topUpLocked collects the inbox's tasks if the backlog has fewer than wanted.
func (q *JobQueue) topUpLocked(wanted int) {
	if b := &q.backlog; b.isOpen() && b.tasks.Len() < wanted && q.inbox.filled.Load() {
		q.collectLocked(q.inboxPlacesLocked())
	}
}

func (q *JobQueue) inboxPlacesLocked() int {
	if q.backlog.blocked.Len() > 0 {
		return 0
	}
	return q.sched.FreePlaces()
}

// refillLocked admits a few tasks of the backlog if none of their kind is ahead of them any more.
// While bundles run, it admits just one, to lead the others.
func (q *JobQueue) refillLocked() {
	q.topUpLocked(sched.WorthAWorker)
	if !q.backlog.isOpen() || q.hasReadyLocked() {
		return
	}
	n := min(q.backlog.tasks.Len(), sched.WorthAWorker)
	if q.bundles.limit > 0 {
		n = min(n, 1)
	}
	q.admitLocked(n)
}

// admitLocked admits the backlog's first n tasks.
func (q *JobQueue) admitLocked(n int) {
	tasks := &q.backlog.tasks
	for i := range min(n, lookAhead) {
		hot.Prefetch(*tasks.At(i))
	}
	for left := n; left > 0; left-- {
		if left > lookAhead {
			hot.Prefetch(*tasks.At(lookAhead))
		}
		t := tasks.Pop()
		q.sched.SetBacklog(tasks.Len())
		q.sched.Admit(&t.Task, t.set())
	}
}

// offerToBacklogLocked is offer for a plain task that the inbox did not take. It reports
// false if the scheduler must decide. Otherwise t has a place, or waits for one if blocks is set and the queue is full.
func (q *JobQueue) offerToBacklogLocked(t *task, blocks bool) bool {
	b := &q.backlog
	if !b.isOpen() || b.kind != kindOf(t) {
		return false
	}
	q.collectLocked(q.inboxPlacesLocked())
	if taken := q.inbox.put(t); taken {
		return true
	}
	if !blocks {
		return false
	}
	q.collectLocked(0)
	t.answer = make(chan error, 1)
	b.blocked.Push(t)
	return true
}

// unblockLocked gives the places that are free to those who wait for one in the backlog.
func (q *JobQueue) unblockLocked() {
	b := &q.backlog
	if b.blocked.Len() == 0 {
		return
	}
	for b.blocked.Len() > 0 && q.sched.FreePlaces() > 0 {
		t := b.blocked.Pop()
		t.submitted = q.now
		t.answerLocked(nil, &q.todo)
		b.contexts.add(t.ctxDone)
		b.tasks.Push(t)
		q.sched.SetBacklog(b.tasks.Len())
	}
	if b.blocked.Len() == 0 {
		q.collectLocked(q.sched.FreePlaces())
	}
}

// checkBacklogLocked closes the backlog, unless it is in steady use and none of its tasks may have been cancelled.
func (q *JobQueue) checkBacklogLocked() {
	b := &q.backlog
	if !b.isOpen() || q.now < b.checkAt {
		return
	}
	q.collectLocked(q.inboxPlacesLocked())
	keepsUp := b.fed && b.tasks.Len()+b.blocked.Len() == 0
	if !keepsUp && (!b.ridden || b.contexts.mayHaveEnded()) {
		q.closeBacklogLocked()
		return
	}
	b.fed, b.ridden = false, false
	b.checkAt = q.now + checkEvery
}

func (q *JobQueue) closeBacklogLocked() {
	b := &q.backlog
	if !b.isOpen() {
		return
	}
	q.inbox.accepting.Store(false)
	q.collectLocked(0)
	b.checkAt = 0
	b.fed, b.ridden = false, false
	q.admitLocked(b.tasks.Len())
	for b.blocked.Len() > 0 {
		t := b.blocked.Pop()
		if err := q.sched.Submit(&t.Task, sched.Request{Set: t.set(), Block: true}); err != nil {
			t.answer <- err
			t.answer = nil
		}
	}
}
