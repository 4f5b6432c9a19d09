package stream

import (
	"sync"

	"github.com/hoist-gpu/hoist/internal/list"
)

// pending is all that waits for a stream's commands to finish.
type pending struct {
	mu sync.Mutex // guards what follows, and storing the stream's Completed
	// markers and completions are in the order of their commands.
	markers     list.Ring[marker]
	completions list.Ring[completion]
	waiters     waiterHeap
}

// marker is a native event which shows that the commands up to seq have finished.
type marker struct {
	seq   uint64
	event *nativeEvent
}

func (p *pending) add(c *completion) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.completions.Push(*c)
}

// addMarker adds m, and the completion that releases its event.
func (p *pending) addMarker(m marker, release *completion) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.markers.Push(m)
	p.completions.Push(*release)
}

// addRecord is addMarker for an event that has its native one, and that nobody else has seen yet.
func (p *pending) addRecord(e *Event) {
	p.mu.Lock()
	*p.markers.Extend() = marker{e.point.Seq, e.native}
	c := p.completions.Extend()
	c.seq = e.point.Seq
	c.native = e.native
	c.recorded = e
	c.scope = e.scope
	p.mu.Unlock()
}

// markerAfter drops the markers up to seq, and returns the next, if there is one.
func (p *pending) markerAfter(seq uint64) marker {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropMarkersLocked(seq)
	if p.markers.Len() == 0 {
		return marker{}
	}
	return *p.markers.Front()
}

func (p *pending) dropMarkersLocked(seq uint64) {
	for p.markers.Len() > 0 && p.markers.Front().seq <= seq {
		p.markers.Pop()
	}
}

// isNextDownload reports whether the first completion with a copy is that of the command numbered seq.
func (p *pending) isNextDownload(seq uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; i < p.completions.Len() && p.completions.At(i).seq <= seq; i++ {
		if p.completions.At(i).to != nil {
			return true
		}
	}
	return false
}

// moveDue moves the completions of the commands up to seq into due. It drops
// their markers, whose events those completions release.
func (p *pending) moveDue(seq uint64, due *list.Ring[completion]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropMarkersLocked(seq)
	for p.completions.Len() > 0 && p.completions.Front().seq <= seq {
		due.Push(p.completions.Pop())
	}
}
