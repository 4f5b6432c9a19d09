package queue

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// spinning lets one waiter at a time poll for its job, which spares a lone or
// urgent job the cost of waking it. For other jobs the processor has better uses.
type spinning struct {
	_ [cacheLine]byte // keeps a waiter's writes from slowing those who read the queue's settings
	// quiet reports that the queue has at most one job.
	quiet atomic.Bool
	// patient reports that jobs have lately come just after the last worker had given up. A
	// new one runs on another processor, where a driver's calls take several times as long at first.
	patient atomic.Bool
	_       [cacheLine]byte
	task    atomic.Pointer[task]
}

// setIfChanged avoids a store, which would take the cache line from every reader.
func setIfChanged(b *atomic.Bool, to bool) {
	if b.Load() != to {
		b.Store(to)
	}
}

// patientSpin is how long a queue that is patient spins for.
const patientSpin = 3 * stream.SpinFor

// limit returns how long an idle worker spins, and so does the waiter of a lone job.
func (s *spinning) limit() time.Duration {
	if s.patient.Load() {
		return patientSpin
	}
	return stream.SpinFor
}

func (s *spinning) isFor(t *task) bool { return s.task.Load() == t }

// urgentSpin allows for an urgent kernel that must first wait for running groups to finish.
const urgentSpin = 3 * stream.SpinFor

// spinLimit returns how long waiting for t is worth a processor.
func (t *task) spinLimit() time.Duration {
	switch {
	case t.q.spinning.quiet.Load():
		return t.q.spinning.limit()
	case t.Priority == sched.High && t.q.spareProcessors:
		return urgentSpin
	}
	return 0
}

// claim reports whether the caller may poll for t. If so, it must call t.endSpin.
func (s *spinning) claim(t *task) bool { return t.spinLimit() > 0 && s.task.CompareAndSwap(nil, t) }

// spin waits a short time for t to resolve, if that is worth a processor.
func (t *task) spin() {
	if t.q.spinning.claim(t) {
		t.poll(t.spinLimit())
		t.endSpin()
	}
}

func (t *task) poll(limit time.Duration) {
	for start := stream.Now(); !t.isResolved(); {
		yield := t.help()
		spun := stream.Now() - start
		if spun > limit {
			break
		}
		if yield || spun > limit/2 && !t.q.spinning.patient.Load() {
			runtime.Gosched()
		}
	}
}

// endSpin leaves t to the poller.
func (t *task) endSpin() {
	t.q.spinning.task.Store(nil)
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
	return !t.q.spareProcessors || !t.hasWorker.Load()
}
