package queue

import (
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// StopClock has all of q's work seem to take no time, until resume.
func StopClock(q *JobQueue) (resume func()) {
	q.clock.stoppedAt.Store(int64(stream.Now()))
	return func() { q.clock.stoppedAt.Store(0) }
}

// RidesAmidOthers reports whether j, whose function calls it, is a rider that has others behind it in its bundle.
func RidesAmidOthers(j *Job) bool {
	q := j.task.q
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, b := range q.bundles.open {
		if at := int(b.at.Load()); b.tasks[at] == j.task {
			return at >= b.firstRider && at < b.end-1
		}
	}
	return false
}

// HasReturned reports whether the scheduler has heard that a job's function has returned. It seats no rider.
func HasReturned[T any](f *Future[T]) bool {
	q := f.t.q
	q.mu.Lock()
	defer q.mu.Unlock()
	return f.t.rides || f.t.State() == sched.Running && len(q.bundles.open) == 0
}
