package stream

import (
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// The blocks of an arena are at least this large, for a batch of many leases and for that of a lone one.
const (
	mergedArena = 256 << 10
	loneArena   = 16 << 10
)

// arena is the pinned memory of one batch, which is cut from as few blocks as will do.
type arena struct {
	// blocks has all that the batch gives back when it has finished.
	blocks []*pool.Block
	// free is the start of what is left of the newest pinned block, which is left bytes.
	free driver.Ptr
	left int
}

// take returns n bytes, aligned as a buffer is. It reports false if memory has run out.
func (a *arena) take(s *Stream, n, blockSize int) (driver.Ptr, bool) {
	n = pool.CutSize(n)
	if n > a.left {
		size := max(n, blockSize)
		block, ok := a.borrow(s, driver.PinnedMemory, size)
		if !ok {
			return driver.Ptr{}, false
		}
		a.free = block
		a.left = size
	}
	p := a.free
	a.left -= n
	if a.left > 0 {
		a.free = p.Add(n)
	}
	return p, true
}

// borrow returns a whole block, which lasts as long as the batch.
func (a *arena) borrow(s *Stream, kind driver.MemoryKind, size int) (driver.Ptr, bool) {
	block, err := pool.Of(s.dev).TryGet(kind, size)
	if err != nil {
		return driver.Ptr{}, false
	}
	a.blocks = append(a.blocks, block)
	return block.Ptr, true
}

// releaseAfter has the blocks given back once the command numbered seq has finished.
func (a *arena) releaseAfter(s *Stream, seq uint64) {
	for _, block := range a.blocks {
		s.pending.add(&completion{seq: seq, staging: stagingBlock{block: block}})
	}
	*a = arena{blocks: emptied(a.blocks)}
}
