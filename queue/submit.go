package queue

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

const (
	// window bounds the commands that the driver holds. It is well below the
	// 1,022 at which CUDA's driver blocks a launch.
	window = 512
	// markEvery is how often progress is marked when nobody asks.
	markEvery  = 128
	maxBacklog = 1 << 15
	// markedCopy is the size from which a staged copy gets a mark of its own,
	// so that its staging returns early.
	markedCopy = 256 << 10
)

type op uint8

const (
	opNothing  op = iota // a command that was refused or empty, once it had a number
	opLaunch             // launch
	opCopy               // n bytes from src to dst
	opUpload             // opCopy from staging
	opDownload           // opCopy to staging, and from there to dst
	opFill               // pattern over n bytes at dst
	opPrefetch           // n bytes at dst
	opRecord             // event
	opWait               // for event
	opReplay             // series, as plain commands if plain
	opFetch              // opCopy to an arena, and from there to goal
	opMark               // only ever owed: it carries native, staging or span
	opCall               // call, on the host
	opHostCopy           // opCopy, on the host
)

var opNames = [...]string{
	opNothing: "an empty command", opCopy: "a copy", opUpload: "an upload", opDownload: "a download", opFill: "a fill",
	opReplay: "a graph", opFetch: "a download",
	opPrefetch: "a prefetch", opRecord: "an event", opWait: "a wait for an event", opCall: "a host function", opHostCopy: "a copy",
}

// command is work for a stream. Its op says which fields it uses.
type command struct {
	op    op
	seq   uint64
	scope *scope
	// after lists other streams' commands that must finish first.
	after []device.Point

	kernel   *program.Bound
	launch   *driver.Launch
	dst, src driver.Ptr
	n        int
	pattern  []byte
	staging  *pool.Block
	event    *Event
	native   *nativeEvent
	call     func(error) error
	goal     []byte
	series   *series
	plain    bool
	span     *span
}

func (c *command) onHost() bool { return c.op >= opCall }

// failed names c in err.
func (c *command) failed(err error) error {
	if c.op == opLaunch {
		return fmt.Errorf("launch of kernel %s: %w", c.kernel.Name, err)
	}
	return fmt.Errorf("%s: %w", opNames[c.op], err)
}

// begin locks the stream and numbers a command, which end must follow.
func (s *Stream) begin() error {
	if s == nil || s.core == nil {
		return s.err()
	}
	core := s.core
	for {
		core.mu.Lock()
		if err := s.err(); err != nil || core.closed {
			core.mu.Unlock()
			if err == nil {
				err = errStreamClosed
			}
			return err
		}
		last, limit := core.Accepted.Load(), uint64(window)
		if core.backlog.len() > 0 {
			limit = maxBacklog
		}
		if last-core.Completed.Load() < limit {
			core.Accept(last + 1)
			core.access.Point.Seq, core.access.After, core.access.Inherited = last+1, core.access.After[:0], false
			return nil
		}
		core.flushLocked()
		core.mu.Unlock()
		_ = core.await(context.Background(), last-limit+window/2) // only a context fails it
	}
}

// end submits c, or nothing if it was refused with err, and unlocks the stream.
func (s *Stream) end(c *command, err error) error {
	core := s.core
	seq := core.access.Point.Seq
	c.seq, c.scope, c.after = seq, s.scope, core.access.After
	if err != nil {
		core.releaseStaging(c)
		c.op = opNothing
	}
	if core.recording != nil {
		defer core.mu.Unlock()
		core.Accepted.Store(0)
		return core.recording.add(c, &core.access, err)
	}
	if failure := core.submitLocked(c); failure != nil && err == nil {
		err = c.failed(failure)
	}
	core.mu.Unlock()
	if seq%markEvery == 0 {
		core.poll(false)
	}
	if core.dev.Config.WaitEach && err == nil {
		if err = s.sync(context.Background()); err != nil {
			err = c.failed(err)
		}
	}
	runtime.KeepAlive(s)
	return err
}

func (s *stream) submitLocked(c *command) error {
	if s.gatherLocked(c) {
		return nil
	}
	s.flushLocked()
	if s.backlog.len() > 0 || c.onHost() || !s.blockerLocked(c).Done() {
		s.deferLocked(c)
		return nil
	}
	return s.issueLocked(c, false)
}

// blockerLocked returns a command that must finish before c is issued, or one that has.
func (s *stream) blockerLocked(c *command) device.Point {
	if c.onHost() && s.Completed.Load() < c.seq-1 {
		return device.Point{Timeline: &s.Timeline, Seq: c.seq - 1}
	}
	for _, p := range c.after {
		if !p.Done() {
			return p
		}
	}
	switch completed := s.Completed.Load(); {
	case c.seq-completed > window:
		return device.Point{Timeline: &s.Timeline, Seq: c.seq - window/2}
	case c.op == opDownload && s.overBudget(s.downloading.Load(), c.n):
		return device.Point{Timeline: &s.Timeline, Seq: completed + 1}
	case c.op == opWait && !c.event.onDevice(s.dev):
		return c.event.point
	}
	return device.Point{}
}

// overBudget lets any one piece through, however large.
func (s *stream) overBudget(staged int64, n int) bool {
	return staged > 0 && staged+int64(n) > int64(s.dev.Config.StagingLimit)
}

// deferLocked puts c in the backlog, which has a pump for as long as it is not empty.
func (s *stream) deferLocked(c *command) {
	kept := *c
	kept.after, kept.pattern = slices.Clone(c.after), slices.Clone(c.pattern)
	if c.op == opLaunch {
		kept.launch = new(driver.Launch)
		kept.launch.CopyFrom(c.launch)
	}
	if c.op == opReplay {
		kept.series = new(c.series.clone())
	}
	if s.backlog.push(kept); s.backlog.len() == 1 {
		s.resume()
	}
}

// issueLocked gives c to the driver. Whether that works or not, c counts as issued.
// If it was deferred, no caller is left to take a failure, which becomes a fault.
func (s *stream) issueLocked(c *command, deferred bool) error {
	if s.markDue(c.seq - 1) {
		s.markBeforeLocked(c.seq)
	}
	err := s.dev.Lost()
	if err == nil && s.dev.Engine.Timeline != nil {
		err = s.dev.Check(s.sendTimedLocked(c))
	} else if err == nil {
		err = s.dev.Check(s.sendLocked(c))
	}
	if err != nil && deferred {
		c.scope.Fault(c.seq, c.failed(err))
	}
	if c.staging != nil || c.event != nil {
		s.owe(c, err)
	}
	if c.staging != nil && c.n >= markedCopy || c.op == opRecord && s.dev.Traits.Notifies {
		s.markAt = c.seq
	}
	s.issued.Store(c.seq)
	if s.counter != nil && s.markDue(c.seq) {
		s.signalLocked()
	}
	return err
}

func (s *stream) sendLocked(c *command) (err error) {
	switch c.op {
	case opLaunch:
		return s.launchLocked(c.launch)
	case opCopy, opUpload:
		return s.native.Copy(c.dst, c.src, c.n)
	case opDownload:
		if c.staging, err = pool.Of(s.dev).Get(driver.PinnedMemory, c.n, nil); err != nil {
			return err
		}
		s.downloading.Add(int64(c.n))
		return s.native.Copy(c.staging.Ptr, c.src, c.n)
	case opFill:
		return s.native.Fill(c.dst, c.pattern, c.n)
	case opPrefetch:
		return s.native.Prefetch(c.dst, c.n)
	case opReplay:
		return s.replayLocked(c)
	case opRecord:
		if c.native, err = s.recordLocked(c.event.timed); err == nil {
			c.event.attach(c.native)
		}
	case opWait:
		if c.native = c.event.acquire(s.dev); c.native != nil {
			return s.native.Wait(c.native.Event)
		}
	}
	return err
}

// owe keeps what must be done when c has finished. err is from issuing it.
func (s *stream) owe(c *command, err error) {
	if err != nil && c.staging != nil {
		s.releaseStaging(c)
		return
	}
	s.owing.Lock()
	defer s.owing.Unlock()
	s.owed.push(*c)
	if c.op == opRecord && c.native != nil {
		s.markers.push(marker{c.seq, c.native})
		// A counter is still told now and then, since reading it costs no driver call.
		if !s.dev.Traits.Notifies && (s.counter == nil || !s.markTurn(c.seq)) {
			s.marked.Store(c.seq)
		}
	}
}

func (s *stream) releaseStaging(c *command) {
	if c.staging == nil {
		return
	}
	c.staging.Put()
	if c.staging = nil; c.op == opDownload {
		s.downloading.Add(-int64(c.n))
	} else {
		s.uploading.Add(-int64(c.n))
	}
}
