// Package queue runs work on devices.
//
// A [Stream] runs commands in order: launches, copies, fills and host
// functions. A call enqueues its command and returns; [Stream.Sync] or an
// [Event] tells when it has finished. Work overlaps by using several streams.
//
// A [JobQueue] runs many jobs over several devices, and picks the device and
// the stream of each. [Submit] adds one, [Map] makes a pipeline of them, and a
// [Group] waits for several.
//
// Bad input is refused by the call that got it, and leaves the stream usable.
// A fault in work that was accepted arrives at Sync or at a later event.
package queue

// How it works
//
// A command is submitted on the caller's goroutine, under stream.mu, and gets
// the next number of the stream's timeline. It goes straight to the driver
// unless something holds it up on the host: a host function, another device's
// event, a lack of staging. Then it and all later commands join the backlog,
// which a worker pumps into the driver.
//
// In a batch, and for small jobs under load, commands are numbered as usual but
// gathered, and issued together: see batch.go and merge.go.
//
// Progress is found by polling, under stream.polling, by whoever cares: a
// waiter while it spins, and the device's scheduler on behalf of those that
// have parked. The poller settles what is owed for finished commands, such as
// the second half of a download, then publishes the number reached, and then
// wakes waiters.
//
// Locks, outermost first: stream.mu, stream.polling, then any one of
// stream.owing, scope.mu, Event.mu and the scheduler's. polling is only ever
// tried, except by a stream's last step, and under it stream.mu is only tried.
// A Waiter runs under polling, so it neither blocks nor submits.
//
// A job is a task, which passes from blocked through waiting, ready and running
// to resolved, all under its queue's one mutex. Whoever changes a count then
// starts whatever can start. Each attempt has a Job, which borrows a stream
// while its function runs, and is a Waiter for its last command. So the queue's
// mutex comes after a stream's locks, and nothing under it calls a driver.
