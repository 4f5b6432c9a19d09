package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/memory"
)

// Job is what a job's function works with. It is safe for concurrent use until
// that function returns. After that, its stream and [Scratch] give errors.
type Job struct {
	task *task
	post *post
	// crowded reports that it started among enough others to be merged with them.
	crowded bool
	// The queue's mutex guards these.
	lends, returned bool
	// merged is set by seal if its commands went with others.
	merged bool
	// handedOver reports that a running worker took it.
	handedOver atomic.Bool
	// awaited is set once only the commands on it are left.
	awaited atomic.Pointer[stream]
	// err is the function's result, and then the job's.
	err error

	mu sync.Mutex // guards what follows; the queue's mutex comes before it
	// base is the context of Submit. It is nil until the function is to run.
	base      context.Context
	ctx       *jobContext
	cancelled error
	sealed    bool
	children  *semaphore.Weighted
	lane      *lane
	// from is the lane's last command before the job's.
	from             uint64
	stream           Stream
	scope            scope
	taken            int64
	scratch, outputs []pool.Ref
	room             [3]pool.Ref
}

var (
	errNoJob    = fmt.Errorf("%w: the job is nil, or not one that a queue gave", devices.ErrBadArgument)
	errJobEnded = fmt.Errorf("the job's function has returned, so the job is %w", devices.ErrClosed)
)

func (j *Job) given() bool { return j != nil && j.task != nil }

// begin reports whether the function is to run.
func (j *Job) begin() bool {
	t := j.task
	j.mu.Lock()
	j.base = t.ctx
	err := j.cancelled
	j.mu.Unlock()
	if cmp.Or(err, t.ctx.Err(), j.post.dev.Err()) != nil {
		return false
	}
	t.attempts++
	t.started = clock()
	return true
}

// Device returns the device that the job was given.
func (j *Job) Device() devices.Device {
	if !j.given() {
		return nil
	}
	return j.post.dev
}

// Stream returns the stream for the job's commands, which the job does not
// close. A fault among them fails the job, unless its function got that from Sync.
func (j *Job) Stream() *Stream {
	if !j.given() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stream.scope != nil {
		return &j.stream
	}
	j.stream.scope, j.scope.lent, j.scope.dev, j.scope.name = &j.scope, true, j.post.dev, j.task.name
	if j.sealed {
		j.scope.broken = errJobEnded
		return &j.stream
	}
	d := j.post.dev
	if j.crowded && !d.Config.WaitEach && d.Engine.Timeline == nil {
		if j.scope.mover = schedulerOf(d).mover.get(d); j.scope.mover != nil {
			j.scope.gathers = 1
		}
	}
	if j.lane, j.scope.broken = j.post.takeLane(j.scope.mover != nil); j.lane != nil {
		j.stream.core, j.from = j.lane.stream, j.lane.Accepted.Load()
	}
	return &j.stream
}

// seal ends the function's use of j, and returns its last command, if it has any.
func (j *Job) seal() (s *stream, last uint64) {
	j.mu.Lock()
	j.sealed = true
	l := j.lane
	j.mu.Unlock()
	if l == nil {
		return nil, 0
	}
	l.mu.Lock()
	j.scope.closed.Store(true)
	last = l.Accepted.Load()
	if last > j.from {
		// The mark must come before the next job's commands.
		s = l.stream
		l.want(last)
		if g := &l.gathered; g.first != 0 {
			// A job that was sent in parts is no small one.
			j.merged = g.first <= j.from+1
			if g.jobs++; g.jobs >= mergedJobs || len(g.steps) >= longestBurst {
				l.flushLocked()
			}
		} else if l.counter != nil && l.backlog.len() == 0 && l.markDue(last) {
			l.signalLocked()
		}
	}
	l.mu.Unlock()
	j.post.returnLane(l)
	return s, last
}

// release settles the result of a job whose commands have finished, and frees what it took.
func (j *Job) release() {
	if j.lane != nil {
		j.lane.jobs.Add(-1)
		lost := j.post.dev.Lost()
		if fault := cmp.Or(lost, j.scope.first(math.MaxUint64)); fault != nil && !errors.Is(j.err, fault) {
			j.err = joinTwo(j.err, fault)
		}
	}
	closeAll(j.scratch)
	if j.err != nil {
		closeAll(j.outputs)
		j.outputs = nil
	}
}

func closeAll(refs []pool.Ref) {
	for _, r := range refs {
		_ = r.Close() // fails only for a borrowed Ref
	}
}

func joinTwo(a, b error) error {
	if a == nil {
		return b
	}
	return errors.Join(a, b)
}

// Scratch returns n elements of device memory that are released when the job
// has ended, however it ends. The buffer cannot be closed.
func Scratch[T any](j *Job, n int) (memory.Buffer[T], error) { return take[T](j, n, false) }

// Output returns n elements of device memory for the job to return, which pass
// to later jobs with no trip through the host. If the job fails, the buffer is
// closed. Otherwise its receiver closes it, and the queue no longer counts it.
func Output[T any](j *Job, n int) (memory.Buffer[T], error) { return take[T](j, n, true) }

func take[T any](j *Job, n int, output bool) (memory.Buffer[T], error) {
	if !j.given() {
		return memory.Buffer[T]{}, errNoJob
	}
	size, err := pool.SizeOf[T](n)
	if err == nil {
		err = j.charge(int64(size))
	}
	if err != nil {
		return memory.Buffer[T]{}, err
	}
	b, err := pool.Alloc[T](j.post.dev, driver.DeviceMemory, n, nil)
	r := b.Ref()
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case err != nil:
		j.taken -= int64(size)
		return memory.Buffer[T]{}, err
	case j.sealed:
		return memory.Buffer[T]{}, joinTwo(r.Close(), errJobEnded)
	case output:
		j.outputs = append(j.outputs, r)
		return memory.Buffer[T](b), nil
	case j.scratch == nil:
		j.scratch = j.room[:0]
	}
	j.scratch = append(j.scratch, r)
	return memory.Buffer[T](pool.As[T](r.Slice(0, size))), nil
}

func (j *Job) charge(size int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if declared := j.task.memory; declared > 0 && size > declared-j.taken {
		return fmt.Errorf("%w: the job declared %d bytes, has taken %d, and asks for %d more", devices.ErrOutOfMemory, declared, j.taken, size)
	}
	j.taken += size
	return nil
}

// jobContext is not cancelled by the end of its job, so that the job's
// children outlive it. The queue passes on the end of the base context.
type jobContext struct {
	context.Context
	stop context.CancelCauseFunc
	base context.Context
	job  *Job
}

type jobKey struct{ q *JobQueue }

func (c *jobContext) Deadline() (time.Time, bool) { return c.base.Deadline() }

func (c *jobContext) Err() error {
	err := c.Context.Err()
	if err != nil && errors.Is(context.Cause(c.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

func (c *jobContext) Value(key any) any {
	if key == (jobKey{c.job.task.q}) {
		return c.job
	}
	return c.Context.Value(key)
}

// jobOf returns the job of q that ctx was made from, or nil.
func jobOf(ctx context.Context, q *JobQueue) *Job {
	j, _ := ctx.Value(jobKey{q}).(*Job)
	return j
}

// Context has the values and the deadline of the context that the job was
// submitted with, and ends when the job is cancelled.
//
// A job that passes it to [Submit] or [Future.Wait] lends its worker and its
// room to the jobs that it needs, which go first, so that it cannot deadlock.
func (j *Job) Context() context.Context {
	if !j.given() {
		return context.Background()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ctx == nil {
		j.ctx = &jobContext{base: j.base, job: j}
		if j.ctx.Context, j.ctx.stop = context.WithCancelCause(context.WithoutCancel(j.base)); j.cancelled != nil {
			j.ctx.stop(j.cancelled)
		}
	}
	return j.ctx
}

func (j *Job) cancel(cause error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cancelled = cause; j.ctx != nil {
		j.ctx.stop(cause)
	}
}

// takeChildSlot bounds a job's own children, since the queue's bound cannot apply to them.
func (j *Job) takeChildSlot(ctx context.Context, wait bool) error {
	j.mu.Lock()
	if j.children == nil {
		j.children = semaphore.NewWeighted(int64(j.task.q.opts.MaxJobs))
	}
	j.mu.Unlock()
	if wait {
		return j.children.Acquire(ctx, 1)
	}
	if !j.children.TryAcquire(1) {
		return ErrFull
	}
	return nil
}

func (j *Job) returnChildSlot() {
	if j != nil {
		j.children.Release(1)
	}
}
