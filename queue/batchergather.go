package queue

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// batcher is the part of a Batcher that does not depend on its types.
//
// Whoever locks its mutex changes the requests (batcherrequest.go), and on
// unlocking cuts every batch that is due (this file). A batch is then submitted,
// waited for and resolved by one goroutine (batcherjob.go). The mutex is never held
// together with the queue's, and nothing under it calls a user's code.
type batcher struct {
	// These never change.
	q    *JobQueue
	opts BatcherOptions
	f    batchFunc
	// gpus are those that its jobs may run on.
	gpus deviceList
	// ended is closed once it is closed and has no request or batch left.
	ended chan struct{}

	// holdsUntil is the end of the linger that keeps requests from an idle device, or else zero.
	holdsUntil atomic.Int64

	mu hot.Mutex // guards what follows, and each request's state
	// accepted counts the requests that are gathering or in a batch.
	accepted           int
	blocked, gathering list.List[request]
	// batches holds those whose replies have yet to be published, and busy counts those of them whose job has not ended.
	batches list.List[batch]
	busy    int
	linger  linger
	// counts has the counters of Stats.
	counts BatcherStats
	// spinning reports that a goroutine is watching holdsUntil.
	spinning bool
	// delay is the timer for MaxDelay.
	delay    *time.Timer
	delaySet bool
	// closed reports that it refuses requests, and ending that ended is being closed.
	closed, ending bool
}

type batchFunc func(*Job, []*request) (Results[any], error)

func newBatcher(q *JobQueue, opts BatcherOptions, f batchFunc) (*batcher, error) {
	largest := opts.jobFor(opts.MaxBatch)
	var spec sched.Spec
	if err := q.specify(&spec, &largest); err != nil {
		return nil, err
	}
	b := &batcher{q: q, opts: opts, f: f, ended: make(chan struct{})}
	for _, d := range q.devices {
		if spec.Devices.Has(d.index) && !d.config.CPU {
			b.gpus = append(b.gpus, d)
		}
	}
	if added := q.addBatcher(b); !added {
		return nil, sched.ErrClosed
	}
	return b, nil
}

// batcherEffects is what is left to do once a batcher is unlocked.
type batcherEffects struct {
	// submitter is the request whose Submit holds the lock, and own a batch that it is to submit.
	// alone is submitter again, if that batch has no other.
	submitter, alone *request
	own              *batch
	calls            []func()
}

// forget stops watching the context of a request that has ended.
func (todo *batcherEffects) forget(r *request) {
	if r.unwatch != nil {
		todo.calls = append(todo.calls, r.unwatch)
		r.unwatch = nil
	}
}

// unlockWith sends every batch that is due, and unlocks the batcher.
func (b *batcher) unlockWith(todo *batcherEffects) {
	b.acceptBlockedLocked()
	b.sendLocked(todo)
	b.setDelayLocked()
	ends := b.closed && !b.ending && b.accepted == 0 && b.batches.Len() == 0
	if ends {
		b.ending = true
	}
	b.mu.Unlock()

	if ends {
		b.q.removeBatcher(b)
		close(b.ended)
	}
	if todo.own != nil {
		todo.own.submitNow(todo.alone)
	}
	for _, call := range todo.calls {
		call()
	}
}

func (b *batcher) sendLocked(todo *batcherEffects) {
	var holdsUntil time.Duration
	for b.gathering.Len() > 0 {
		var n int
		n, holdsUntil = b.dueLocked(stream.Now())
		if n == 0 {
			break
		}
		bt := b.cutLocked(n)
		if todo.submitter == nil || todo.own != nil {
			go bt.run()
			continue
		}
		todo.own = bt
		if n == 1 && bt.requests.Front() == todo.submitter {
			todo.alone = todo.submitter
		}
	}
	// A store would take the cache line from the goroutine that spins.
	if b.holdsUntil.Load() != int64(holdsUntil) {
		b.holdsUntil.Store(int64(holdsUntil))
	}
	if holdsUntil != 0 && !b.spinning {
		b.spinning = true
		go b.spin()
	}
}

// fullBatchesPerDevice lets a device start on a full batch while the results of the last are handed out.
const fullBatchesPerDevice = 2

// dueLocked returns how many of the gathering requests go now, as one batch. If
// only lingering keeps that at zero, it also returns when to ask again.
func (b *batcher) dueLocked(now time.Duration) (n int, holdsUntil time.Duration) {
	gathered := b.gathering.Len()
	width := b.width()
	idle := width - b.busy
	full := gathered >= b.opts.MaxBatch
	overdue := b.opts.MaxDelay > 0 && now-b.gathering.Front().accepted >= b.opts.MaxDelay
	if idle <= 0 {
		if overdue || full && b.busy < fullBatchesPerDevice*width {
			return min(gathered, b.opts.MaxBatch), 0
		}
		return 0, 0
	}
	if !full && !overdue && !b.closed {
		if until := b.linger.hold(now); until != 0 {
			return 0, until
		}
	}
	// The idle devices get equal shares.
	return min((gathered+idle-1)/idle, b.opts.MaxBatch), 0
}

// width returns how many batches can run side by side. The CPU counts only where there is no GPU,
// since the queue would put a batch that was meant for it behind another on a GPU.
func (b *batcher) width() int {
	healthy := 0
	for _, d := range b.gpus {
		if d.dev.Err() == nil {
			healthy++
		}
	}
	return max(1, healthy)
}

// spin sends the gathering requests when a linger ends. A timer would be late by more than a batch takes.
func (b *batcher) spin() {
	for stream.Now() < time.Duration(b.holdsUntil.Load()) {
		runtime.Gosched()
	}
	b.mu.Lock()
	b.spinning = false
	b.unlockWith(new(batcherEffects))
}

// setDelayLocked has the timer ring when the oldest gathering request has had MaxDelay.
func (b *batcher) setDelayLocked() {
	if b.opts.MaxDelay == 0 {
		return
	}
	oldest := b.gathering.Front()
	if oldest == nil {
		if b.delaySet {
			b.delaySet = false
			b.delay.Stop()
		}
		return
	}
	// A timer that is set for an older request rings early, and is then set again.
	if b.delaySet {
		return
	}
	b.delaySet = true
	left := b.opts.MaxDelay - (stream.Now() - oldest.accepted)
	if b.delay == nil {
		b.delay = time.AfterFunc(left, b.ring)
	} else {
		b.delay.Reset(left)
	}
}

func (b *batcher) ring() {
	b.mu.Lock()
	b.delaySet = false
	b.unlockWith(new(batcherEffects))
}
