package queue

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// bundle is the tasks that a worker has taken at once: a leader, and perhaps
// followers. The worker runs them in turn without the queue's mutex, and then
// settles them together.
//
// Anybody who holds the mutex may break a bundle up. That settles the tasks that
// have run, and gives back those that have not. It is done whenever the scheduler
// must know exactly which functions are running, and when a function takes long.
type bundle struct {
	// The queue's mutex guards writing these. The worker reads the first four without it, once it has been handed them.
	tasks []*task
	// These say where and how the leader runs, and so all of them.
	device  int
	urgent  bool
	company stream.Company
	// settled counts the tasks that the scheduler has heard of, and end is where those that were given back start.
	settled, end int
	// The tasks from firstRider on are riders, and run as ride says.
	firstRider int
	ride       sched.Ride
	openedAt   time.Duration
	// at is the index of the task that the worker has got to, or brokenUp. Moving it on publishes that task's Job.
	at atomic.Int32
}

const brokenUp = -1

// start makes the empty b a bundle of one task.
func (b *bundle) start(leader *task) {
	b.tasks = append(b.tasks, leader)
	b.device = leader.Device()
	b.urgent = leader.Urgent()
	switch {
	case leader.Merges():
		b.company = stream.Crowd
	case leader.Alone():
		b.company = stream.Alone
	default:
		b.company = stream.Some
	}
	b.settled = 0
	b.end = 1
	b.firstRider = 1
	b.at.Store(0)
}

// advance moves the worker on from task i, and reports false if the bundle was broken up.
func (b *bundle) advance(i int) bool { return b.at.CompareAndSwap(int32(i), int32(i+1)) }

// bundles is all of a queue's. Its mutex guards it.
type bundles struct {
	// open holds those that have followers, oldest first.
	open []*bundle
	// limit bounds the followers of the next one. It grows while bundles run to
	// their end, so that the work of giving tasks back stays in proportion.
	limit int
	// riding holds the riders whose commands are running.
	riding list.List[task]
}

// bundleOverdue is how long a function may hold up the rest of its bundle.
const bundleOverdue = time.Millisecond

// overdueAt returns when a bundle will next be overdue, or zero.
func (all *bundles) overdueAt() time.Duration {
	if len(all.open) == 0 {
		return 0
	}
	return all.open[0].openedAt + bundleOverdue
}

// fillLocked makes the empty b a bundle of a task that has just started, and of as many followers as it may have.
func (q *JobQueue) fillLocked(b *bundle, leader *task) {
	b.start(leader)
	most := min(q.bundles.limit, q.sched.Followers(&leader.Task))
	for len(b.tasks) <= most {
		next := q.sched.NextFollower(&leader.Task)
		if next == nil {
			break
		}
		b.tasks = append(b.tasks, taskOf(next))
	}
	b.firstRider = len(b.tasks)
	if left := most + 1 - len(b.tasks); left > 0 {
		q.boardLocked(b, left)
	}
	b.end = len(b.tasks)
	if b.end > 1 {
		b.openedAt = q.now
		q.bundles.open = append(q.bundles.open, b)
	}
}

// endBundleLocked empties b, whose worker has run its tasks up to the one at last.
// smooth reports that this one could have been followed.
func (q *JobQueue) endBundleLocked(b *bundle, last int, smooth bool) {
	all := &q.bundles
	if smooth && last == len(b.tasks)-1 {
		all.limit = min(2*all.limit+1, sched.MaxFollowers)
	} else if !smooth {
		all.limit = min(all.limit, last)
	}
	if i := slices.Index(all.open, b); i >= 0 {
		all.open = slices.Delete(all.open, i, i+1)
	}
	// The last task may go back to its lane too, and is then ahead of the rest.
	q.giveBackLocked(b, last+1)
	q.settleLocked(b, last+1)
	clear(b.tasks)
	b.tasks = b.tasks[:0]
}

// seatAllLocked leaves no bundle and no rider.
func (q *JobQueue) seatAllLocked() {
	q.breakUpLocked(q.now)
	for t := range q.bundles.riding.All {
		q.seatRidingLocked(t)
	}
}

// breakUpLocked breaks up the bundles that were opened no later than the given time.
func (q *JobQueue) breakUpLocked(openedBy time.Duration) {
	all := &q.bundles
	for len(all.open) > 0 && all.open[0].openedAt <= openedBy {
		b := all.open[0]
		all.open = slices.Delete(all.open, 0, 1)
		all.limit /= 2
		current := int(b.at.Swap(brokenUp))
		q.giveBackLocked(b, current+1)
		q.settleLocked(b, current)
		if current > 0 {
			q.seatLocked(b, current)
			b.firstRider = current + 1
			q.sched.TakeOver(&b.tasks[current].Task)
		}
	}
}

// giveBackLocked returns the tasks from the given index on to their lane, in their order.
func (q *JobQueue) giveBackLocked(b *bundle, from int) {
	for ; b.end > from; b.end-- {
		q.seatLocked(b, b.end-1)
		q.sched.Abandon(&b.tasks[b.end-1].Task, nil)
	}
}

// settleLocked tells the scheduler how the tasks before the given index have run.
func (q *JobQueue) settleLocked(b *bundle, end int) {
	for ; b.settled < end; b.settled++ {
		t := b.tasks[b.settled]
		j := t.attempt.Load()
		if b.settled >= b.firstRider && j.staysRider() {
			q.settleRiderLocked(t, j, &b.ride)
			continue
		}
		q.seatLocked(b, b.settled)
		if j.outcome == notRun {
			t.attempt.Store(nil)
			q.sched.Abandon(&t.Task, j.result.Err)
			continue
		}
		q.sched.Returned(&t.Task, j.took, j.outcome == merged)
		if j.outcome == ended {
			q.finishLocked(j)
			continue
		}
		if j.lease().WaitsForOthers() {
			q.sched.HeldOnHost(&t.Task)
		}
		q.todo.sealed.push(t)
	}
}
