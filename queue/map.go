package queue

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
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
// Once ctx has ended it waits for only 100 ms, and leaves any that are still
// running to end by themselves. [JobQueue.Drain] waits for those.
//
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
		m := newMapping(ctx, q, opts.Unordered)
		defer m.stop()
		out := &mapOutput[Out]{mapping: m, yield: yield, progress: opts.Progress}
		window := cmp.Or(opts.Window, saturatingProduct(q.opts.InFlight, 2*len(q.devices)))
		job := opts.Job
		var refusal error
		for in := range inputs {
			if opts.Memory != nil {
				job.Memory = opts.Memory(in)
			}
			if m.hasFailed() {
				break
			}
			future, err := submit(ctx, q, &job, func(j *Job) (Out, error) { return f(j, in) }, &m.submission)
			if err != nil {
				refusal = err
				break
			}
			m.add(&future.t)
			if !out.deliver(window - 1) {
				return
			}
			if m.hasFailed() {
				break
			}
		}
		if out.deliver(0) && refusal != nil {
			yield(zero, refusal)
		}
	}
}

// mapOutput is the typed end of a mapping.
type mapOutput[Out any] struct {
	*mapping
	yield    func(Out, error) bool
	progress func(int)
	done     int
}

// deliver yields what has finished, and waits for more until at most keep are
// pending. It reports whether to go on.
func (o *mapOutput[Out]) deliver(keep int) bool {
	for {
		t, err := o.next(keep)
		if err != nil {
			var zero Out
			o.yield(zero, err)
			return false
		}
		if t == nil {
			return true
		}
		o.done++
		if o.progress != nil {
			o.progress(o.done)
		}
		// Its outputs are the receiver's from here on.
		delete(o.pending, t)
		if !o.yield(t.body.(*Future[Out]).value, nil) {
			return false
		}
	}
}

// mapping is one loop over a Map.
type mapping struct {
	ctx        context.Context
	q          *JobQueue
	unordered  bool
	submission submission
	// lent, if set, is the wait of the job that the loop is in.
	lent *sched.Wait
	// pending holds the tasks that have not been yielded, and inOrder holds them by input.
	pending map[*task]struct{}
	inOrder list.Ring[*task]
	// wake tells the loop that a task has resolved, and failed is closed once one has failed.
	wake, failed chan struct{}

	mu sync.Mutex // guards what follows, and closing failed
	// asFinished holds the resolved tasks of an unordered map.
	asFinished list.Ring[*task]
	// abandoned holds the tasks that the loop did not wait for.
	abandoned map[*task]struct{}
}

func newMapping(ctx context.Context, q *JobQueue, unordered bool) *mapping {
	m := &mapping{
		ctx: ctx, q: q, unordered: unordered,
		pending: map[*task]struct{}{}, wake: make(chan struct{}, 1), failed: make(chan struct{}),
	}
	b := &jobSet{resolved: m.resolved}
	m.submission = submission{blocks: true, giveUp: m.failed, jobSet: b}
	if waiter := jobOf(ctx, q); waiter != nil {
		b.set = new(sched.Set)
		m.lent = waiter.beginWait(b.set)
	}
	return m
}

func (m *mapping) add(t *task) {
	m.pending[t] = struct{}{}
	if !m.unordered {
		m.inOrder.Push(t)
	}
}

func (m *mapping) hasFailed() bool {
	select {
	case <-m.failed:
		return true
	default:
		return false
	}
}

func (m *mapping) resolved(t *task) {
	m.mu.Lock()
	if t.Result().Err != nil && !m.hasFailed() {
		close(m.failed)
	}
	if m.unordered {
		m.asFinished.Push(t)
	}
	_, abandoned := m.abandoned[t]
	m.mu.Unlock()
	if abandoned {
		t.closeOutputs()
	}
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// next returns the next task to yield, or the error that ends the map. It waits
// only while more than keep tasks are pending, and otherwise may return neither.
func (m *mapping) next(keep int) (*task, error) {
	for {
		if t := m.popResolved(); t != nil {
			return t, t.Result().Err
		}
		if len(m.pending) <= keep {
			return nil, nil
		}
		select {
		case <-m.wake:
		case <-m.ctx.Done():
			return nil, m.ctx.Err()
		}
	}
}

func (m *mapping) popResolved() *task {
	order := &m.inOrder
	if m.unordered {
		m.mu.Lock()
		defer m.mu.Unlock()
		order = &m.asFinished
	}
	if order.Len() == 0 || !(*order.Front()).isResolved() {
		return nil
	}
	return order.Pop()
}

// stop cancels the pending tasks, and leaves no buffer that nobody will receive.
func (m *mapping) stop() {
	if len(m.pending) > 0 {
		m.cancelPending()
		m.awaitPending()
		m.abandonPending()
	}
	m.q.endWait(m.lent)
}

func (m *mapping) cancelPending() {
	m.q.lock()
	defer m.q.unlock()
	for t := range m.pending {
		m.q.sched.Cancel(&t.Task, context.Canceled)
	}
}

// mapGrace is how long a Map whose context has ended still waits for its jobs.
// It is enough for those that heed their own contexts.
const mapGrace = 100 * time.Millisecond

func (m *mapping) awaitPending() {
	ended := m.ctx.Done()
	var graceOver <-chan time.Time
	for t := range m.pending {
		for !t.isResolved() {
			select {
			case <-t.doneChannel():
			case <-ended:
				ended = nil
				graceOver = time.After(mapGrace)
			case <-graceOver:
				return
			}
		}
	}
}

// abandonPending closes the outputs of the pending tasks, now or when they resolve.
func (m *mapping) abandonPending() {
	m.mu.Lock()
	m.abandoned = m.pending
	m.mu.Unlock()
	for t := range m.pending {
		if t.isResolved() {
			t.closeOutputs()
		}
	}
}
