// Package sched decides which job starts next, and on which device.
//
// A [Scheduler] is a plain state machine. It has no goroutine, lock, clock,
// stream or driver. Its owner tells it the time with [Scheduler.Advance] and what
// has happened with the other methods, asks [Scheduler.Next] what to start, and
// takes the consequences from [Scheduler.Events]. The same calls always give the
// same answers.
//
// # A task's life
//
// A [Task] is a job as the scheduler sees it. It passes through these states,
// and may skip the first two or be cancelled in any:
//
//	Blocked  its submitter waits for a place in the queue     admission.go
//	Waiting  a task that it depends on has not ended          dependency.go
//	Ready    it is in a lane, and lacks a worker or a device  lane.go, dispatch.go
//	Running  its function runs, and then its commands do      device.go, workers.go
//	Ended                                                     end.go
//
// A worker whose functions are quick may take several tasks at once. See follow.go and ride.go.
//
// # Tasks that wait for tasks
//
// A running task may wait for a [Set] of others. It then lends them its worker
// and its room on the device, and they are needed: they go ahead of ordinary
// tasks. The oldest of them is the set's lead. A lead carries on the waiter's own
// path through the tree of tasks, while each other member opens a new path. Leads
// go first, so the tree is run depth first, and only spare workers widen it.
//
// A lead never waits for anything that only waiting tasks hold, which is why
// nested tasks cannot deadlock. See set.go, wait.go and family.go.
package sched
