package device

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// copyPiece is large enough to be worth waking a worker for.
	copyPiece = 512 << 10
	// maxCopiers saturates the memory of the machines measured.
	maxCopiers = 8
)

// CopyBytes is copy, shared among workers if there is much to do. The caller
// has entered the device, and the slices are of one length and do not overlap.
func (d *Device) CopyBytes(dst, src []byte) {
	if len(src) < 2*copyPiece {
		copy(dst, src)
		return
	}
	pieces := (len(src) + copyPiece - 1) / copyPiece
	var next atomic.Int64
	var left sync.WaitGroup // counts pieces, so a worker that starts late holds nothing up
	left.Add(pieces)
	work := func() {
		for i := int(next.Add(1)) - 1; i < pieces; i = int(next.Add(1)) - 1 {
			copy(dst[i*copyPiece:], src[i*copyPiece:min(len(src), (i+1)*copyPiece)])
			left.Done()
		}
	}
	for range min(pieces, maxCopiers, runtime.GOMAXPROCS(0)) - 1 {
		d.Go(work)
	}
	work()
	left.Wait()
}
