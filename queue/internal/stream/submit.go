package stream

import (
	"cmp"
	"context"
	"runtime"
)

// window bounds the commands that the driver holds. It is well below the 1,022
// at which CUDA's driver blocks a launch.
const window = 512

// begin numbers a command, and returns the draft in which to put it together.
// It leaves the stream or recorder locked until end.
func (h *Handle) begin() (*draft, error) {
	if h == nil || h.stream == nil {
		return h.beginRecording()
	}
	s := h.stream
	for {
		s.mu.Lock()
		if s.closed || h.scope.closed.Load() || s.dev.Err() != nil {
			s.mu.Unlock()
			return nil, cmp.Or(h.Err(), errStreamClosed)
		}
		last := s.Accepted.Load()
		awaited := s.roomAfterLocked(last)
		if awaited == 0 {
			s.routineBefore = 0
			s.Accept(last + 1)
			s.draft.access.Reset(last + 1)
			return &s.draft, nil
		}
		s.flushLocked()
		s.mu.Unlock()
		_ = s.await(context.Background(), awaited) // Only a context fails it.
	}
}

// roomAfterLocked returns zero if the stream has room for the command after
// last, and otherwise the number of a command to wait for.
func (s *Stream) roomAfterLocked(last uint64) uint64 {
	limit := uint64(window)
	if s.backlog.len() > 0 {
		if s.backlog.bytes >= maxBacklogBytes {
			return s.sent.Load() + 1
		}
		limit = maxBacklog
	}
	if last-s.Completed.Load() < limit {
		return 0
	}
	// Waiting for more than one command spares the next callers a wait each.
	return last - limit + window/2
}

// end submits c, or nothing if it was refused with err, and undoes begin.
func (h *Handle) end(c *command, err error) error {
	if h.recorder != nil {
		return h.recorder.end(c, err)
	}
	return h.afterSubmit(c, h.submitAndUnlock(c, err))
}

// submitAndUnlock is the part of end that never waits.
func (h *Handle) submitAndUnlock(c *command, err error) error {
	s := h.stream
	h.identifyLocked(c)
	if err != nil {
		s.staging.releaseUpload(c)
		c.op = opNothing
	}
	failure := s.submitLocked(c)
	s.draft.forget()
	s.allowRoutineLocked()
	s.mu.Unlock()
	if failure != nil && err == nil {
		return c.failed(failure)
	}
	return err
}

// afterSubmit is the part of end that needs every lock to be free.
func (h *Handle) afterSubmit(c *command, err error) error {
	s := h.stream
	if c.seq%markEvery == 0 {
		s.poll(false)
	}
	if s.dev.Config.WaitEach && err == nil {
		err = h.sync(context.Background())
		if _, named := err.(*commandError); err != nil && !named { //nolint:errorlint // Only the outermost error matters.
			err = c.failed(err)
		}
	}
	runtime.KeepAlive(h)
	return err
}

// identifyLocked gives c what begin and its buffers left in the draft.
func (h *Handle) identifyLocked(c *command) {
	access := &h.stream.draft.access
	c.seq = access.Point.Seq
	c.scope = h.scope
	c.after = access.After
}

// submitLocked returns a failure of the driver, if c got that far.
func (s *Stream) submitLocked(c *command) error {
	if c.op == opCall || c.op == opHostNative || c.op == opWait || len(c.after) > 0 {
		c.scope.waitsForOthers = true
	}
	route := s.routeLocked(c)
	if route == gather {
		s.batch.add(c)
		return nil
	}
	s.flushLocked()
	if route == holdBack {
		s.holdBackLocked(c)
		return nil
	}
	err := s.sendLocked(c)
	s.markSentLocked(c.seq)
	return err
}
