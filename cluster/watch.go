package cluster

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// watchSteps is how many parts a watch's wait has. It allows for the backlog between each part and the next,
	// and so for the three exchanges that one call of the object store may make.
	watchSteps = 4
	// wakeInterval is how often a download that waits looks at its context.
	wakeInterval = 250 * time.Millisecond
)

// A watch is a context that is cancelled once an answer from NATS is overdue.
//
// A request and its answer queue behind all else that their connection carries. On a slow link a plain
// timeout would run out there, and each new try would lengthen the queue. So that time does not count.
type watch struct {
	context.Context
	cancel   context.CancelFunc
	store    *store
	step     time.Duration
	timer    *time.Timer
	renewals atomic.Int64
}

// watch starts to wait for an answer. The caller must stop the watch.
func (s *store) watch(ctx context.Context, wait time.Duration) *watch {
	w := &watch{store: s, step: wait / watchSteps}
	w.Context, w.cancel = context.WithCancel(ctx)
	w.timer = time.AfterFunc(w.step, w.runOut)
	return w
}

// renew starts the wait again, since there has been progress.
func (w *watch) renew() {
	w.renewals.Add(1)
	w.timer.Reset(w.step)
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel()
}

// runOut takes the steps after the first, and then cancels the watch unless it has been renewed.
func (w *watch) runOut() {
	renewals := w.renewals.Load()
	patience, cancel := context.WithTimeout(w.Context, w.store.timeout)
	defer cancel()
	for range watchSteps - 1 {
		w.store.awaitBacklog(patience)
		if !sleep(w.Context, w.step) || w.renewals.Load() != renewals {
			return
		}
	}
	w.cancel()
}

// Deadline is always near, and never comes. Without one, the NATS client would add timeouts
// of its own. And an object's Read looks at its context only when the deadline wakes it.
func (*watch) Deadline() (time.Time, bool) { return time.Now().Add(wakeInterval), true }

// awaitBacklog returns once all that is now queued on the connection has arrived, in both directions.
// It also returns if the connection is or goes down, and after the service's timeout.
func (s *store) awaitBacklog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if ctx.Err() == nil && s.conn.IsConnected() {
		_ = s.conn.FlushWithContext(ctx)
	}
}
