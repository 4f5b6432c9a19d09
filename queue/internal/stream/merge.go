package stream

import (
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hostcopy"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

// The borrowers of one stream can have their commands merged. A borrower's
// commands mostly come in three phases: uploads, launches, downloads. The phases
// of many are regrouped, so that one kernel makes all their uploads from pinned
// memory, their launches are fused, and one kernel makes their downloads.
//
// No command passes an earlier one of its own borrower, or one that touches the
// same memory if either writes to it. Where regrouping would make it, what has
// gathered is sent first.

const (
	// maxMergedLeases is how many leases are sent at once, at most.
	maxMergedLeases = longestBurst
	maxMergedMoves  = 4 * maxMergedLeases
	// maxMergedCopy is the size of the largest transfer that is merged.
	maxMergedCopy = 64 << 10
	// From minStreamed on, an upload in a crowd goes past the caches. Its staging was last in another processor's.
	minStreamed = 1 << 10
)

// merged is what a batch on a pool's stream has besides its launches.
type merged struct {
	uploads, downloads []move
	hazards            hazards
	// leases counts those that were sealed while the batch was open.
	leases int
	// scope added the last command, which is in that stage.
	scope *scope
	stage stage
	mover *program.Bound
	arena arena
	// launch keeps the memory of the arguments of the mover, and of fused launches.
	launch driver.Launch
}

// move is one merged transfer, between a buffer and the arena.
type move struct {
	seq uint64
	// scope is nil for the batch's own table of rows.
	scope    *scope
	dst, src driver.Ptr
	n        int
	// slice is where a download ends up.
	slice  []byte
	failed bool
}

func (m *merged) isFull() bool {
	return len(m.uploads)+len(m.downloads) >= maxMergedMoves || len(m.hazards) >= maxHazards
}

func (m *merged) reset() {
	m.uploads = emptied(m.uploads)
	m.downloads = emptied(m.downloads)
	m.hazards = m.hazards[:0]
	m.scope = nil
	m.leases = 0
	m.launch.Faults = nil
}

// lastOf returns the stage of the last command of sc in the batch, or zero.
func (m *merged) lastOf(sc *scope) stage {
	if m.scope != sc {
		return 0
	}
	return m.stage
}

// enter notes that sc has added a command.
func (m *merged) enter(sc *scope, at stage) {
	m.scope = sc
	m.stage = at
}

// merges reports whether a transfer between r and a Go slice may be one to merge.
func (h *Handle) merges(r pool.Ref) bool {
	return (h.scope.mover != nil || h.scope.alone.Load()) && !r.IsZero() && r.Size() > 0 && r.Size() <= maxMergedCopy &&
		r.Kind() == driver.DeviceMemory && !r.ReadOnly()
}

// merge adds a transfer to the batch. It reports false if the transfer must take the usual way.
func (h *Handle) merge(r pool.Ref, slice []byte, u use) (done bool, err error) {
	var scratch pool.Ref
	if h.scope.mover == nil {
		scratch = h.scope.borrower.ScratchOf(r)
		if scratch.IsZero() || scratch.Size() > maxMergedCopy {
			return false, nil
		}
	}
	d, err := h.begin()
	if err != nil {
		return true, err
	}
	s, b := h.stream, &h.stream.batch
	span, err := r.Use(&d.access)
	c := command{op: opMerged}
	h.identifyLocked(&c)
	var staged driver.Ptr
	merges := err == nil && s.routeLocked(&c) == gather
	if merges {
		staged, merges = b.stage(h.scope, span, u, scratch)
	}
	if !merges {
		err = h.end(&command{op: opNothing}, nil)
		return err != nil, err
	}
	if u == writing {
		s.dev.Copier.Copy(staged.Bytes(len(slice)), slice, hostcopy.Mode(scratch.IsZero() && len(slice) >= minStreamed))
		b.addMove(&b.merged.uploads, &c, span, writing, uploadStage).set(span.Ptr, staged, nil)
	} else {
		b.addMove(&b.merged.downloads, &c, span, reading, downloadStage).set(staged, span.Ptr, slice)
	}
	if b.merged.isFull() {
		b.send()
	}
	s.mu.Unlock()
	return true, nil
}

// stage readies the batch for a transfer of sc that uses span, and returns its staging.
// scratch is the buffer around span if sc is alone. It reports false if the transfer cannot be merged.
func (b *batch) stage(sc *scope, span driver.Span, u use, scratch pool.Ref) (driver.Ptr, bool) {
	s, m := b.stream, &b.merged
	if u == writing {
		follows := m.lastOf(sc) > uploadStage || m.hazards.last(span, writing) > 0
		if follows || s.draft.access.Reachable && m.hazards.last(hiddenMemory, reading) > 0 {
			s.flushLocked()
		}
	}
	if sc.mover == nil {
		return b.mirror(sc, span, u, scratch)
	}
	m.mover = sc.mover
	return m.arena.take(s, span.Size, mergedArena)
}

// addMove adds c, which uses span, to a list of the batch's moves.
func (b *batch) addMove(moves *[]move, c *command, span driver.Span, u use, at stage) *move {
	m := &b.merged
	m.hazards.note(span, u, at)
	if b.stream.draft.access.Reachable {
		m.hazards.note(hiddenMemory, reading, at)
	}
	m.enter(c.scope, at)
	b.extendTo(c.seq)
	*moves = append(*moves, move{seq: c.seq, scope: c.scope, n: span.Size})
	return &(*moves)[len(*moves)-1]
}

func (mv *move) set(dst, src driver.Ptr, slice []byte) {
	mv.dst = dst
	mv.src = src
	mv.slice = slice
}

// completeDownloads leaves the copies from staging to the slices. A download that failed leaves its slice alone.
func (m *merged) completeDownloads(s *Stream) {
	if len(m.downloads) == 0 {
		return
	}
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	for i := range m.downloads {
		if d := &m.downloads[i]; !d.failed {
			c := s.pending.completions.Extend()
			c.seq = d.seq
			c.to = d.slice
			c.from = d.dst.Bytes(d.n)
			c.merged = true
		}
	}
}

// send makes the moves with one launch, or else one by one.
func (m *merged) send(s *Stream, moves []move, kind op) {
	if len(moves) > 1 && m.sendTogether(s, moves) {
		return
	}
	for i := range moves {
		mv := &moves[i]
		err := s.dev.Lost()
		if err == nil {
			err = s.dev.Check(s.native.Copy(mv.dst, mv.src, mv.n))
		}
		mv.failed = err != nil
		if mv.failed && mv.scope != nil {
			mv.scope.Fault(mv.seq, &commandError{opNames[kind], err})
		}
	}
}

// sendTogether reports false if it has sent nothing.
func (m *merged) sendTogether(s *Stream, moves []move) bool {
	if m.mover == nil || s.dev.Lost() != nil {
		return false
	}
	table, ok := m.arena.take(s, len(moves)*moveSize, loneArena)
	if !ok {
		return false
	}
	describeMoves(&m.launch, m.mover, table, moves)
	return s.dev.Check(s.native.Launch(&m.launch)) == nil
}
