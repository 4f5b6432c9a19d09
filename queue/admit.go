package queue

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
)

// JobOptions say where and when a job may run. The zero value suits any job
// that needs little memory.
type JobOptions struct {
	// Name appears in timelines, and in the errors of jobs that depend on this one.
	Name     string
	Priority Priority
	// Memory declares the bytes that the job takes with [Scratch] and [Output],
	// which refuse more. Zero declares nothing, and is not counted.
	Memory int64
	// Programs are those whose kernels the job launches, so that it goes only
	// to a device that runs them. The default is all that the engine has open.
	Programs []*kernels.Program
	// Device, if set, is the only device that the job runs on.
	Device devices.Device
	// After lists jobs of the same queue that must succeed first. If one fails,
	// so does this job, with an error that wraps the cause. Unless Device is
	// set, the job runs on the device of the first of them that made an [Output].
	After []Dependency
	// Repeatable says that the function may run a second time, on another
	// device, if its first is lost.
	Repeatable bool
}

// Submit adds a job, waiting while the queue is full.
//
// f runs on a worker. It takes buffers with [Scratch], enqueues commands on
// [Job.Stream], and returns without waiting for them. The future resolves when
// they have finished, so f may return a slice that a download has yet to fill.
//
// ctx bounds the wait for room, and is also the job's: if it ends before the
// job starts, the job fails with its error. To submit from inside a job, pass
// [Job.Context] or a context made from it, which avoids deadlock.
//
// If Submit returns an error, f never runs.
func Submit[T any](ctx context.Context, q *JobQueue, opts JobOptions, f func(*Job) (T, error)) (*Future[T], error) {
	return submit(ctx, q, &opts, f, true, nil)
}

// TrySubmit is [Submit], but fails with [ErrFull] where that would wait.
func TrySubmit[T any](ctx context.Context, q *JobQueue, opts JobOptions, f func(*Job) (T, error)) (*Future[T], error) {
	return submit(ctx, q, &opts, f, false, nil)
}

func submit[T any](ctx context.Context, q *JobQueue, opts *JobOptions, f func(*Job) (T, error), wait bool, onResolve func(*task)) (*Future[T], error) {
	if f == nil {
		return nil, errNoFunction
	}
	future := newFuture(f, onResolve)
	if err := q.submit(ctx, &future.t, opts, wait); err != nil {
		return nil, err
	}
	return future, nil
}

func newFuture[T any](f func(*Job) (T, error), onResolve func(*task)) *Future[T] {
	future := &Future[T]{f: f}
	future.t.body, future.t.onResolve = future, onResolve
	return future
}

var errNoFunction = fmt.Errorf("%w: the job's function is nil", devices.ErrBadArgument)

func (q *JobQueue) submit(ctx context.Context, t *task, opts *JobOptions, wait bool) error {
	if !q.made() {
		return errNoQueue
	}
	if err := cmp.Or(q.describe(t, opts), ctx.Err()); err != nil {
		return err
	}
	t.q, t.ctx, t.ends, t.parent = q, ctx, ctx.Done(), jobOf(ctx, q)
	if t.parent != nil {
		if err := t.parent.takeChildSlot(ctx, wait); err != nil {
			return err
		}
	}
	if q.drop(t) {
		return nil
	}
	q.mu.Lock()
	q.collectLocked()
	answered, err := q.offerLocked(t, wait)
	if err == nil && q.running >= q.opts.Workers {
		q.recheckLaterLocked() // which opens the inbox to the next tasks
	}
	q.unlockAndStart()
	if answered != nil {
		err = <-answered
	}
	if err != nil {
		t.parent.returnChildSlot()
	}
	return err
}

// describe checks opts, and copies them into t.
func (q *JobQueue) describe(t *task, opts *JobOptions) (err error) {
	if opts.Priority < Low || opts.Priority > High {
		return fmt.Errorf("%w: the priority %d is not Low, Normal or High", devices.ErrBadArgument, opts.Priority)
	}
	if opts.Memory < 0 {
		return fmt.Errorf("%w: the job's memory, %d, is negative", devices.ErrBadArgument, opts.Memory)
	}
	for _, dependency := range opts.After {
		if dependency == nil || dependency.task() == nil || dependency.task().q != q {
			return fmt.Errorf("%w: a dependency is nil, or not a job of this queue", devices.ErrBadArgument)
		}
		t.needs = append(t.needs, dependency.task())
	}
	t.name, t.rank, t.memory, t.repeatable = opts.Name, opts.Priority.rank(), opts.Memory, opts.Repeatable
	t.pinned = opts.Device != nil
	t.can, err = q.devicesFor(opts)
	return err
}

// offerLocked admits t, refuses it, or returns where the answer will come.
func (q *JobQueue) offerLocked(t *task, wait bool) (<-chan error, error) {
	// A child whose parent has ended is like any other job.
	child := t.parent != nil && t.parent.task.attempt.Load() == t.parent
	q.noteDownLocked()
	switch {
	case q.aborted || q.closing && !child:
		return nil, errQueueClosed
	case t.cancelled != nil: // by a Map, on its way here
		return nil, t.cancelled
	case t.can&^q.down == 0:
		return nil, q.noDevice(t.can)
	case child:
		t.rank, t.id = nested, t.parent.task.id
		q.lendLocked(t.parent)
		q.inbox.places.Add(1)
		q.admitLocked(t, t.parent.task)
	case q.blocked.any() == nil && q.reserveLocked(t):
		q.admitLocked(t, nil)
	case !wait:
		q.totals.rejected++
		return nil, ErrFull
	default:
		t.state, t.answered = taskBlocked, make(chan error, 1)
		q.blocked.push(t)
		q.gateLocked()
		q.watchLocked(t)
		answered := t.answered
		q.unblockLocked()
		return answered, nil
	}
	return nil, nil
}

// reserveLocked takes a place for t, if there is room.
func (q *JobQueue) reserveLocked(t *task) bool {
	return (t.memory == 0 || q.declared+t.memory <= q.totalMemory) && q.inbox.reserve(q.opts.MaxJobs, true)
}

// unblockLocked admits blocked tasks in turn. One that does not fit holds the
// others back, so that small jobs do not starve a large one.
func (q *JobQueue) unblockLocked() {
	for q.blocked.any() != nil {
		var t *task
		for _, r := range q.admission.order() {
			if t = q.blocked[r].first; t != nil {
				break
			}
		}
		if !q.reserveLocked(t) {
			return
		}
		q.admission.took(t.rank)
		q.blocked.remove(t)
		t.answerLocked(nil)
		q.admitLocked(t, nil)
	}
}

func (t *task) answerLocked(err error) {
	if t.answered <- err; err != nil {
		t.q.watches.forget(t)
	}
	t.state, t.answered, t.q.woke = taskNew, nil, true
}

// admitLocked makes t, which has a place, live. A child goes beside its parent, so that a drain waits for it.
func (q *JobQueue) admitLocked(t, parent *task) {
	if parent == nil {
		q.lastID++
		t.id, parent = q.lastID, q.live.last
	}
	q.live.insert(t, parent)
	q.watchLocked(t)
	q.declared += t.memory
	q.totals.submitted++
	if t.state = taskWaiting; t.submitted == 0 {
		t.submitted = clock()
	}
	q.waiting++
	for _, need := range t.needs {
		if need.state == taskResolved && need.err != nil {
			q.resolveLocked(t, need.asDependency())
			return
		}
	}
	for _, need := range t.needs {
		if need.state != taskResolved {
			need.dependants = append(need.dependants, t)
			if t.unmet++; t.rank == nested {
				q.hastenLocked(need)
			}
		}
	}
	if t.unmet == 0 {
		q.releaseLocked(t)
	}
}

// releaseLocked makes ready a task whose dependencies have succeeded.
func (q *JobQueue) releaseLocked(t *task) {
	for _, need := range t.needs {
		if len(need.outputs) == 0 || t.pinned {
			continue
		}
		if t.can&need.post.set == 0 {
			q.resolveLocked(t, fmt.Errorf("%w: the job's input is on %s, which lacks its programs or the memory that it declares: name a device, and use CopyPeer",
				devices.ErrBadArgument, need.post.dev.Props.ID))
			return
		}
		t.can = need.post.set
		break
	}
	q.unlistLocked(t)
	t.needs = nil
	q.readyLocked(t, false)
}
