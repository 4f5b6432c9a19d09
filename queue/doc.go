// Package queue runs work on devices.
//
// A [Stream] runs commands in order: launches, copies, fills and host
// functions. A call enqueues its command and returns; [Stream.Sync] or an
// [Event] tells when it has finished. Work overlaps by using several streams.
//
// A [JobQueue] runs many jobs over several devices, and picks the device and
// the stream of each. [Submit] adds one, [Map] makes a pipeline of them, and a
// [Group] waits for several. [Run] adds one and waits for it, and a [Batcher]
// makes one job of many callers' requests.
//
// Bad input is refused by the call that got it, and leaves the stream usable.
// A fault in work that was accepted arrives at Sync or at a later event.
package queue

// How it works
//
// Stream, Event and Graph are the public faces of types in package stream. A
// JobQueue joins that package to package sched, and neither knows of the other.
//
// The scheduler is a state machine under JobQueue.mu. Whoever locks that mutex
// tells the scheduler what has happened, and before unlocking asks it what to
// start (dispatch.go). A worker runs a task's function with a new Job, which
// borrows a stream (worker.go). The stream's pool hands back the leases whose
// commands have finished, and their tasks then end together (finish.go).
//
// Small jobs take those steps in bulk, and for as long as nothing unusual happens
// the scheduler only counts them (intake.go, bundle.go, riders.go). JobQueue.lock
// undoes all of that, so code that uses it may take the scheduler's state to be whole.
//
// JobQueue.mu is taken after a stream's locks, and before only the inbox's.
// Nothing under it calls a driver or a user's code, or waits. What would do so is
// noted as an effect, and done once the mutex is unlocked (effects.go).
