package device

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/list"
)

// timelineSet holds the timelines of a device's open streams.
type timelineSet struct {
	// mu guards the lists. Streams take it under their own mutexes, so no
	// stream is called while it is held.
	mu   sync.Mutex
	open list.List[Timeline]
	// busy holds every timeline that has an unfinished command, so that idle
	// streams cost nothing. One that has finished stays until the next look.
	busy list.List[Timeline]
}

// Register lists the timeline of a stream, which has entered the device and has
// no command yet. It fails if the device began to close meanwhile.
func (d *Device) Register(t *Timeline) error {
	t.Weak() // so that the stream's first launch need not allocate it
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing {
		return d.Err()
	}
	s := &d.timelines
	s.mu.Lock()
	defer s.mu.Unlock()
	t.set = s
	s.open.PushBack(t, &t.openNode)
	t.idle.Store(true)
	return nil
}

// Unregister undoes Register, once all of the stream's commands have finished.
func (d *Device) Unregister(t *Timeline) {
	s := &d.timelines
	s.mu.Lock()
	defer s.mu.Unlock()
	if !t.openNode.Listed() {
		return
	}
	s.open.Remove(&t.openNode)
	if t.busyNode.Listed() {
		s.busy.Remove(&t.busyNode)
	}
	t.idle.Store(false)
	t.Weak().timeline.Store(nil)
}

// Timelines returns those of the open streams, oldest first.
func (d *Device) Timelines() []*Timeline {
	s := &d.timelines
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.AppendSeq(make([]*Timeline, 0, s.open.Len()), s.open.All)
}

// listAsBusy is the rare part of Accept, which must stay small enough to inline.
//
//go:noinline
func (t *Timeline) listAsBusy() {
	s := t.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.idle.Swap(false) {
		s.busy.PushBack(t, &t.busyNode)
	}
}

// appendBusy appends the timelines that have unfinished commands, and takes the
// others off the list.
func (s *timelineSet) appendBusy(busy []*Timeline) []*Timeline {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range s.busy.All {
		if t.becomeIdleLocked() {
			s.busy.Remove(&t.busyNode)
		} else {
			busy = append(busy, t)
		}
	}
	return busy
}

// becomeIdleLocked sets t.idle and reports true, unless a command is unfinished.
func (t *Timeline) becomeIdleLocked() bool {
	if !t.Tail().Done() {
		return false
	}
	// Accept stores its number and then reads the flag, and this does the reverse.
	// So either a new command is seen here, or Accept lists the timeline again.
	t.idle.Store(true)
	if t.Tail().Done() {
		return true
	}
	t.idle.Store(false)
	return false
}

// fewStreams is how many busy streams are visited without allocating.
const fewStreams = 16

// Poll polls the streams that have unfinished commands, and reports whether all are idle.
func (d *Device) Poll() bool {
	idle := true
	for _, t := range d.timelines.appendBusy(make([]*Timeline, 0, fewStreams)) {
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
	for _, t := range d.timelines.appendBusy(make([]*Timeline, 0, fewStreams)) {
		left.Add(1)
		if !t.Stream.After(t.Accepted.Load(), done, true) {
			done()
		}
	}
	done()
}
