package device

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/list"
)

// Timeline is the progress of one stream, whose commands are numbered from 1.
type Timeline struct {
	// Accepted is the number of the last command. Accept stores it before that
	// command looks at the buffers and the program that it uses.
	Accepted atomic.Uint64
	// Completed is the number of the last command known to have finished.
	Completed atomic.Uint64
	// idle is set while the timeline is registered and is not on its device's
	// list of busy ones.
	idle atomic.Bool
	weak atomic.Pointer[WeakTimeline]

	Stream Stream

	// Register sets set, whose mutex guards the nodes.
	set                *timelineSet
	openNode, busyNode list.Node[Timeline]
}

// Stream is what moves a Timeline on.
type Stream interface {
	// After calls w once command seq has finished, and reports true; if it
	// already has, After only reports false. Unless urgent, that may wait
	// until someone else looks at the stream.
	After(seq uint64, w Waiter, urgent bool) bool
	// Poll updates Completed, without blocking.
	Poll()
	// Shut closes the stream.
	Shut()
}

// Waiter is told that a command has finished. It must not block.
type Waiter interface{ Wake() }

// WaiterFunc is a function as a Waiter.
type WaiterFunc func()

// Wake calls f.
func (f WaiterFunc) Wake() { f() }

// Point is a command of a stream. The zero Point has finished.
type Point struct {
	Timeline *Timeline
	Seq      uint64
}

// Done reports whether the command is known to have finished.
func (p Point) Done() bool { return p.Timeline == nil || p.Timeline.Completed.Load() >= p.Seq }

// Accept numbers the stream's next command. One goroutine calls it at a time.
// [Device.Poll] and [Device.AfterAll] see only commands that were numbered here.
func (t *Timeline) Accept(seq uint64) {
	t.Accepted.Store(seq)
	if t.idle.Load() {
		t.listAsBusy()
	}
}

// Tail returns the last command.
func (t *Timeline) Tail() Point { return Point{t, t.Accepted.Load()} }

// WeakTimeline refers to a timeline until that is unregistered. A timeline is
// part of its stream, so what may outlive the stream keeps one of these instead.
type WeakTimeline struct{ timeline atomic.Pointer[Timeline] }

// Weak returns the one WeakTimeline of t.
func (t *Timeline) Weak() *WeakTimeline {
	if w := t.weak.Load(); w != nil {
		return w
	}
	w := new(WeakTimeline)
	w.timeline.Store(t)
	t.weak.CompareAndSwap(nil, w)
	return t.weak.Load()
}

// Is reports whether w came from t, which may be nil.
func (w *WeakTimeline) Is(t *Timeline) bool { return t != nil && t.weak.Load() == w }

// Point returns the command numbered seq. Once the stream has ended, that is a
// Point which has finished.
func (w *WeakTimeline) Point(seq uint64) Point { return Point{w.timeline.Load(), seq} }
