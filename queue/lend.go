package queue

import "github.com/hoist-gpu/hoist/queue/internal/sched"

// A job that waits for others lends them its worker and its room. These tell the
// scheduler of such waits. Each returns nil if no running job is waiting.

// beginWait begins j's wait for a set of tasks.
func (j *Job) beginWait(set *sched.Set) *sched.Wait {
	q := j.task.q
	q.lock()
	defer q.unlock()
	if !j.isCurrentLocked() {
		return nil
	}
	return q.sched.WaitForSet(&j.task.Task, set)
}

// beginWait begins a wait for t, which also ends when t does. If the wait does
// not say whose it is, t's parent is the likeliest waiter.
func (t *task) beginWait(waiter *Job) *sched.Wait {
	if waiter == nil && !t.isChild {
		return nil
	}
	t.q.lock()
	defer t.q.unlock()
	lender := t.Parent()
	if waiter != nil && waiter.isCurrentLocked() {
		lender = &waiter.task.Task
	}
	if lender == nil {
		return nil
	}
	return t.q.sched.WaitForTask(lender, &t.Task)
}

// assumeParentWaits is for a wait on t's channel, of which neither the waiter nor the end is known.
func (t *task) assumeParentWaits() {
	if t.isChild && !t.isResolved() {
		t.q.lock()
		defer t.q.unlock()
		t.q.sched.ParentWaitsFor(&t.Task)
	}
}

func (q *JobQueue) endWait(w *sched.Wait) {
	if w != nil {
		q.lock()
		defer q.unlock()
		q.sched.EndWait(w)
	}
}
