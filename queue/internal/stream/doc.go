// Package stream runs commands in order on one device. It knows nothing of jobs.
//
// # Submitting
//
// Callers reach a [Stream] through a [Handle]. A command is put together on the
// caller's goroutine, under Stream.mu, and gets the next number of the stream's
// timeline. One rule, in route.go, then decides what happens to it:
//
//   - It is sent to the driver at once.
//   - It is gathered in the batch, to be sent together with later commands.
//   - It is held back in the backlog, because something must first happen on the
//     host. All later commands queue behind it, and a worker sends them in turn.
//
// A launch, an event or a native function skips that rule while it is known to say the first. See launch.go.
// A native function runs at the front of the backlog, mostly on its caller's goroutine. See native.go.
//
// # Completing
//
// No driver calls back, so progress is found by polling. A mark is a sign of
// progress that is sent after a command: a write to a counter, or a native
// event. Whoever waits polls for a short time. After that the device's poller, a
// goroutine, does so on the waiter's behalf, or rouses the waiter when it expects
// progress. Either one first runs the finished commands' completions, such as the
// copy out of a download's staging, then publishes the number that was reached, and
// then wakes the waiters.
//
// # Lending
//
// A [Pool] lends streams to one borrower after another. A [Lease] is one such
// loan. The pool hands finished leases back in bulk. The commands of many small
// leases are regrouped (merge.go), and their launches fused (fuse.go). A lease
// that is alone may do without its copies (lone.go).
//
// # Locks
//
// Outermost first, they are Stream.mu, Graph.mu, progress.polling, and then any
// one of the others. polling is only ever tried, except when a stream is freed,
// and under it Stream.mu is only tried. A name that ends in Locked or Polling
// says that the caller holds the mutex or polling. Waiters are woken under polling, so they
// neither block nor submit. No lock is held while waiting for room or for the
// device, or while a user's code runs. The one exception is bounded: when memory for
// staging or checks has run out, package pool waits a short time for closed buffers.
package stream
