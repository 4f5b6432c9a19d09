package queue

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// inbox lets a queue take plain jobs without its mutex. Moving a cache line between
// processors costs as much as a small job's own work. Here a producer touches one
// line, and workers leave that line alone until they have run out of jobs.
//
// The queue's intake opens and closes it.
type inbox struct {
	_  [cacheLine]byte
	mu hot.Mutex // guards what follows, up to accepting
	// places is how many more tasks it may take. It is zero while the inbox is closed.
	places int
	tasks  []*task
	takes  taskKind
	// attended reports that it was opened for a worker that is idle.
	attended bool
	contexts contextsSeen
	// These mirror whether it is open and whether it has tasks, for those without its mutex.
	accepting atomic.Bool
	_         [cacheLine]byte
	filled    atomic.Bool
	// startsAtOnce reports that a task could start if a worker took it.
	startsAtOnce atomic.Bool
	_            [cacheLine]byte
}

// taskKind is what decides which lane a plain task goes in.
type taskKind struct {
	priority sched.Priority
	devices  sched.DeviceSet
}

func kindOf(t *task) taskKind { return taskKind{t.Priority, t.Devices} }

// contextsSeen sums up the contexts of some tasks, as far as they can end.
type contextsSeen struct {
	several bool
	done    <-chan struct{}
}

func (c *contextsSeen) add(done <-chan struct{}) {
	switch {
	case done == nil || done == c.done:
	case c.done == nil:
		c.done = done
	default:
		c.several = true
	}
}

// mayHaveEnded reports false only if none has.
func (c contextsSeen) mayHaveEnded() bool { return c.several || isClosed(c.done) }

// put reports whether it has taken t, which is then as good as admitted.
func (in *inbox) put(t *task) bool {
	if !in.accepting.Load() {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.places == 0 || in.takes != kindOf(t) {
		return false
	}
	in.places--
	in.contexts.add(t.ctxDone)
	in.tasks = append(in.tasks, t)
	if len(in.tasks) == 1 {
		t.hasWorker.Store(in.attended)
		in.filled.Store(true)
	}
	return true
}

// open has it take that many tasks of a kind.
func (in *inbox) open(kind taskKind, places int, attended bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.places = places
	in.takes = kind
	in.attended = attended
	in.contexts = contextsSeen{}
	in.accepting.Store(true)
}

// take swaps its tasks for an empty slice, and leaves it that many places, less one for each task that it had.
func (in *inbox) take(empty []*task, places int) ([]*task, contextsSeen) {
	in.mu.Lock()
	defer in.mu.Unlock()
	tasks := in.tasks
	in.tasks = empty
	in.places = max(0, places-len(tasks))
	if len(tasks) > 0 {
		in.filled.Store(false)
	}
	return tasks, in.contexts
}
