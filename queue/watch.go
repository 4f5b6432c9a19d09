package queue

import "context"

// watch cancels the tasks that share one Done channel, when it is closed.
// Watching each task's context on its own would cost more than a small job does.
type watch struct {
	done  <-chan struct{}
	stop  func() bool
	tasks taskList
}

// watches is guarded by the queue's mutex.
type watches struct {
	byChannel map[<-chan struct{}]*watch
	// recent is kept even with no task, since the next one is likely to want it.
	recent *watch
}

// watchLocked starts to watch t's context, if it is not yet watched and can end.
func (q *JobQueue) watchLocked(t *task) {
	if t.ends == nil || t.watch != nil {
		return
	}
	all := &q.watches
	w := all.recent
	if w == nil || w.done != t.ends {
		if w = all.byChannel[t.ends]; w == nil {
			w = q.newWatchLocked(t.ctx)
		}
		all.setRecent(w)
	}
	t.watch = w
	w.tasks.insert(t, w.tasks.last)
}

func (q *JobQueue) newWatchLocked(ctx context.Context) *watch {
	all := &q.watches
	w := &watch{done: ctx.Done(), tasks: taskList{link: watchLink}}
	w.stop = context.AfterFunc(ctx, func() {
		q.mu.Lock()
		// A later task with this context gets a new watch, which fires at once.
		if all.drop(w); all.recent == w {
			all.recent = nil
		}
		for w.tasks.first != nil {
			t := w.tasks.first
			all.forget(t)
			q.cancelLocked(t, t.ctx.Err())
		}
		q.unblockLocked()
		q.unlockAndStart()
	})
	if all.byChannel == nil {
		all.byChannel = map[<-chan struct{}]*watch{}
	}
	all.byChannel[w.done] = w
	return w
}

func (all *watches) forget(t *task) {
	if w := t.watch; w != nil {
		t.watch = nil
		if w.tasks.remove(t); w.tasks.n == 0 && w != all.recent {
			all.drop(w)
		}
	}
}

func (all *watches) setRecent(w *watch) {
	if old := all.recent; old != nil && old.tasks.n == 0 {
		all.drop(old)
	}
	all.recent = w
}

func (all *watches) drop(w *watch) {
	if w.stop(); all.byChannel[w.done] == w {
		delete(all.byChannel, w.done)
	}
}
