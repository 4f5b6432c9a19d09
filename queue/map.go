package queue

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
)

// MapOptions shape a [Map] over inputs of type In.
type MapOptions[In any] struct {
	// Job applies to each input's job.
	Job JobOptions
	// Memory, if set, gives [JobOptions.Memory] for each input.
	Memory func(In) int64
	// Window bounds the inputs that have been taken and whose results have not
	// been yielded. The default is twice what the queue's devices have in flight.
	Window int
	// Unordered yields results as they finish, and not in the order of the inputs.
	Unordered bool
	// Progress, if set, is called before each result, with their number so far.
	Progress func(done int)
}

// Map runs f as a job for each input, and yields the results.
//
// It stops at the first error, which it yields last, or when the loop over it
// ends. It then cancels the jobs that are left, and waits until they have ended.
// The inputs, Progress and the loop all run on the caller's goroutine, so no
// result is yielded while inputs is blocked.
func Map[In, Out any](ctx context.Context, q *JobQueue, inputs iter.Seq[In], opts MapOptions[In], f func(*Job, In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var zero Out
		switch {
		case !q.made():
			yield(zero, errNoQueue)
			return
		case inputs == nil || f == nil || opts.Window < 0:
			yield(zero, fmt.Errorf("%w: Map's inputs or function are nil, or its window is negative", devices.ErrBadArgument))
			return
		}
		m := &mapping[Out]{ctx: ctx, q: q, yield: yield, unordered: opts.Unordered, progress: opts.Progress,
			pending: map[*task]struct{}{}, wake: make(chan struct{}, 1)}
		defer m.stop()
		window, job, resolved := cmp.Or(opts.Window, 2*q.opts.InFlight*len(q.posts)), opts.Job, m.resolved
		var refusal error
		for in := range inputs {
			if opts.Memory != nil {
				job.Memory = opts.Memory(in)
			}
			future := newFuture(func(j *Job) (Out, error) { return f(j, in) }, resolved)
			if m.offered.Store(&future.t); m.failed.Load() {
				break
			}
			if refusal = q.submit(ctx, &future.t, &job, true); refusal != nil {
				break
			}
			if m.pending[&future.t] = struct{}{}; !m.unordered {
				m.order.push(&future.t)
			}
			if !m.deliver(window - 1) {
				return
			}
			if m.failed.Load() {
				break
			}
		}
		if m.deliver(0) && refusal != nil {
			yield(zero, refusal)
		}
	}
}

// mapping is one loop over a Map.
type mapping[Out any] struct {
	ctx       context.Context
	q         *JobQueue
	yield     func(Out, error) bool
	unordered bool
	progress  func(int)
	done      int
	// pending holds the tasks that have not been yielded.
	pending map[*task]struct{}
	// order holds them in the order of yielding. If that is as they finish, the queue's mutex guards it.
	order  fifo[*task]
	wake   chan struct{}
	failed atomic.Bool
	// offered is the latest task, which a failure keeps from waiting for room.
	offered atomic.Pointer[task]
}

func (m *mapping[Out]) resolved(t *task) {
	if t.err != nil {
		m.failed.Store(true)
		if next := m.offered.Load(); next.state == taskNew || next.state == taskBlocked {
			m.q.cancelLocked(next, context.Canceled)
		}
	}
	if m.unordered {
		m.order.push(t)
	}
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// next returns the next task to yield, if it has resolved.
func (m *mapping[Out]) next() *task {
	if m.unordered {
		m.q.mu.Lock()
		defer m.q.mu.Unlock()
	}
	if m.order.len() == 0 || !(*m.order.at(0)).resolved.Load() {
		return nil
	}
	return m.order.pop()
}

// deliver yields what has finished, and waits for more until at most keep are
// pending. It reports whether to go on.
func (m *mapping[Out]) deliver(keep int) bool {
	var zero Out
	for {
		t := m.next()
		if t == nil && len(m.pending) <= keep {
			return true
		}
		if t == nil {
			select {
			case <-m.wake:
				continue
			case <-m.ctx.Done():
				m.yield(zero, m.ctx.Err())
				return false
			}
		}
		if t.err != nil {
			m.yield(zero, t.err)
			return false
		}
		if m.done++; m.progress != nil {
			m.progress(m.done)
		}
		if delete(m.pending, t); !m.yield(t.body.(*Future[Out]).value, nil) {
			return false
		}
	}
}

// stop leaves no job running, and no buffer that nobody will receive.
func (m *mapping[Out]) stop() {
	m.q.mu.Lock()
	for t := range m.pending {
		m.q.cancelLocked(t, context.Canceled)
	}
	m.q.unblockLocked()
	m.q.unlockAndStart()
	for t := range m.pending {
		<-t.doneChannel()
		closeAll(t.outputs)
	}
}
