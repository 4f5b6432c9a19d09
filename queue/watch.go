package queue

import (
	"cmp"
	"context"
	"sync"

	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/list"
)

// watch cancels the tasks that share one Done channel, when it is closed.
// Watching each task's context on its own would cost more than a small job does.
type watch struct {
	done <-chan struct{}
	// The queue's mutex guards tasks.
	tasks list.List[task]

	// Starting and stopping call the user's context, so they happen outside the
	// queue's mutex, and in either order.
	mu      sync.Mutex // guards what follows
	cut     func()
	stopped bool
}

func (w *watch) start(ctx context.Context, q *JobQueue) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.cut = whenDone(ctx, func(err error) { q.contextEnded(w, err) })
	}
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	if w.cut != nil {
		w.cut()
	}
}

// whenDone calls f with ctx's error once ctx has ended, unless cut is called
// first. The context's methods are the user's, and run here on Hoist's own
// goroutines. If one panics, the context is not watched, or counts as cancelled.
func whenDone(ctx context.Context, f func(error)) (cut func()) {
	stop := func() bool { return false }
	guard.Try(func() {
		stop = context.AfterFunc(ctx, func() {
			err := context.Canceled
			guard.Try(func() { err = cmp.Or(ctx.Err(), err) })
			f(err)
		})
	})
	return func() { guard.Try(func() { stop() }) }
}

// watches is all of a queue's. Its mutex guards them.
type watches struct {
	byChannel map[<-chan struct{}]*watch
	// recent is kept even with no task, since the next one is likely to want it.
	recent *watch
}

// watchLocked starts to watch the context of a task that has been admitted, if that can end.
func (q *JobQueue) watchLocked(t *task) {
	if t.ctxDone == nil {
		return
	}
	all := &q.watches
	if all.recent == nil || all.recent.done != t.ctxDone {
		w := all.byChannel[t.ctxDone]
		if w == nil {
			w = all.add(t.ctxDone)
			ctx := t.ctx
			q.todo.later(func() { w.start(ctx, q) })
		}
		all.setRecent(w, &q.todo)
	}
	t.watch = all.recent
	t.watch.tasks.PushBack(t, &t.node)
}

func (q *JobQueue) contextEnded(w *watch, cause error) {
	q.lockLeavingBundles(q.clock.read())
	defer q.unlock()
	if w.tasks.Len() > 0 || q.intake.contexts.done == w.done {
		q.seatAllLocked()
	}
	// A later task with this context gets a new watch, which fires at once.
	q.watches.remove(w)
	for t := range w.tasks.All {
		q.sched.Cancel(&t.Task, cause)
	}
}

func (all *watches) add(done <-chan struct{}) *watch {
	if all.byChannel == nil {
		all.byChannel = map[<-chan struct{}]*watch{}
	}
	w := &watch{done: done}
	all.byChannel[done] = w
	return w
}

// forget stops watching for a task that has resolved.
func (all *watches) forget(t *task, todo *effects) {
	w := t.watch
	if w == nil {
		return
	}
	t.watch = nil
	w.tasks.Remove(&t.node)
	all.stopIfUnused(w, todo)
}

func (all *watches) setRecent(w *watch, todo *effects) {
	old := all.recent
	all.recent = w
	if old != nil {
		all.stopIfUnused(old, todo)
	}
}

func (all *watches) stopIfUnused(w *watch, todo *effects) {
	if w.tasks.Len() == 0 && w != all.recent {
		all.remove(w)
		todo.later(w.stop)
	}
}

func (all *watches) remove(w *watch) {
	if all.byChannel[w.done] == w {
		delete(all.byChannel, w.done)
	}
	if all.recent == w {
		all.recent = nil
	}
}
