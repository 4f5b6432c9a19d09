// Package hostcopy copies large slices with several processors.
//
// A caller offers its copy, and helpers take pieces of the oldest one that is on
// offer. The caller takes pieces too, so a copy ends even if no helper ever runs.
package hostcopy

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// minShared is the least that helpers speed up, if they are already running.
	minShared = 128 << 10
	// minWaking is large enough to be worth waking them for.
	minWaking = 1 << 20
	// A goroutine takes about a piecesPerCopy-th of a copy at a time, within these bounds.
	minPiece, maxPiece = 16 << 10, 64 << 10
	piecesPerCopy      = 64
	// maxHelpers, with the caller, saturates the memory of the machines measured.
	maxHelpers = 11
	// helperSpin is how long a helper looks for another copy. A large transfer
	// is a series of them, and waking a helper takes as long as one does.
	helperSpin = 200 * time.Microsecond
	// yieldEvery is how often an idle helper lets other goroutines have its processor.
	yieldEvery = 50 * time.Microsecond
	// Smaller copies than minWaking wake helpers once minStreak of them have come within streakGap of one another.
	minStreak = 4
	streakGap = 100 * time.Microsecond
)

const cacheLine = 64

var epoch = time.Now()

// Copier shares copies among its callers and its helpers. It is safe for concurrent use.
type Copier struct {
	// Go starts a helper.
	Go func(func())

	// offered holds the copies that have pieces left. One that finds no place is made by its caller alone.
	offered [8]atomic.Pointer[Copy]
	_       [cacheLine]byte // keeps callers' writes off the line that idle helpers read
	tickets atomic.Uint64
	helpers atomic.Int32
	// lastStart is when a small copy last started, and streak how many have come in quick succession.
	lastStart, streak atomic.Int64
}

// Mode says where the copied bytes are wanted.
type Mode bool

const (
	// Cached leaves them in the processor's caches.
	Cached Mode = false
	// Streaming writes them to memory, without reading what was there.
	Streaming Mode = true
)

func (m Mode) copy(dst, src []byte) {
	if m == Streaming {
		stream(dst, src)
	} else {
		copy(dst, src)
	}
}

// Copy is a copy that is under way.
type Copy struct {
	dst, src []byte
	mode     Mode
	piece    int64
	ticket   uint64
	place    *atomic.Pointer[Copy]
	// taken and copied count bytes. The first may run past the end. Each has a cache line to itself.
	_      [cacheLine]byte
	taken  atomic.Int64
	_      [cacheLine]byte
	copied atomic.Int64
}

// Copy copies src to dst. They have one length, and do not overlap.
func (c *Copier) Copy(dst, src []byte, mode Mode) { c.Start(dst, src, mode).Finish() }

// Start begins a Copy, which is complete after Finish. The result may be nil.
func (c *Copier) Start(dst, src []byte, mode Mode) *Copy {
	n := len(src)
	if n < minShared || n < minWaking && !c.sharesSmallCopy() {
		mode.copy(dst, src)
		return nil
	}
	const page = 4096
	piece := min(max(n/piecesPerCopy, minPiece), maxPiece) &^ (page - 1)
	started := &Copy{dst: dst, src: src, mode: mode, piece: int64(piece), ticket: c.tickets.Add(1)}
	if c.offer(started) {
		c.startHelpers(min(maxHelpers, runtime.GOMAXPROCS(0)*3/4, n/piece-1))
	}
	return started
}

// sharesSmallCopy reports whether a copy is one of a steady series from one caller.
// Helpers would come too late for a lone one, and many callers keep the processors busy by themselves.
func (c *Copier) sharesSmallCopy() bool {
	now := int64(time.Since(epoch))
	gap := time.Duration(now - c.lastStart.Swap(now))
	if gap > streakGap || c.offered[0].Load() != nil {
		c.streak.Store(0)
		return false
	}
	return c.streak.Add(1) >= minStreak
}

// offer shows a copy to the helpers, and reports false if no place is free.
func (c *Copier) offer(started *Copy) bool {
	for i := range c.offered {
		started.place = &c.offered[i]
		if started.place.CompareAndSwap(nil, started) {
			return true
		}
	}
	started.place = nil
	return false
}

// startHelpers starts helpers until that many are running.
func (c *Copier) startHelpers(wanted int) {
	for {
		running := c.helpers.Load()
		if int(running) >= wanted {
			return
		}
		if c.helpers.CompareAndSwap(running, running+1) {
			c.Go(c.help)
		}
	}
}

// help is one helper. It ends when it has had nothing to do for helperSpin.
func (c *Copier) help() {
	defer c.helpers.Add(-1)
	worked := time.Since(epoch)
	yielded := worked
	for {
		oldest := c.oldest()
		if oldest != nil {
			oldest.copyPieces()
		}
		switch now := time.Since(epoch); {
		case oldest != nil:
			worked = now
			yielded = now
		case now-worked > helperSpin:
			return
		case now-yielded > yieldEvery:
			yielded = now
			runtime.Gosched()
		}
	}
}

// oldest returns the first of the offered copies, or nil.
func (c *Copier) oldest() (oldest *Copy) {
	for i := range c.offered {
		other := c.offered[i].Load()
		if other != nil && (oldest == nil || other.ticket < oldest.ticket) {
			oldest = other
		}
	}
	return oldest
}

// copyPieces takes pieces until none is left. Whoever takes the last withdraws the offer.
func (c *Copy) copyPieces() {
	size := int64(len(c.src))
	for {
		from := c.taken.Add(c.piece) - c.piece
		if from >= size {
			return
		}
		to := min(size, from+c.piece)
		if to == size && c.place != nil {
			c.place.Store(nil)
		}
		c.mode.copy(c.dst[from:to], c.src[from:to])
		c.copied.Add(to - from)
	}
}

// Finish helps with the copy, and returns when it is complete. It takes a nil c.
func (c *Copy) Finish() {
	if c == nil {
		return
	}
	c.copyPieces()
	// All that is left is one piece in each helper's hands. Once that has
	// taken long, a helper must have lost its processor.
	for start := time.Since(epoch); c.copied.Load() < int64(len(c.src)); {
		if time.Since(epoch)-start > helperSpin {
			runtime.Gosched()
		}
	}
}
