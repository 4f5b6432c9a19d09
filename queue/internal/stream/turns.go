package stream

import (
	"sync"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// turns has the replays of one graph run one after another, on whatever streams.
// Package algo needs that: its groups wait for one another through temporaries,
// which a second replay would reset under them.
type turns struct {
	mu sync.Mutex // guards what follows, and no other is taken under it
	// stream and seq are those of the last replay.
	stream *device.WeakTimeline
	seq    uint64
}

// take makes a's command wait for the last replay, and the next replay for it.
func (t *turns) take(a *pool.Access) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stream != nil && !t.stream.Is(a.Point.Timeline) {
		if last := t.stream.Point(t.seq); !last.Done() {
			a.After = append(a.After, last)
		}
	}
	t.stream = a.Point.Timeline.Weak()
	t.seq = a.Point.Seq
}
