package queue

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/internal/timeline"
)

// span is a command on its way into the timeline, between two timed events.
type span struct {
	name, category string
	args           map[string]any
	sent           time.Duration
	start, end     *nativeEvent
}

func newSpan(c *command) *span {
	sp := &span{category: "memory", sent: clock(), args: map[string]any{}}
	_, sp.name, _ = strings.Cut(opNames[c.op], " ")
	switch c.op {
	case opNothing, opRecord, opWait:
		return nil
	case opLaunch:
		sp.name, sp.category, sp.args["groups"], sp.args["group"] = c.kernel.Name, "kernel", c.launch.Groups, c.launch.Size
	case opReplay:
		sp.category, sp.args["steps"] = "graph", len(c.series.steps)
	case opCall:
		sp.category = "host"
	default:
		sp.args["bytes"] = c.n
	}
	if c.scope.name != "" {
		sp.args["job"] = c.scope.name
	}
	return sp
}

// sendTimedLocked is sendLocked for the timeline. A span that cannot be timed is left out.
func (s *stream) sendTimedLocked(c *command) error {
	sp := newSpan(c)
	if sp == nil {
		return s.sendLocked(c)
	}
	record := func() *nativeEvent {
		event, err := s.recordLocked(true)
		_ = s.dev.Check(err)
		return event
	}
	sp.start = record()
	err := s.sendLocked(c)
	sp.end = record()
	s.owing.Lock()
	defer s.owing.Unlock()
	s.owed.push(command{op: opMark, seq: c.seq, span: sp})
	return err
}

func (s *stream) settleSpan(sp *span) {
	if sp.start != nil && sp.end != nil && s.dev.Lost() == nil {
		start, startErr := sp.start.Time()
		end, endErr := sp.end.Time()
		if s.dev.Check(cmp.Or(startErr, endErr)) == nil {
			offset := s.sched.clock.offset(sp.sent - start)
			s.dev.Engine.Timeline.Span(s.track, sp.category, sp.name, start+offset, end+offset, sp.args)
		}
	}
	for _, event := range []*nativeEvent{sp.start, sp.end} {
		if event != nil {
			event.release()
		}
	}
}

// deviceClock lines a device's clock up with the host's. No command starts
// before it is sent, so each gives a lower bound, and one on an idle stream a close one.
type deviceClock struct {
	mu    sync.Mutex // guards what follows
	known bool
	ahead time.Duration
}

func (c *deviceClock) offset(atLeast time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known || atLeast > c.ahead {
		c.known, c.ahead = true, atLeast
	}
	return c.ahead
}

// trace adds a resolved task to its device's part of the timeline.
func (t *task) trace(w *timeline.Writer) {
	args, process := map[string]any{}, 0
	if t.err != nil {
		args["error"] = t.err.Error()
	}
	end := t.submitted + t.total
	parts := []timeline.Part{{Name: "queued", End: end}}
	if t.post != nil {
		process = t.post.dev.Index + 1
		parts = []timeline.Part{{Name: "queued", End: t.started}, {Name: "host", End: t.started + t.host}, {Name: "device", End: end}}
	}
	w.Overlapping(process, "job", cmp.Or(t.name, "job"), t.submitted, parts, args)
}
