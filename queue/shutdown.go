package queue

import (
	"context"
	"sync"

	"github.com/hoist-gpu/hoist/internal/list"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// closing is what waits for a queue's jobs to end. The queue's mutex guards it, except for its last two fields.
type closing struct {
	// drains holds the calls of Drain that are waiting, oldest first.
	drains    list.List[drain]
	residents map[*resident]struct{}
	// batchers holds those that may yet submit a job.
	batchers map[*batcher]struct{}
	// releasing is set once the queue is closed and has no job or batcher left.
	releasing bool

	// tracing counts the jobs that have yet to be written to the timeline.
	tracing sync.WaitGroup
	// ended is closed once everything is released.
	ended chan struct{}
}

// drain is a wait for the tasks of one cutoff.
type drain struct {
	cutoff sched.Cutoff
	done   chan struct{}
	node   list.Node[drain]
}

// Drain waits until the jobs submitted so far, and any that they submit, have
// ended, and the requests that its batchers have accepted so far have resolved.
// The queue stays open. A job must not call it.
func (q *JobQueue) Drain(ctx context.Context) error {
	if !q.made() {
		return errNoQueue
	}
	d := &drain{done: make(chan struct{})}
	q.lock()
	d.cutoff = q.sched.Cutoff()
	q.closing.drains.PushBack(d, &d.node)
	q.unlock()
	requests := q.batchedRequests()
	select {
	case <-d.done:
	case <-ctx.Done():
		if gaveUp := q.giveUpDrain(d); gaveUp {
			return ctx.Err()
		}
	}
	return awaitRequests(ctx, requests)
}

// giveUpDrain reports false if d is done after all.
func (q *JobQueue) giveUpDrain(d *drain) bool {
	q.lock()
	defer q.unlock()
	if !d.node.Listed() {
		return false
	}
	q.closing.drains.Remove(&d.node)
	return true
}

// endDrainsLocked wakes those who wait for jobs that have all ended, and releases a closed queue that has none left.
func (q *JobQueue) endDrainsLocked() {
	c := &q.closing
	for d := c.drains.Front(); d != nil && q.sched.Drained(d.cutoff); d = c.drains.Front() {
		c.drains.Remove(&d.node)
		close(d.done)
		q.todo.woke = true
	}
	if q.sched.Closed() && q.sched.Live() == 0 && len(c.batchers) == 0 && !c.releasing {
		c.releasing = true
		q.watches.setRecent(nil, &q.todo)
		go q.release(c.residents)
		c.residents = nil
	}
}

func (q *JobQueue) release(residents map[*resident]struct{}) {
	q.pool.StopAndWait()
	for r := range residents {
		r.close()
	}
	for _, d := range q.devices {
		d.regular.Close()
		d.urgent.Close()
	}
	q.closing.tracing.Wait()
	q.engine.Users.Remove(engineUser{q})
	close(q.closing.ended)
}

// Close is Shutdown with no deadline.
func (q *JobQueue) Close() error { return q.Shutdown(context.Background()) }

// Shutdown refuses new jobs, waits until those that it has have ended, and frees
// the queue's streams and resident data. Running jobs may still submit others.
// It also shuts down the queue's batchers, whose accepted requests still run.
//
// If ctx ends first, Shutdown returns its error at once. Jobs that have not
// started then fail with [devices.ErrClosed], the contexts of running ones are
// cancelled, and the rest happens when they have ended. A job must not call it.
func (q *JobQueue) Shutdown(ctx context.Context) error {
	if !q.made() {
		return nil
	}
	u := engineUser{q}
	if empty := u.Stop(); empty {
		<-u.Ended() // This waits for no job.
		return nil
	}
	select {
	case <-u.Ended():
		return nil
	case <-ctx.Done():
		u.Abort()
		return ctx.Err()
	}
}

// engineUser is a queue as the engine that closes it sees it.
type engineUser struct{ q *JobQueue }

// Stop implements device.User.
func (u engineUser) Stop() bool {
	u.q.lock()
	u.q.sched.Close()
	u.q.unlock()
	for _, b := range u.q.openBatchers() {
		b.stop()
	}
	u.q.lock()
	defer u.q.unlock()
	return u.q.closing.releasing
}

// Abort implements device.User.
func (u engineUser) Abort() {
	for _, b := range u.q.openBatchers() {
		b.abort()
	}
	u.q.lock()
	defer u.q.unlock()
	u.q.sched.Abort()
}

// Ended implements device.User.
func (u engineUser) Ended() <-chan struct{} { return u.q.closing.ended }
