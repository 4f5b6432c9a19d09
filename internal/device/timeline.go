package device

import (
	"slices"
	"sync/atomic"
)

// Timeline is the progress of one stream, whose commands are numbered from 1.
type Timeline struct {
	// Accepted is the number of the last command. It is stored before that
	// command looks at the buffers and the program that it uses.
	Accepted atomic.Uint64
	// Completed is the number of the last command known to have finished.
	Completed atomic.Uint64
	Stream    Stream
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
func (t *Timeline) Accept(seq uint64) { t.Accepted.Store(seq) }

// Tail returns the last command.
func (t *Timeline) Tail() Point { return Point{t, t.Accepted.Load()} }

// Register lists the timeline of a stream, which has entered the device. It
// fails if the device began to close meanwhile.
func (d *Device) Register(t *Timeline) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing {
		return d.Err()
	}
	d.timelines = append(slices.Clip(d.timelines), t)
	return nil
}

// Unregister undoes Register.
func (d *Device) Unregister(t *Timeline) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.timelines = slices.DeleteFunc(slices.Clone(d.timelines), func(other *Timeline) bool { return other == t })
}

// Timelines returns those of the open streams. The caller does not change the list.
func (d *Device) Timelines() []*Timeline {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.timelines
}

// Poll polls every stream, and reports whether all are idle.
func (d *Device) Poll() bool {
	idle := true
	for _, t := range d.Timelines() {
		t.Stream.Poll()
		idle = idle && t.Tail().Done()
	}
	return idle
}

// AfterAll calls f, which must not block, once the commands so far of every
// stream have finished.
func (d *Device) AfterAll(f func()) {
	var left atomic.Int64
	left.Store(1)
	done := WaiterFunc(func() {
		if left.Add(-1) == 0 {
			f()
		}
	})
	for _, t := range d.Timelines() {
		left.Add(1)
		if !t.Stream.After(t.Accepted.Load(), done, true) {
			done()
		}
	}
	done()
}
