package stream

import (
	"context"
	"math/bits"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hostcopy"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// markedCopy is the size from which a staged copy gets a mark of its own, so
// that its staging comes back early.
const markedCopy = 256 << 10

const (
	// A transfer of middle size is cut into about piecesPerTransfer pieces, so that
	// the host's copying overlaps the device's. None is smaller than minPiece.
	piecesPerTransfer = 8
	minPiece          = 1 << 20
	// cachedBytes is about what the processors that share a copy hold in their own caches.
	cachedBytes = 32 << 20
)

// pieceSize returns that of the pieces in which n bytes travel. A few sizes serve all transfers, and so do their blocks.
func (s *Stream) pieceSize(n int) int {
	return min(s.dev.Config.StagingChunk, 1<<(bits.Len(uint(max(n/piecesPerTransfer, minPiece)))-1))
}

// uploadMode returns how n bytes are copied into staging. A GPU reads what is in a
// processor's own cache at less than half its speed. A large upload pushes itself out of there.
func (s *Stream) uploadMode(n int) hostcopy.Mode {
	return hostcopy.Mode(markedCopy <= n && n <= cachedBytes && !s.dev.Traits.GoMemory)
}

// downloadMode returns how n bytes are copied out of staging. What the caches cannot hold had better not pass through them.
func downloadMode(n int) hostcopy.Mode { return n > cachedBytes }

// staging counts the bytes of pinned memory through which a stream's Go slices
// are travelling, in each direction.
type staging struct{ up, down atomic.Int64 }

// stagingBlock is pinned memory to give back. The zero stagingBlock is none.
type stagingBlock struct {
	block *pool.Block
	// count, if set, includes these n bytes.
	count *atomic.Int64
	n     int
}

func (b stagingBlock) release() {
	if b.block == nil {
		return
	}
	b.block.Put()
	if b.count != nil {
		b.count.Add(-int64(b.n))
	}
}

// releaseUpload gives back the staging of an upload that does not reach the driver, if c is one.
func (st *staging) releaseUpload(c *command) {
	stagingBlock{c.staging, &st.up, c.n}.release()
	c.staging = nil
}

// hasStagingFor reports whether n more bytes are within the limit. Any one piece is, however large.
func (s *Stream) hasStagingFor(count *atomic.Int64, n int) bool {
	staged := count.Load()
	return staged == 0 || staged+int64(n) <= int64(s.dev.Config.StagingLimit)
}

func (s *Stream) takeStaging(count *atomic.Int64, n int) (*pool.Block, error) {
	block, err := pool.Of(s.dev).Get(driver.PinnedMemory, n, nil)
	if err == nil {
		count.Add(int64(n))
	}
	return block, err
}

// awaitUploadStaging returns n bytes of staging, once earlier uploads have left room for them.
func (s *Stream) awaitUploadStaging(n int) (*pool.Block, error) {
	for {
		completed := s.Completed.Load()
		if s.hasStagingFor(&s.staging.up, n) || completed == s.Accepted.Load() {
			break
		}
		_ = s.await(context.Background(), completed+1) // Only a context fails it.
	}
	if n >= markedCopy {
		// Staging that has come back is reused while it is still in the processor's cache.
		s.poll(false)
	}
	return s.takeStaging(&s.staging.up, n)
}

// completeTransferLocked leaves the completion of an upload or a download. err is from sending it.
func (s *Stream) completeTransferLocked(c *command, done *completion, err error) {
	done.staging = stagingBlock{c.staging, &s.staging.up, c.n}
	if c.op == opDownload {
		done.staging.count = &s.staging.down
	}
	if err != nil {
		done.staging.release()
		return
	}
	if c.op == opDownload {
		done.mode = c.mode
		done.to = c.dst.Bytes(c.n)
		done.from = c.staging.Ptr.Bytes(c.n)
	}
	s.pending.add(done)
	if c.n >= markedCopy {
		s.marks.soon = c.seq
	}
}
