package queue

import (
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// inbox lets a busy queue take plain jobs without its mutex, and admit them in
// bulk. Moving a cache line between processors costs as much as a small job's own
// work. Here a producer touches one line, and workers leave that line alone until
// they have run out of jobs.
//
// The inbox is open only while that delays nothing: its tasks are all of one
// kind, and either others of that kind are ahead of them, or a worker is about to look.
type inbox struct {
	_  [cacheLine]byte
	mu hot.Mutex // guards the next three
	// places is how many more tasks it may take. It is zero while the inbox is closed.
	places int
	takes  taskKind
	tasks  chain
	// These mirror whether it is open and whether it has tasks, for those without its mutex.
	accepting, filled atomic.Bool
	_                 [cacheLine]byte

	// The queue's mutex guards these. closesAt is zero while the inbox is closed.
	kind     taskKind
	closesAt time.Duration
}

// inboxOpenFor bounds how long a task stays in the inbox, where nothing watches its context.
const inboxOpenFor = time.Millisecond

// taskKind is what decides which lane a plain task goes in.
type taskKind struct {
	priority sched.Priority
	devices  sched.DeviceSet
}

func kindOf(t *task) taskKind { return taskKind{t.Priority, t.Devices} }

// put reports whether it has taken t, which is then as good as admitted.
func (in *inbox) put(t *task) bool {
	if !in.accepting.Load() {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.places == 0 || in.takes != kindOf(t) {
		return false
	}
	in.places--
	if in.tasks.first == nil {
		in.filled.Store(true)
	}
	in.tasks.push(t)
	return true
}

// take empties the inbox, and closes it if asked to.
func (in *inbox) take(closing bool) chain {
	in.mu.Lock()
	defer in.mu.Unlock()
	tasks := in.tasks
	in.tasks = chain{}
	in.filled.Store(false)
	if closing {
		in.places = 0
		in.accepting.Store(false)
	}
	return tasks
}

func (in *inbox) isOpenLocked() bool { return in.closesAt != 0 }

// openInboxLocked opens the closed inbox, if the next task of a kind could not start at once anyway.
func (q *JobQueue) openInboxLocked(kind taskKind) {
	places := q.sched.FreePlaces()
	if places == 0 || !q.wouldQueueLocked(kind) {
		return
	}
	in := &q.inbox
	in.kind = kind
	in.closesAt = q.now + inboxOpenFor
	in.mu.Lock()
	defer in.mu.Unlock()
	in.places = places
	in.takes = kind
	in.accepting.Store(true)
}

func (q *JobQueue) wouldQueueLocked(kind taskKind) bool {
	return q.sched.WorkersBusy() || q.sched.HasReady(kind.priority, kind.devices)
}

// refillLocked admits the inbox's tasks if none of their kind is ahead of them any more.
func (q *JobQueue) refillLocked() {
	in := &q.inbox
	if in.isOpenLocked() && !q.sched.HasReady(in.kind.priority, in.kind.devices) && in.filled.Load() {
		q.admitLocked(in.take(false))
	}
}

// inboxUnattendedLocked reports whether a task that is put in the inbox now might be left there.
func (q *JobQueue) inboxUnattendedLocked() bool {
	return q.inbox.isOpenLocked() && len(q.idle.workers) == 0 && !q.wouldQueueLocked(q.inbox.kind)
}

func (q *JobQueue) closeInboxLocked() {
	if q.inbox.isOpenLocked() {
		q.inbox.closesAt = 0
		q.admitLocked(q.inbox.take(true))
	}
}

func (q *JobQueue) admitLocked(tasks chain) {
	for t := tasks.pop(); t != nil; t = tasks.pop() {
		q.sched.Admit(&t.Task, t.set())
	}
}
