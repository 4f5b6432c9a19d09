package stream

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

// The borrowers of one stream can have their commands merged. A borrower's
// commands mostly come in three phases: uploads, launches, downloads. Borrowers
// promise one another no order, so the phases of many can be regrouped. One
// kernel makes all their uploads from pinned memory, one graph their launches,
// and one kernel their downloads. A command that does not fit this pattern first
// sends what has gathered.

const (
	// maxMergedLeases is how many leases are sent at once, at most.
	maxMergedLeases = longestBurst
	maxMergedMoves  = 4 * maxMergedLeases
	// maxMergedCopy is the size of the largest transfer that is merged.
	maxMergedCopy = 64 << 10
	arenaSize     = 2 << 20
	cacheLine     = 64
)

type phase uint8

const (
	uploading phase = iota
	launching
	downloading
)

// merged is the small transfers of a batch.
type merged struct {
	uploads, downloads []move
	// leases counts those that were sealed while the batch was open.
	leases int
	// scope added the last command, and is in that phase. Its own uploads start at ownUploads.
	scope      *scope
	phase      phase
	ownUploads int
	mover      *program.Bound
	// arena is pinned memory, of which the first used bytes are taken.
	arena *pool.Block
	used  int
	// launch keeps the memory of the mover's arguments.
	launch driver.Launch
}

// move is one merged transfer, between a buffer and the arena.
type move struct {
	seq      uint64
	scope    *scope
	dst, src driver.Ptr
	n        int
	// slice is where a download ends up.
	slice []byte
}

func (m *merged) moves() int { return len(m.uploads) + len(m.downloads) }

func (m *merged) reset() {
	m.uploads = emptied(m.uploads)
	m.downloads = emptied(m.downloads)
	m.scope = nil
	m.leases = 0
}

// enterPhase readies the batch for a command of sc in phase p. If regrouping
// would put that command ahead of one that it must follow, the batch is sent first.
func (b *batch) enterPhase(sc *scope, p phase) {
	s, m := b.stream, &b.merged
	goesBack := m.scope == sc && p < m.phase
	// An earlier buffer's commands on the same memory may be in any phase.
	reusesMemory := s.draft.access.Inherited && (p != launching || m.moves() > 0)
	if goesBack || reusesMemory {
		s.flushLocked()
	}
	if m.scope != sc {
		m.scope = sc
		m.ownUploads = len(m.uploads)
	}
	m.phase = p
}

// merges reports whether a transfer between r and a Go slice is one to merge.
func (h *Handle) merges(r pool.Ref) bool {
	return h.scope.mover != nil && !r.IsZero() && r.Size() > 0 && r.Size() <= maxMergedCopy &&
		r.Kind() == driver.DeviceMemory && !r.ReadOnly()
}

// merge adds a transfer to the batch. It reports false if the transfer must take the usual way.
func (h *Handle) merge(r pool.Ref, slice []byte, upload bool) (done bool, err error) {
	d, err := h.begin()
	if err != nil {
		return true, err
	}
	s := h.stream
	span, err := r.Use(&d.access)
	c := command{op: opMerged}
	h.identifyLocked(&c)
	merges := err == nil && s.routeLocked(&c) == gather
	if merges {
		merges = s.batch.makeRoom(len(slice), c.seq)
	}
	if !merges {
		err = h.end(&command{op: opNothing}, nil)
		return err != nil, err
	}
	if upload {
		s.batch.addUpload(&c, span.Ptr, slice)
	} else {
		s.batch.addDownload(&c, slice, span.Ptr)
	}
	s.batch.merged.mover = h.scope.mover
	s.batch.extendTo(c.seq)
	if s.batch.merged.moves() >= maxMergedMoves {
		s.batch.send()
	}
	s.mu.Unlock()
	return true, nil
}

func (b *batch) addUpload(c *command, dst driver.Ptr, data []byte) {
	m := &b.merged
	overlaps := func(other move) bool {
		return other.dst.Addr < dst.Addr+uintptr(len(data)) && dst.Addr < other.dst.Addr+uintptr(other.n)
	}
	// One launch makes all the uploads, in no order.
	if m.scope == c.scope && slices.ContainsFunc(m.uploads[m.ownUploads:], overlaps) {
		b.send()
	}
	b.enterPhase(c.scope, uploading)
	staged := m.take(len(data))
	copy(staged.Bytes(len(data)), data)
	m.uploads = append(m.uploads, move{seq: c.seq, scope: c.scope, dst: dst, src: staged, n: len(data)})
}

func (b *batch) addDownload(c *command, slice []byte, src driver.Ptr) {
	m := &b.merged
	b.enterPhase(c.scope, downloading)
	staged := m.take(len(slice))
	m.downloads = append(m.downloads, move{seq: c.seq, scope: c.scope, dst: staged, src: src, n: len(slice), slice: slice})
}

// makeRoom makes sure that the arena has n more bytes for the command numbered
// seq, and room for the mover's tables. It reports false if memory has run out.
func (b *batch) makeRoom(n int, seq uint64) bool {
	s, m := b.stream, &b.merged
	const padding = 4 * cacheLine
	if m.arena != nil && m.used+n+(m.moves()+1)*moveSize+padding <= arenaSize {
		return true
	}
	s.flushLocked()
	if m.arena != nil {
		s.pending.add(&completion{seq: seq, staging: stagingBlock{block: m.arena}})
	}
	arena, err := pool.Of(s.dev).Get(driver.PinnedMemory, arenaSize, nil)
	m.arena = arena
	m.used = 0
	return err == nil
}

// take returns n bytes of the arena, for which makeRoom has made room.
func (m *merged) take(n int) driver.Ptr {
	p := m.arena.Ptr.Add(m.used)
	m.used += (n + cacheLine - 1) &^ (cacheLine - 1)
	return p
}

func (m *merged) sendUploads(s *Stream) { m.send(s, m.uploads, opUpload) }

func (m *merged) sendDownloads(s *Stream) {
	if len(m.downloads) == 0 {
		return
	}
	m.send(s, m.downloads, opDownload)
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	for i := range m.downloads {
		if d := &m.downloads[i]; d.slice != nil {
			s.pending.completions.Push(completion{seq: d.seq, to: d.slice, from: d.dst.Bytes(d.n), merged: true})
		}
	}
}

// send makes the moves with one launch, or else one by one. A download that fails leaves its slice alone.
func (m *merged) send(s *Stream, moves []move, kind op) {
	if len(moves) > 1 && s.dev.Lost() == nil {
		table := m.take(len(moves) * moveSize)
		describeMoves(&m.launch, m.mover, table, moves)
		if s.dev.Check(s.native.Launch(&m.launch)) == nil {
			return
		}
	}
	for i := range moves {
		mv := &moves[i]
		err := s.dev.Lost()
		if err == nil {
			err = s.dev.Check(s.native.Copy(mv.dst, mv.src, mv.n))
		}
		if err != nil {
			mv.scope.Fault(mv.seq, &commandError{opNames[kind], err})
			mv.slice = nil
		}
	}
}
