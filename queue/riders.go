package queue

import "github.com/hoist-gpu/hoist/queue/internal/sched"

// A rider is a follower that has come straight from the intake. The scheduler only
// counts it, and its context is not watched, unless something out of the ordinary makes it be seated.

// boardLocked adds up to most riders to b.
func (q *JobQueue) boardLocked(b *bundle, most int) {
	leader, waiting := b.tasks[0], &q.intake
	if !waiting.isOpen() || waiting.kind != kindOf(leader) {
		return
	}
	q.topUpLocked(most)
	var n int
	b.ride, n = q.sched.Board(&leader.Task, most)
	for range n {
		b.tasks = append(b.tasks, waiting.tasks.Pop())
	}
	waiting.ridden = waiting.ridden || n > 0
}

// seatLocked has the scheduler know the task of b at index i, which has not been settled.
func (q *JobQueue) seatLocked(b *bundle, i int) {
	if t := b.tasks[i]; i >= b.firstRider {
		q.sched.Seat(&t.Task, t.set(), &b.ride, i-b.firstRider)
	}
}

// staysRider reports whether nothing but counting is left to do for a job that its worker is done with.
func (j *Job) staysRider() bool {
	return j.canBeFollowed() && (j.outcome == ended || j.context.Load() == nil)
}

// settleRiderLocked is for a task whose job stays a rider.
func (q *JobQueue) settleRiderLocked(t *task, j *Job, ride *sched.Ride) {
	q.sched.RiderReturned(&t.Task, ride, j.took)
	if j.outcome == ended {
		q.riderSucceededLocked(t, j)
		return
	}
	t.rides = true
	q.bundles.riding.PushBack(t, &t.node)
	q.todo.sealed.push(t)
}

// stopRidingLocked takes t off the list of riders whose commands are running.
func (q *JobQueue) stopRidingLocked(t *task) {
	t.rides = false
	q.bundles.riding.Remove(&t.node)
}

func (q *JobQueue) seatRidingLocked(t *task) {
	q.stopRidingLocked(t)
	q.sched.SeatReturned(&t.Task, t.set())
}

func (q *JobQueue) riderSucceededLocked(t *task, j *Job) {
	t.attempt.Store(nil)
	q.sched.RiderSucceeded(&t.Task, j.result.HasOutputs)
	q.totals.admit(t)
	q.resolveLocked(t)
}
