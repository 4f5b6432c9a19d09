package queue

import (
	"context"
	"maps"
	"slices"
)

// stop refuses new requests, and those that wait for room. If no request or job is left, b has ended when it returns.
func (b *batcher) stop() {
	var todo batcherEffects
	b.mu.Lock()
	b.closed = true
	for r := range b.blocked.All {
		b.failLocked(r, errBatcherClosed, &todo)
	}
	idle := b.accepted == 0 && b.busy == 0
	b.unlockWith(&todo)
	if idle {
		<-b.ended // This waits at most for replies to be published.
	}
}

// abort follows stop, and cancels every request.
func (b *batcher) abort() {
	var todo batcherEffects
	b.mu.Lock()
	for r := range b.requestsLocked {
		b.cancelLocked(r, errBatcherClosed, &todo)
	}
	b.unlockWith(&todo)
}

// requestsLocked yields the accepted requests whose replies may not have resolved. The loop may fail the one that it was given.
func (b *batcher) requestsLocked(yield func(*request) bool) {
	for bt := range b.batches.All {
		for r := range bt.requests.All {
			if !yield(r) {
				return
			}
		}
	}
	b.gathering.All(yield)
}

// addBatcher keeps q from being released until removeBatcher. It reports false if q is closed.
func (q *JobQueue) addBatcher(b *batcher) bool {
	q.lock()
	defer q.unlock()
	if q.sched.Closed() {
		return false
	}
	if q.closing.batchers == nil {
		q.closing.batchers = map[*batcher]struct{}{}
	}
	q.closing.batchers[b] = struct{}{}
	return true
}

func (q *JobQueue) removeBatcher(b *batcher) {
	q.lock()
	defer q.unlock()
	delete(q.closing.batchers, b)
}

func (q *JobQueue) openBatchers() []*batcher {
	q.lock()
	defer q.unlock()
	return slices.Collect(maps.Keys(q.closing.batchers))
}

// batchedRequests returns a channel for each request of q's batchers, which is closed when it has resolved.
func (q *JobQueue) batchedRequests() (done []<-chan struct{}) {
	for _, b := range q.openBatchers() {
		b.mu.Lock()
		for r := range b.requestsLocked {
			done = append(done, r.done)
		}
		b.mu.Unlock()
	}
	return done
}

func awaitRequests(ctx context.Context, done []<-chan struct{}) error {
	for _, c := range done {
		if err := awaitClosed(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
