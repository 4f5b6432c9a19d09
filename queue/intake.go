package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// intake is the plain tasks of one kind that have come through the inbox, and
// that the scheduler has only counted. They leave it in bulk: as riders, or else to be admitted.
//
// It is open only while that delays nothing: either others of its kind are ahead of
// its tasks, or a worker is about to look. Closing it admits them all. The queue's mutex guards it.
type intake struct {
	// checkAt is when it is next looked over, and zero while it is closed.
	checkAt time.Duration
	// kind is that of the last plain task that came another way. It changes only while the intake is closed.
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
	// checkEvery bounds how long the end of a context goes unnoticed in the intake, where nothing watches it.
	checkEvery = time.Millisecond
	// maxKeptTasks is the longest slice of tasks that is worth reusing.
	maxKeptTasks = 2 * defaultMaxJobs
	// lookAhead is how many tasks are on their way into a processor's cache while it works on one.
	lookAhead = 4
)

func (in *intake) isOpen() bool { return in.checkAt != 0 }

// openIntakeLocked opens it, if the next task of its kind could not start at once anyway, or a worker is about to look.
func (q *JobQueue) openIntakeLocked() {
	in := &q.intake
	if in.isOpen() || in.kind.devices == 0 {
		return
	}
	places := q.sched.FreePlaces()
	attended := q.spareProcessors && len(q.idle.workers) > 0
	if places > 0 && (attended || q.wouldQueueLocked()) {
		in.checkAt = q.now + checkEvery
		in.contexts = contextsSeen{}
		q.inbox.open(in.kind, places, attended)
	}
}

func (q *JobQueue) hasReadyLocked() bool {
	return q.sched.HasReady(q.intake.kind.priority, q.intake.kind.devices)
}

func (q *JobQueue) wouldQueueLocked() bool { return q.sched.WorkersBusy() || q.hasReadyLocked() }

// intakeUnattendedLocked reports whether a task that is put in the inbox now might be left there.
func (q *JobQueue) intakeUnattendedLocked() bool {
	return q.intake.isOpen() && len(q.idle.workers) == 0 && !q.wouldQueueLocked()
}

// collectLocked moves the inbox's tasks to the intake. The inbox then shares that many places with them.
func (q *JobQueue) collectLocked(places int) {
	in := &q.intake
	tasks, contexts := q.inbox.take(in.spare, places)
	in.contexts.add(contexts.done)
	in.contexts.several = in.contexts.several || contexts.several
	for _, t := range tasks {
		in.tasks.Push(t)
	}
	in.fed = in.fed || len(tasks) > 0
	q.sched.SetIntake(in.tasks.Len())
	in.spare = nil
	if cap(tasks) <= maxKeptTasks {
		clear(tasks)
		in.spare = tasks[:0]
	}
}

// topUpLocked collects the inbox's tasks if the intake has fewer than wanted.
func (q *JobQueue) topUpLocked(wanted int) {
	if in := &q.intake; in.isOpen() && in.tasks.Len() < wanted && q.inbox.filled.Load() {
		q.collectLocked(q.inboxPlacesLocked())
	}
}

func (q *JobQueue) inboxPlacesLocked() int {
	if q.intake.blocked.Len() > 0 {
		return 0
	}
	return q.sched.FreePlaces()
}

// refillLocked admits a few tasks of the intake if none of their kind is ahead of them any more.
// While bundles run, it admits just one, to lead the others.
func (q *JobQueue) refillLocked() {
	q.topUpLocked(sched.WorthAWorker)
	if !q.intake.isOpen() || q.hasReadyLocked() {
		return
	}
	n := min(q.intake.tasks.Len(), sched.WorthAWorker)
	if q.bundles.limit > 0 {
		n = min(n, 1)
	}
	q.admitLocked(n)
}

// admitLocked admits the intake's first n tasks.
func (q *JobQueue) admitLocked(n int) {
	tasks := &q.intake.tasks
	for i := range min(n, lookAhead) {
		hot.Prefetch(*tasks.At(i))
	}
	for left := n; left > 0; left-- {
		if left > lookAhead {
			hot.Prefetch(*tasks.At(lookAhead))
		}
		t := tasks.Pop()
		q.sched.SetIntake(tasks.Len())
		q.sched.Admit(&t.Task, t.set())
	}
}

// offerToIntakeLocked is offer for a plain task that the inbox did not take. It reports
// false if the scheduler must decide. Otherwise t has a place, or waits for one if blocks is set and the queue is full.
func (q *JobQueue) offerToIntakeLocked(t *task, blocks bool) bool {
	in := &q.intake
	if !in.isOpen() || in.kind != kindOf(t) {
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
	in.blocked.Push(t)
	return true
}

// unblockLocked gives the places that are free to those who wait for one in the intake.
func (q *JobQueue) unblockLocked() {
	in := &q.intake
	if in.blocked.Len() == 0 {
		return
	}
	for in.blocked.Len() > 0 && q.sched.FreePlaces() > 0 {
		t := in.blocked.Pop()
		t.submitted = q.now
		t.answerLocked(nil, &q.todo)
		in.contexts.add(t.ctxDone)
		in.tasks.Push(t)
		q.sched.SetIntake(in.tasks.Len())
	}
	if in.blocked.Len() == 0 {
		q.collectLocked(q.sched.FreePlaces())
	}
}

// checkIntakeLocked closes the intake, unless it is in steady use and none of its tasks may have been cancelled.
func (q *JobQueue) checkIntakeLocked() {
	in := &q.intake
	if !in.isOpen() || q.now < in.checkAt {
		return
	}
	q.collectLocked(q.inboxPlacesLocked())
	keepsUp := in.fed && in.tasks.Len()+in.blocked.Len() == 0
	if !keepsUp && (!in.ridden || in.contexts.mayHaveEnded()) {
		q.closeIntakeLocked()
		return
	}
	in.fed, in.ridden = false, false
	in.checkAt = q.now + checkEvery
}

func (q *JobQueue) closeIntakeLocked() {
	in := &q.intake
	if !in.isOpen() {
		return
	}
	q.inbox.accepting.Store(false)
	q.collectLocked(0)
	in.checkAt = 0
	in.fed, in.ridden = false, false
	q.admitLocked(in.tasks.Len())
	for in.blocked.Len() > 0 {
		t := in.blocked.Pop()
		if err := q.sched.Submit(&t.Task, sched.Request{Set: t.set(), Block: true}); err != nil {
			t.answer <- err
			t.answer = nil
		}
	}
}
