package stream

import (
	"cmp"
	"strings"
	"sync"
	"time"
)

// span is a command on its way into the timeline, between two timed events.
type span struct {
	name, category string
	args           map[string]any
	sent           time.Duration
	start, end     *nativeEvent
}

// newSpan returns nil for a command that the timeline does not show.
func newSpan(c *command) *span {
	sp := &span{category: "memory", sent: Now(), args: map[string]any{}}
	_, sp.name, _ = strings.Cut(opNames[c.op], " ")
	switch c.op {
	case opNothing, opRecord, opWait:
		return nil
	case opLaunch:
		sp.name = c.kernel.Name
		sp.category = "kernel"
		sp.args["groups"] = c.launch.Groups
		sp.args["group"] = c.launch.Size
	case opReplay:
		sp.category = "graph"
		sp.args["steps"] = len(c.replay.series.steps)
	case opCall:
		sp.category = "host"
	case opNative, opHostNative:
		sp.category = "native"
	default:
		sp.args["bytes"] = c.n
	}
	if b := c.scope.borrower; b != nil && b.Name() != "" {
		sp.args["job"] = b.Name()
	}
	return sp
}

// beginSpanLocked returns nil unless c is to be timed.
func (s *Stream) beginSpanLocked(c *command) *span {
	if s.dev.Engine.Timeline == nil {
		return nil
	}
	sp := newSpan(c)
	if sp != nil {
		sp.start = s.timestampLocked()
	}
	return sp
}

func (s *Stream) endSpanLocked(sp *span, seq uint64) {
	if sp != nil {
		sp.end = s.timestampLocked()
		s.pending.add(&completion{seq: seq, span: sp})
	}
}

// timestampLocked returns nil if it fails, and the span is then left out.
func (s *Stream) timestampLocked() *nativeEvent {
	event, err := s.recordLocked(true)
	_ = s.dev.Check(err)
	return event
}

func (s *Stream) finishSpan(sp *span) {
	if sp.start != nil && sp.end != nil && s.dev.Lost() == nil {
		start, startErr := sp.start.Time()
		end, endErr := sp.end.Time()
		if s.dev.Check(cmp.Or(startErr, endErr)) == nil {
			offset := s.shared.clock.offset(sp.sent - start)
			s.dev.Engine.Timeline.Span(s.track, sp.category, sp.name, start+offset, end+offset, sp.args)
		}
	}
	for _, event := range []*nativeEvent{sp.start, sp.end} {
		if event != nil {
			event.release()
		}
	}
}

// traceOnHost adds a command that the host has just run.
func (s *Stream) traceOnHost(c *command, start time.Duration) {
	if w := s.dev.Engine.Timeline; w != nil {
		sp := newSpan(c)
		w.Span(s.track, sp.category, sp.name, start, Now(), sp.args)
	}
}

// deviceClock lines a device's clock up with the host's. No command starts
// before it is sent, so each gives a lower bound on how far the host's clock is
// ahead, and a command on an idle stream gives a close one.
type deviceClock struct {
	mu    sync.Mutex // guards what follows
	known bool
	ahead time.Duration
}

func (c *deviceClock) offset(atLeast time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known || atLeast > c.ahead {
		c.known = true
		c.ahead = atLeast
	}
	return c.ahead
}
