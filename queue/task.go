package queue

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// task is a job from its submission until it resolves. Unless noted, its
// queue's mutex guards it.
type task struct {
	// These are set once, before it is admitted.
	q                  *JobQueue
	body               body
	ends               <-chan struct{} // ctx.Done()
	ctx                context.Context
	name               string
	memory             int64
	repeatable, pinned bool
	// parent is the job that submitted it, if one did.
	parent *Job
	// onResolve must not block, and runs under the queue's mutex.
	onResolve func(*task)

	// id orders tasks by age. A child has that of its parent.
	id       uint64
	state    taskState
	rank     rank
	can      deviceSet
	class    *readyClass
	links    [3]struct{ prev, next *task }
	answered chan error // while blocked
	watch    *watch
	// needs holds its dependencies until it is ready, and unmet counts those that have not resolved.
	needs      []*task
	unmet      int
	dependants []*task
	attempts   int
	// cancelled is why it was cancelled while it ran, or before it was admitted.
	cancelled error
	done      chan struct{}

	// attempt is set while it runs, for a waiter to spin on.
	attempt atomic.Pointer[Job]
	// What follows is fixed once resolved is set.
	resolved           atomic.Bool
	err                error
	post               *post
	outputs            []pool.Ref
	submitted, started time.Duration
	host, total        time.Duration
}

// body is the typed part of a task.
type body interface {
	run(*Job) error
	// end drops the function, and the result unless it is to be kept.
	end(keep bool)
}

type taskState uint8

const (
	taskNew taskState = iota
	taskBlocked
	taskWaiting
	taskReady
	taskRunning
	taskResolved
)

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

// The lists that a task can be on at once.
const (
	rankLink = iota
	liveLink
	watchLink
)

// taskList is a doubly linked list of tasks, through one of their links.
type taskList struct {
	link, n     int
	first, last *task
}

// insert puts t after prev, or first if that is nil.
func (l *taskList) insert(t, prev *task) {
	before := &l.first
	if prev != nil {
		before = &prev.links[l.link].next
	}
	next := *before
	t.links[l.link].prev, t.links[l.link].next, *before = prev, next, t
	if l.n++; next == nil {
		l.last = t
	} else {
		next.links[l.link].prev = t
	}
}

func (l *taskList) remove(t *task) {
	prev, next := t.links[l.link].prev, t.links[l.link].next
	t.links[l.link].prev, t.links[l.link].next = nil, nil
	if l.n--; prev == nil {
		l.first = next
	} else {
		prev.links[l.link].next = next
	}
	if next == nil {
		l.last = prev
	} else {
		next.links[l.link].prev = prev
	}
}

// dependencyError is the failure of a task that never ran, because one that it needs failed.
type dependencyError struct {
	name  string
	cause error
}

func (e *dependencyError) Error() string {
	if e.name == "" {
		return fmt.Sprintf("a job that this one depends on failed: %v", e.cause)
	}
	return fmt.Sprintf("job %q, which this one depends on, failed: %v", e.name, e.cause)
}

func (e *dependencyError) Unwrap() error { return e.cause }

// asDependency returns what t's failure means for its dependants. A chain of
// them shares one error, so its length costs nothing.
func (t *task) asDependency() error {
	if t.attempts == 0 {
		if first, ok := t.err.(*dependencyError); ok { //nolint:errorlint // only an error that the queue made counts
			return first
		}
	}
	return &dependencyError{t.name, t.err}
}

var errNoFuture = fmt.Errorf("%w: the future is nil, or not one from Submit", devices.ErrBadArgument)
