package stream

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program"
)

const (
	// A batch's launches are cut into bursts whose lengths are powers of two, so
	// that few graphs serve batches of any length, and the device starts early.
	longestBurst  = 64
	shortestBurst = 4
	// gatherFor is how long a batch waits for more commands, on an idle stream that somebody waits for.
	gatherFor = 20 * time.Microsecond
)

// batch is commands that have their numbers, and are yet to be sent together.
// The stream's mutex guards it, unless a field says otherwise.
type batch struct {
	// first and last number its commands. first is zero if there are none.
	first, last uint64
	// open mirrors whether there are commands, for those without the mutex.
	open   atomic.Bool
	stream *Stream
	// steps holds the launches, and kernels what each one runs. Beyond its length,
	// steps keeps the memory of earlier launches.
	steps   []driver.Step
	kernels []*program.Bound
	// These are used only on a pool's stream.
	merged  merged
	fusions fusions
	lone    lone

	// The poller first saw at quietSince that quietAt was the last command. Only it uses these.
	quietAt    uint64
	quietSince time.Duration
}

// Batch calls f, and gathers the launches that h gets meanwhile.
func (h *Handle) Batch(f func() error) error {
	if err := h.Err(); err != nil {
		return err
	}
	if f == nil {
		return fmt.Errorf("%w: the batch's function is nil", devices.ErrBadArgument)
	}
	s := h.stream
	if s == nil || !s.dev.Traits.Graphs.Updates || watchesEach(s.dev) {
		return f()
	}
	s.mu.Lock()
	h.scope.gathers++
	s.mu.Unlock()
	defer h.endBatch()
	return f()
}

func (h *Handle) endBatch() {
	s := h.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	h.scope.gathers--
	if h.scope.gathers == 0 {
		s.flushLocked()
	}
}

func (b *batch) empty() bool { return b.first == 0 }

// add takes a launch or an empty command.
func (b *batch) add(c *command) {
	if c.op == opLaunch {
		b.addStep(c)
	}
	b.extendTo(c.seq)
	// A merging scope's downloads are worth waiting for, and sealing its lease looks again.
	limit := longestBurst
	switch {
	case c.scope.mover != nil:
		limit = 2 * longestBurst
	case c.scope == b.lone.scope:
		limit = maxLoneSteps + 1
	case c.op == opLaunch && c.scope.gathers == 0:
		// Making way for the launch has ended a lone lease's gathering.
		limit = 0
	}
	if len(b.steps) >= limit || b.merged.isFull() {
		b.send()
	}
}

func (b *batch) addStep(c *command) {
	if b.stream.owner == nil {
		b.place(c)
	}
	if c.scope == b.lone.scope {
		b.lone.add(c, &b.stream.draft, len(b.steps))
	}
	// The step that this uncovers may have memory for the arguments already.
	b.steps = slices.Grow(b.steps, 1)[:len(b.steps)+1]
	b.steps[len(b.steps)-1].Launch.CopyFrom(c.launch)
	b.kernels = append(b.kernels, c.kernel)
}

// extendTo makes the command numbered seq the batch's last.
func (b *batch) extendTo(seq uint64) {
	b.last = seq
	if b.empty() {
		b.first = seq
		b.open.Store(true)
	}
}

// flushLocked sends what has gathered.
func (s *Stream) flushLocked() {
	if !s.batch.empty() {
		s.batch.send()
	}
}

// flush is flushLocked for a caller that is about to wait.
func (s *Stream) flush() {
	if s.batch.open.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.flushLocked()
	}
}

// flushIfStarved keeps a batch from waiting for more commands while its stream
// has nothing else to do. It reports whether the stream was in that state.
func (s *Stream) flushIfStarved(now time.Duration) bool {
	b := &s.batch
	if !b.open.Load() || s.Completed.Load() < s.sent.Load() {
		return false
	}
	if last := s.Accepted.Load(); last != b.quietAt {
		b.quietAt = last
		b.quietSince = now
	} else if now-b.quietSince >= gatherFor && s.mu.TryLock() {
		defer s.mu.Unlock()
		s.flushLocked()
	}
	return true
}

// send gives the driver the uploads, then the launches, and then the downloads.
// Their callers are gone, so failures become faults.
func (b *batch) send() {
	s, m := b.stream, &b.merged
	s.markBeforeLocked(b.first)
	fuses := b.writeRows()
	if !b.lone.inPlace {
		m.send(s, m.uploads, opUpload)
	}
	// The rows are the last of the uploads.
	if fuses && !m.uploads[len(m.uploads)-1].failed {
		b.sendFusions()
	} else {
		b.sendInBursts(b.steps, b.kernels)
	}
	if !b.lone.inPlace {
		m.send(s, m.downloads, opDownload)
	}
	m.completeDownloads(s)
	m.arena.releaseAfter(s, b.last)
	if b.last-s.lastKnown() >= markEvery {
		s.marks.soon = b.last
	}
	s.markSentLocked(b.last)
	b.reset()
}

func (b *batch) reset() {
	for i := range b.steps {
		b.steps[i].Launch.Faults = nil // It would keep the scope's borrower alive.
	}
	b.first = 0
	b.steps = b.steps[:0]
	b.kernels = emptied(b.kernels)
	b.merged.reset()
	b.fusions.reset()
	b.lone.reset()
	b.open.Store(false)
}

func (b *batch) sendInBursts(steps []driver.Step, kernels []*program.Bound) {
	for from := 0; from < len(steps); {
		n := min(longestBurst, 1<<(bits.Len(uint(len(steps)-from))-1))
		b.sendBurst(steps[from:from+n], kernels[from:from+n])
		from += n
	}
}

func (b *batch) sendBurst(steps []driver.Step, kernels []*program.Bound) {
	s := b.stream
	if b.sendAsGraph(steps, kernels) {
		return
	}
	for i := range steps {
		l := &steps[i].Launch
		err := s.dev.Lost()
		if err == nil {
			err = s.dev.Check(s.launchLocked(l))
		}
		if err != nil {
			l.Faults.Fault(l.Seq, launchFailed(kernels[i], err))
		}
	}
}

// sendAsGraph reports false if it has sent nothing.
func (b *batch) sendAsGraph(steps []driver.Step, kernels []*program.Bound) bool {
	s := b.stream
	if len(steps) < shortestBurst || !s.dev.Traits.Graphs.Updates || s.dev.Lost() != nil {
		return false
	}
	burst := series{steps: steps}
	for i := range steps {
		l := &steps[i].Launch
		if l.Prints || l.Checked && s.checks.arm(s.dev, l) != nil {
			return false
		}
		burst.key = (burst.key + uint64(kernels[i].ID())) * 0x9e3779b97f4a7c15
	}
	burst.key |= 1
	return s.graphs.launch(&burst, b.last)
}

func (b *batch) free() {
	b.merged = merged{}
	b.fusions = fusions{}
	b.steps = nil
}
