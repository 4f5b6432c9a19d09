package queue

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/internal/program"
)

// Under load, the jobs on one stream are merged. A job's commands mostly come in
// three phases: uploads, launches, downloads. Jobs promise one another no order,
// so the phases of many can be regrouped: one kernel makes all their uploads
// from pinned memory, one graph their launches, and one kernel their downloads.
// A command that does not fit the pattern first sends what has gathered.

const (
	// mergeFrom is the number of a device's jobs, running or queued, from which they merge.
	mergeFrom = 24
	// mergedJobs is how many are sent at once, at most.
	mergedJobs = longestBurst
	// mergedCopy is the size of the largest copy that is merged.
	mergedCopy = 64 << 10
	arenaSize  = 2 << 20
	// moveSize is that of merge.cl's struct.
	moveSize = 24
)

type phase uint8

const (
	uploading phase = iota
	launching
	downloading
)

// merged is the part of gathered that is for jobs.
type merged struct {
	uploads, downloads []command
	// scope is the last one to add a command, phase how far it is, and
	// ownUploads where its uploads start.
	scope      *scope
	phase      phase
	ownUploads int
	jobs       int
	mover      *program.Bound
	// arena is pinned memory that is taken from its start, until it is full.
	arena *pool.Block
	used  int
	move  driver.Launch
}

func (m *merged) moves() int { return len(m.uploads) + len(m.downloads) }

// enter reports whether sc's next command may be of phase p.
func (m *merged) enter(sc *scope, p phase) bool {
	if m.scope != sc {
		m.scope, m.phase, m.ownUploads = sc, p, len(m.uploads)
	}
	if p < m.phase {
		return false
	}
	m.phase = p
	return true
}

func (m *merged) reset() {
	clear(m.uploads)
	clear(m.downloads)
	m.uploads, m.downloads, m.scope, m.jobs = m.uploads[:0], m.downloads[:0], nil, 0
}

// merges reports whether a copy between r and a Go slice is one to merge.
func (s *Stream) merges(r pool.Ref) bool {
	return s.scope.mover != nil && !r.IsZero() && r.Size() > 0 && r.Size() <= mergedCopy && r.Kind() == driver.DeviceMemory && !r.ReadOnly()
}

// mergeTransfer reports false if it has done nothing, and the transfer must take the usual way.
func (s *Stream) mergeTransfer(r pool.Ref, up bool, data []byte) (done bool, err error) {
	core := s.core
	if err := s.begin(); err != nil {
		return true, err
	}
	span, err := r.Use(&core.access)
	if err != nil || !core.canGatherLocked() || !core.roomLocked(len(data)) {
		return false, s.end(&command{op: opNothing}, nil)
	}
	g := &core.gathered
	c := command{op: opFetch, seq: core.access.Point.Seq, scope: s.scope, n: len(data)}
	p := downloading
	if up {
		c.op, p = opUpload, uploading
	}
	// One launch makes all the uploads, in no order.
	overlaps := func(other command) bool {
		return other.dst.Addr < span.Addr+uintptr(c.n) && span.Addr < other.dst.Addr+uintptr(other.n)
	}
	if !g.enter(s.scope, p) || core.access.Inherited || up && slices.ContainsFunc(g.uploads[g.ownUploads:], overlaps) {
		core.flushLocked()
		g.enter(s.scope, p)
	}
	staged := g.take(c.n)
	if g.mover = s.scope.mover; up {
		copy(staged.Bytes(c.n), data)
		c.dst, c.src = span.Ptr, staged
		g.uploads = append(g.uploads, c)
	} else {
		c.dst, c.src, c.goal = staged, span.Ptr, data
		g.downloads = append(g.downloads, c)
	}
	if core.joinLocked(c.seq); g.moves() >= 4*mergedJobs {
		core.flushLocked()
	}
	core.mu.Unlock()
	return true, nil
}

// roomLocked makes sure that the arena has n more bytes, and room for the moves.
func (s *stream) roomLocked(n int) bool {
	g := &s.gathered
	if g.arena != nil && g.used+n+(g.moves()+1)*moveSize+4*cacheLine <= arenaSize {
		return true
	}
	s.flushLocked()
	if g.arena != nil {
		s.owing.Lock()
		s.owed.push(command{op: opMark, seq: s.access.Point.Seq, staging: g.arena})
		s.owing.Unlock()
	}
	var err error
	g.arena, err = pool.Of(s.dev).Get(driver.PinnedMemory, arenaSize, nil)
	g.used = 0
	return err == nil
}

const cacheLine = 64

func (m *merged) take(n int) driver.Ptr {
	p := m.arena.Ptr.Add(m.used)
	m.used += (n + cacheLine - 1) &^ (cacheLine - 1)
	return p
}

// moveLocked makes copies. One that fails loses its goal.
func (s *stream) moveLocked(copies []command) {
	if len(copies) > 1 && s.dev.Lost() == nil && s.dev.Check(s.moveAtOnceLocked(copies)) == nil {
		return
	}
	for i := range copies {
		if c := &copies[i]; !s.sendOrFault(c, func() error { return s.native.Copy(c.dst, c.src, c.n) }) {
			c.goal = nil
		}
	}
}

func (s *stream) moveAtOnceLocked(copies []command) error {
	g := &s.gathered
	table := g.take(len(copies) * moveSize)
	entries := table.Bytes(len(copies) * moveSize)[:0]
	for i := range copies {
		for _, field := range [...]uintptr{copies[i].dst.Addr, copies[i].src.Addr, uintptr(copies[i].n)} {
			entries = binary.LittleEndian.AppendUint64(entries, uint64(field))
		}
	}
	l := &g.move
	l.Kernel, l.Groups, l.Size = g.mover.Native(), [3]uint32{uint32(len(copies)), 1, 1}, [3]uint32{uint32(g.mover.Preferred()), 1, 1}
	l.Args = binary.LittleEndian.AppendUint64(l.Args[:0], uint64(table.Addr))
	l.Spans = append(l.Spans[:0], driver.Span{Ptr: table, Size: len(entries)})
	return s.native.Launch(l)
}

func (s *stream) oweDownloadsLocked() {
	if len(s.gathered.downloads) == 0 {
		return
	}
	s.owing.Lock()
	defer s.owing.Unlock()
	for _, c := range s.gathered.downloads {
		s.owed.push(c)
	}
}

//go:generate ../scripts/compile-opencl merge.cl
var (
	//go:embed merge.spv
	moverSPIRV []byte
	//go:embed merge.ptx
	moverPTX []byte
)

// mover is the kernel that merges copies on one device.
type mover struct {
	ready atomic.Pointer[program.Bound]
	// skip counts down the calls of get before a build starts.
	skip atomic.Int64
}

// moverRetry is how many jobs go unmerged after a build that ran out of memory, before the next.
const moverRetry = 1024

// get returns nil until the kernel is built, which the first call starts. The
// device frees it when it closes.
func (m *mover) get(d *device.Device) *program.Bound {
	if bound := m.ready.Load(); bound != nil || d.Traits.GoMemory || m.skip.Add(-1) != -1 || d.Enter() != nil {
		return bound
	}
	d.Go(func() {
		defer d.Leave()
		bound, err := program.RegistryOf(d).Builtin(d, "move_many", moverSPIRV, moverPTX)
		if m.ready.Store(bound); errors.Is(err, devices.ErrOutOfMemory) {
			m.skip.Store(moverRetry)
		} else if err != nil && d.Err() == nil {
			d.Config.Logger.Warn("hoist: small jobs will not be merged", "device", d.Props.ID, "error", err)
		}
	})
	return nil
}
