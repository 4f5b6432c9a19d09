package stream

import "github.com/hoist-gpu/hoist/internal/device"

// route is what happens to a new command.
type route uint8

const (
	// sendNow gives it to the driver, behind whatever has gathered.
	sendNow route = iota
	// gather adds it to the batch.
	gather
	// holdBack adds it to the backlog.
	holdBack
)

// routeLocked decides whether a new command may be sent now. Every command
// passes through here, unless isRoutineLocked has shown that the answer would be sendNow.
func (s *Stream) routeLocked(c *command) route {
	switch {
	case s.backlog.len() > 0, c.onHost(), !s.blockerLocked(c).Done():
		return holdBack
	case c.op == opLaunch && c.scope.gathers > 0 && !c.launch.Cooperative, c.op == opMerged:
		return gather
	case c.op == opNothing && !s.batch.empty():
		// It would otherwise cut the batch short for no reason.
		return gather
	}
	return sendNow
}

// blockerLocked returns a command that must finish before c may start, or one
// that has finished. The backlog asks again for the command at its front, and
// the CPU's upload asks whether it may run on the spot.
func (s *Stream) blockerLocked(c *command) device.Point {
	// A block that c uses may still be in use under an earlier buffer.
	for _, p := range c.after {
		if !p.Done() {
			return p
		}
	}
	completed := s.Completed.Load()
	switch {
	case c.onHost():
		return s.point(c.seq - 1)
	case c.seq-completed > window:
		return s.point(c.seq - window/2)
	case c.op == opDownload && !s.hasStagingFor(&s.staging.down, c.n):
		return s.point(completed + 1)
	case c.op == opWait && !c.event.isNativeOn(s.dev):
		return c.event.point
	}
	return device.Point{}
}

func (s *Stream) point(seq uint64) device.Point { return device.Point{Timeline: &s.Timeline, Seq: seq} }
