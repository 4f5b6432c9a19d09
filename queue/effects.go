package queue

// effects is what is left to do once the queue is unlocked.
type effects struct {
	// resolved holds the tasks whose group or map is to be told, and started those that need a worker.
	resolved, started chain
	// sealed holds those whose commands must be waited for.
	sealed chain
	// signals lists those that are to be closed, and answers those that are to be sent.
	signals *signal
	answers []answer
	// given lists the idle workers whose bundles have been filled.
	given *worker
	// calls holds whatever is rare.
	calls []func()
	// woke reports that a goroutine was woken.
	woke bool
}

// answer ends the wait of a submitter for room.
type answer struct {
	to  chan<- error
	err error
}

func (todo *effects) later(f func()) { todo.calls = append(todo.calls, f) }

// unlockAfterDispatch follows dispatchLocked.
func (q *JobQueue) unlockAfterDispatch() {
	todo := q.todo
	q.todo = effects{}
	q.setAlarmLocked()
	q.mu.Unlock()

	// A group that learns of a failure cancels its other tasks, some of which may be about to start.
	for t := todo.resolved.pop(); t != nil; t = todo.resolved.pop() {
		b := t.jobSet
		t.jobSet = nil
		b.resolved(t)
	}
	for w := todo.given; w != nil; w = todo.given {
		todo.given = w.nextGiven
		w.given.Store(true)
	}
	for t := todo.started.pop(); t != nil; t = todo.started.pop() {
		q.startWorker(t)
	}
	q.awaitCommands(todo.sealed)
	for s := todo.signals; s != nil; s = todo.signals {
		todo.signals = s.next
		s.next = nil
		close(s.closed)
	}
	for _, a := range todo.answers {
		a.to <- a.err
	}
	for _, call := range todo.calls {
		call()
	}
}
