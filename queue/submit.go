package queue

import (
	"context"
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// JobOptions say where and when a job may run. The zero value suits any job
// that needs little memory.
type JobOptions struct {
	// Name appears in [Stats], in timelines, and in the errors of jobs that depend
	// on this one. It is best the name of a kind of job, since Stats keeps only 64.
	Name     string
	Priority Priority
	// Memory declares the bytes that the job takes with [Scratch] and [Output],
	// which refuse more. Zero declares nothing, and they are then not counted.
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
// [Job.Stream], and returns without waiting for them. The future resolves when they
// have finished, so f may return a slice that a download has yet to fill. It must
// not return an element of that slice, which it would read too early.
//
// ctx bounds the wait for room, and is also the job's: if it ends before the
// job starts, the job fails with its error. To submit from inside a job, pass
// [Job.Context] or a context made from it, which avoids deadlock.
//
// If Submit returns an error, f never runs.
func Submit[T any](ctx context.Context, q *JobQueue, opts JobOptions, f func(*Job) (T, error)) (*Future[T], error) {
	return submit(ctx, q, &opts, f, &submission{blocks: true})
}

// TrySubmit is [Submit], but fails with [ErrFull] where that would wait.
func TrySubmit[T any](ctx context.Context, q *JobQueue, opts JobOptions, f func(*Job) (T, error)) (*Future[T], error) {
	return submit(ctx, q, &opts, f, &submission{})
}

// submission is what the ways of submitting a job differ in.
type submission struct {
	// blocks has it wait for room. Closing giveUp ends that wait, as its context does.
	blocks bool
	giveUp <-chan struct{}
	// jobSet is the group or map that the job is part of.
	jobSet *jobSet
	// accepted has it admitted even to a queue that is full or closed. It is for the batch
	// of requests that were accepted in time, whose batcher keeps the queue from being released.
	accepted bool
	// guest, if set, is the submitter as a worker. It is given the job if that starts at once.
	guest *worker
}

var errNoFunction = fmt.Errorf("%w: the job's function is nil", devices.ErrBadArgument)

func submit[T any](ctx context.Context, q *JobQueue, opts *JobOptions, f func(*Job) (T, error), how *submission) (*Future[T], error) {
	if f == nil {
		return nil, errNoFunction
	}
	future := &Future[T]{f: f}
	hot.PrefetchNext(future)
	future.t.Owner = &future.t
	future.t.body = future
	if err := q.submit(ctx, &future.t, opts, how); err != nil {
		return nil, err
	}
	return future, nil
}

func (q *JobQueue) submit(ctx context.Context, t *task, opts *JobOptions, how *submission) (err error) {
	if !q.made() {
		return errNoQueue
	}
	if err := q.specify(&t.Spec, opts); err != nil {
		return err
	}
	after, err := q.dependenciesOf(opts)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	parent := jobOf(ctx, q)
	t.q = q
	t.ctx = ctx
	t.ctxDone = ctx.Done()
	t.jobSet = how.jobSet
	t.isChild = parent != nil
	t.submitted = q.clock.read()

	if how.accepted {
		q.lock()
		defer q.unlock()
		q.sched.Admit(&t.Task, nil)
		return nil
	}
	// A plain task needs nothing but a place, and can afford to wait in the inbox.
	plain := parent == nil && after == nil && t.Memory == 0 && t.Priority != sched.High && how.guest == nil
	if plain && q.devices.healthy() {
		if taken := q.inbox.put(t); taken {
			return nil
		}
	}
	// A parent must go on to wait for its child, so that it lends it what it holds.
	var guest *worker
	if how.guest != nil && parent == nil {
		guest = how.guest
		guest.only = t
	}
	answer, err := q.offer(t, parent, sched.Request{Set: t.set(), After: after, Block: how.blocks}, plain, guest)
	if answer == nil {
		return err
	}
	return q.awaitAdmission(ctx, t, answer, how.giveUp)
}

// specify checks opts, and fills in spec from them.
func (q *JobQueue) specify(spec *sched.Spec, opts *JobOptions) (err error) {
	if err := opts.Priority.check(); err != nil {
		return err
	}
	if opts.Memory < 0 {
		return fmt.Errorf("%w: the job's memory, %d, is negative", devices.ErrBadArgument, opts.Memory)
	}
	spec.Name = opts.Name
	spec.Memory = opts.Memory
	spec.Priority = opts.Priority.forScheduler()
	spec.Pinned = opts.Device != nil
	spec.Repeatable = opts.Repeatable
	spec.Devices, err = q.devicesFor(opts)
	return err
}

func (q *JobQueue) dependenciesOf(opts *JobOptions) (after []*sched.Task, err error) {
	for _, dependency := range opts.After {
		if dependency == nil || dependency.task() == nil || dependency.task().q != q {
			return nil, fmt.Errorf("%w: a dependency is nil, or not a job of this queue", devices.ErrBadArgument)
		}
		after = append(after, &dependency.task().Task)
	}
	return after, nil
}

// offer gives t to the scheduler. If t is blocked, it returns where the answer will come.
func (q *JobQueue) offer(t *task, parent *Job, r sched.Request, plain bool, guest *worker) (answer chan error, err error) {
	q.lockLeavingInbox(t.submitted)
	if !plain || !q.devices.healthy() || !q.offerToIntakeLocked(t, r.Block) {
		err = q.offerToSchedulerLocked(t, parent, r)
	}
	answer = t.answer
	q.dispatchLocked(guest)
	if plain && !q.intake.isOpen() {
		q.intake.kind = kindOf(t)
		q.openIntakeLocked()
	}
	q.unlockAfterDispatch()
	return answer, err
}

func (q *JobQueue) offerToSchedulerLocked(t *task, parent *Job, r sched.Request) error {
	q.closeIntakeLocked()
	// A parent or a dependency may be a rider, and an urgent task does not wait for any follower.
	if parent != nil || r.After != nil || t.Priority == sched.High {
		q.seatAllLocked()
	}
	// The child of a job that has just ended is like any other job.
	if parent != nil && parent.isCurrentLocked() {
		r.Parent = &parent.task.Task
	}
	err := q.sched.Submit(&t.Task, r)
	if err == ErrFull { //nolint:errorlint // The scheduler does not wrap it.
		q.totals.rejected++
	}
	if t.State() == sched.Blocked {
		t.answer = make(chan error, 1)
	}
	return err
}

func (q *JobQueue) awaitAdmission(ctx context.Context, t *task, answer <-chan error, giveUp <-chan struct{}) error {
	cause := context.Canceled
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		cause = ctx.Err()
	case <-giveUp:
	}
	q.lock()
	if t.State() == sched.Blocked {
		q.sched.Cancel(&t.Task, cause)
	}
	q.unlock()
	return <-answer
}
