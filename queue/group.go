package queue

import (
	"context"
	"fmt"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
)

// Group is a set of jobs that are waited for together, as with errgroup. The
// first to fail cancels the others. It is safe for concurrent use.
type Group struct {
	q      *JobQueue
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu   sync.Mutex // guards what follows; the queue's mutex comes before it
	left int
	err  error
	// idle, if set, is closed when left is zero.
	idle chan struct{}
}

// NewGroup returns a group whose jobs are submitted with ctx. Call [Group.Wait] to release it.
func NewGroup(ctx context.Context, q *JobQueue) *Group {
	g := &Group{q: q}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

// Go submits a job, waiting while the queue is full. A job that is refused counts as failed.
// A job that calls Go avoids deadlock only with a group made from its own [Job.Context].
func (g *Group) Go(opts JobOptions, f func(*Job) error) {
	if g == nil || g.ctx == nil {
		return // Wait says why
	}
	g.mu.Lock()
	g.left++
	g.mu.Unlock()
	err := errNoFunction
	if f != nil {
		_, err = submit(g.ctx, g.q, &opts, func(j *Job) (struct{}, error) { return struct{}{}, f(j) }, true, g.resolved)
	}
	if err != nil {
		g.ended(err)
	}
}

func (g *Group) resolved(t *task) { g.ended(t.err) }

func (g *Group) ended(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil && g.err == nil {
		g.err = err
		g.cancel(err)
	}
	if g.left--; g.left == 0 && g.idle != nil {
		close(g.idle)
		g.idle = nil
	}
}

// borrowFrom lets the group's jobs use the worker and the room of j, which waits for them.
func (g *Group) borrowFrom(j *Job) {
	if jobOf(g.ctx, g.q) == j {
		return // they are its children
	}
	q := g.q
	q.mu.Lock()
	q.collectLocked()
	q.lendLocked(j)
	for t := q.live.first; t != nil; t = t.links[liveLink].next {
		if t.ctx == g.ctx {
			q.hastenLocked(t)
		}
	}
	q.unlockAndStart()
}

// Wait waits until every job has ended, and returns the first failure. The
// group then takes no more jobs. Cancelling ctx ends only the wait. Inside a
// job, pass [Job.Context].
func (g *Group) Wait(ctx context.Context) error {
	if g == nil || g.ctx == nil {
		return fmt.Errorf("%w: the group is nil, or not one from NewGroup", devices.ErrBadArgument)
	}
	if j := jobOf(ctx, g.q); j != nil {
		g.borrowFrom(j)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.left > 0 {
		if g.idle == nil {
			g.idle = make(chan struct{})
		}
		idle := g.idle
		g.mu.Unlock()
		select {
		case <-idle:
		case <-ctx.Done():
		}
		if g.mu.Lock(); g.left > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	g.cancel(nil)
	return g.err
}
