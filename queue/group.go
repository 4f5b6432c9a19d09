package queue

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// Group is a set of jobs that are waited for together, as with errgroup. The
// first to fail cancels the others. It is safe for concurrent use.
type Group struct {
	q      *JobQueue
	ctx    context.Context
	cancel context.CancelCauseFunc
	jobSet jobSet

	mu   sync.Mutex // guards what follows
	left int
	err  error
	// idle, if set, is closed when left is zero.
	idle chan struct{}
}

// NewGroup returns a group whose jobs are submitted with ctx. Call [Group.Wait] to release it.
func NewGroup(ctx context.Context, q *JobQueue) *Group {
	g := &Group{q: q}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	g.jobSet = jobSet{set: new(sched.Set), resolved: func(t *task) { g.ended(t.Result().Err) }}
	return g
}

func (g *Group) made() bool { return g != nil && g.ctx != nil }

// Go submits a job, waiting while the queue is full. A job that is refused counts as failed.
// A job that calls Go avoids deadlock only with a group made from its own [Job.Context].
func (g *Group) Go(opts JobOptions, f func(*Job) error) {
	if !g.made() {
		return // Wait says why.
	}
	g.mu.Lock()
	g.left++
	g.mu.Unlock()
	err := errNoFunction
	if f != nil {
		run := func(j *Job) (struct{}, error) { return struct{}{}, f(j) }
		_, err = submit(g.ctx, g.q, &opts, run, &submission{blocks: true, jobSet: &g.jobSet})
	}
	if err != nil {
		g.ended(err)
	}
}

func (g *Group) ended(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil && g.err == nil {
		g.err = err
		g.cancel(err)
	}
	g.left--
	if g.left == 0 && g.idle != nil {
		close(g.idle)
		g.idle = nil
	}
}

// Wait waits until every job has ended, and returns the first failure. The
// group then takes no more jobs. Cancelling ctx ends only the wait. Inside a
// job, pass [Job.Context].
func (g *Group) Wait(ctx context.Context) error {
	if !g.made() {
		return fmt.Errorf("%w: the group is nil, or not one from NewGroup", devices.ErrBadArgument)
	}
	// If ctx does not say which job waits, the one that made the group is the likeliest.
	if waiter := cmp.Or(jobOf(ctx, g.q), jobOf(g.ctx, g.q)); waiter != nil && ctx.Err() == nil {
		defer g.q.endWait(waiter.beginWait(g.jobSet.set))
	}
	for {
		idle, err := g.finishIfIdle()
		if idle == nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
}

// finishIfIdle ends a group that has no job left, and returns its failure. Otherwise it returns what to wait on.
func (g *Group) finishIfIdle() (<-chan struct{}, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left == 0 {
		g.cancel(nil)
		return nil, g.err
	}
	if g.idle == nil {
		g.idle = make(chan struct{})
	}
	return g.idle, nil
}
