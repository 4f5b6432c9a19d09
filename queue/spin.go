package queue

import (
	"runtime"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// spinning lets one waiter at a time poll for its job, which spares a lone or
// urgent job the cost of waking it. For other jobs the processor has better uses.
type spinning struct {
	_ [cacheLine]byte // keeps a waiter's writes from slowing those who read the queue's settings
	// quiet reports that the queue has at most one job.
	quiet atomic.Bool
	task  atomic.Pointer[task]
}

func (s *spinning) setQuiet(quiet bool) {
	// A store would take the cache line from every reader.
	if s.quiet.Load() != quiet {
		s.quiet.Store(quiet)
	}
}

func (s *spinning) isFor(t *task) bool { return s.task.Load() == t }

// urgentSpin allows for an urgent kernel that must first wait for running groups to finish.
const urgentSpin = 3 * stream.SpinFor

// spin waits a short time for t to resolve, if that is worth a processor.
func (t *task) spin() {
	q := t.q
	limit := stream.SpinFor
	switch {
	case q.spinning.quiet.Load():
	case t.Priority == sched.High && q.spareProcessors:
		limit = urgentSpin
	default:
		return
	}
	if !q.spinning.task.CompareAndSwap(nil, t) {
		return
	}
	for start := stream.Now(); !t.isResolved(); {
		yield := t.help()
		spun := stream.Now() - start
		if spun > limit {
			break
		}
		if yield || spun > limit/2 {
			runtime.Gosched()
		}
	}
	q.spinning.task.Store(nil)
	if lease := t.sealed.Load(); lease != nil {
		lease.Watch()
	}
}

// help polls t's commands, if it has got that far. It reports whether t needs the caller's processor.
func (t *task) help() bool {
	if lease := t.sealed.Load(); lease != nil {
		lease.Poll()
		return lease.Handle().Device().Traits.GoMemory
	}
	// A new worker starts sooner on this processor than on another.
	return !t.q.spareProcessors || t.taker.Load() == nil
}
