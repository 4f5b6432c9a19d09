package stream

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
	"github.com/hoist-gpu/hoist/internal/list"
)

// A caller waits for room once the backlog has this many commands, or its
// copies of their arguments and graphs take this many bytes.
const (
	maxBacklog      = 1 << 15
	maxBacklogBytes = 64 << 20
)

// backlog is the commands that are held back on the host. While it has any,
// one worker is sending them, or will be started by the command that it waits for.
type backlog struct {
	commands list.Ring[heldCommand]
	bytes    int
	graphs   heldGraphs
	// lent reports that a native function has the driver's stream. It counts as the first command, and its goroutine as the worker.
	lent bool
	// waiting mirrors whether there are commands, for the poller.
	waiting atomic.Bool
}

type heldCommand struct {
	command
	bytes int
}

func (b *backlog) len() int {
	if b.lent {
		return b.commands.Len() + 1
	}
	return b.commands.Len()
}

// push adds a copy of c that shares no memory with the draft.
func (b *backlog) push(c *command) {
	held := heldCommand{command: *c, bytes: len(c.pattern) + len(c.addresses)*int(unsafe.Sizeof(uintptr(0)))}
	held.after = slices.Clone(c.after)
	held.pattern = slices.Clone(c.pattern)
	held.addresses = slices.Clone(c.addresses)
	switch c.op {
	case opLaunch:
		held.launch = new(driver.Launch)
		held.launch.CopyFrom(c.launch)
		held.bytes = launchBytes(c.launch)
	case opReplay:
		held.replay, held.bytes = b.graphs.hold(c.replay)
	}
	b.commands.Push(held)
	b.bytes += held.bytes
	b.waiting.Store(true)
}

// launchBytes returns about what a copy of l's arguments takes.
func launchBytes(l *driver.Launch) int {
	return len(l.Args) + len(l.Spans)*int(unsafe.Sizeof(driver.Span{}))
}

// pop removes the first command, and reports whether any are left.
func (b *backlog) pop() bool {
	b.bytes -= b.commands.Pop().bytes
	b.waiting.Store(b.len() > 0)
	return b.len() > 0
}

func (s *Stream) holdBackLocked(c *command) {
	s.backlog.push(c)
	if s.backlog.len() == 1 {
		s.resumeBacklog()
	}
}

func (s *Stream) resumeBacklog() { s.dev.Go(s.drainBacklog) }

// drainBacklog sends commands until none is left, or one must wait. A command
// stays in the backlog until it has been sent, so that no new one overtakes it.
func (s *Stream) drainBacklog() {
	for more := true; more; {
		s.mu.Lock()
		c := s.backlog.commands.Front().command
		blocker := s.blockerLocked(&c)
		switch {
		case !blocker.Done():
			s.mu.Unlock()
			other := blocker.Timeline.Stream
			other.Poll()
			resumesLater := other.After(blocker.Seq, device.WaiterFunc(s.resumeBacklog), true)
			more = !resumesLater
		case c.onHost():
			s.mu.Unlock()
			s.runOnHost(&c)
			return
		case c.op == opNative:
			s.backlog.pop()
			s.runNativeAndUnlock(&c)
			return
		default:
			s.sendHeldLocked(&c)
			more = s.backlog.pop()
			s.mu.Unlock()
			s.Progress()
		}
	}
}

// sendHeldLocked makes a failure a fault, since c's caller is long gone.
func (s *Stream) sendHeldLocked(c *command) {
	if c.op == opReplay {
		s.backlog.graphs.release(c.replay)
	}
	if err := s.sendLocked(c); err != nil {
		c.scope.Fault(c.seq, c.failed(err))
	}
	s.markSentLocked(c.seq)
}

// runOnHost runs the backlog's first command. The function may end its
// goroutine, so another worker takes the rest.
func (s *Stream) runOnHost(c *command) {
	start := Now()
	guard.Run(func() error { return s.execute(c) }, func(err error) { s.finishOnHost(c, start, err) })
}

func (s *Stream) execute(c *command) error {
	lost := s.dev.Lost()
	switch {
	case c.op == opCall:
		return c.call(cmp.Or(lost, c.scope.first(c.seq-1)))
	case lost != nil:
		return nil
	case c.op == opHostNative:
		return s.callNative(c.nativeCall(), driver.Handles{InOrder: true})
	case c.op == opRelay:
		return c.relay.run(c)
	}
	s.dev.CopyBytes(c.dst.Bytes(c.n), c.src.Bytes(c.n))
	return nil
}

func (s *Stream) finishOnHost(c *command, start time.Duration, err error) {
	if err != nil {
		c.scope.Fault(c.seq, c.failed(guard.Vet(err)))
	}
	s.traceOnHost(c, start)
	s.staging.releaseUpload(c)

	s.mu.Lock()
	more := s.backlog.pop()
	s.progress.finishedOnHost.Store(c.seq)
	s.sent.Store(c.seq)
	s.mu.Unlock()

	s.poll(false)
	s.Progress()
	if more {
		s.resumeBacklog()
	}
}
