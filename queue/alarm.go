package queue

import (
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// alarm wakes the queue when only time has passed.
type alarm struct {
	timer *time.Timer
	// at is zero while it is not set.
	at time.Duration
}

func (q *JobQueue) setAlarmLocked() {
	at := earliest(earliest(q.sched.Deadline(), q.intake.checkAt), earliest(q.bundles.overdueAt(), q.lone.overdueAt))
	a := &q.alarm
	if earliest(at, a.at) == a.at {
		return
	}
	a.at = at
	if a.timer == nil {
		a.timer = time.AfterFunc(at-q.now, q.ring)
	} else {
		a.timer.Reset(at - q.now)
	}
}

// earliest returns the earlier of two times, of which zero means never.
func earliest(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func (q *JobQueue) ring() {
	q.lockLeavingInbox(q.clock.read())
	q.checkIntakeLocked()
	q.alarm.at = 0
	q.breakUpLocked(q.now - bundleOverdue)
	q.sched.Tick()
	late := q.lone.takeOverdue(q.now)
	q.unlock()
	if late != nil {
		late.hurry()
	}
}

// loneTask is the task that last started alone. Its commands may be held back until its function returns, or is overdue.
type loneTask struct {
	task      *task
	overdueAt time.Duration
}

// takeOverdue returns the task's job if that must be hurried.
func (l *loneTask) takeOverdue(now time.Duration) *Job {
	if l.task == nil || now < l.overdueAt {
		return nil
	}
	j := l.task.attempt.Load()
	if j == nil && l.task.State() == sched.Running {
		// Its worker has yet to start.
		l.overdueAt = now + bundleOverdue
	} else {
		*l = loneTask{}
	}
	return j
}
