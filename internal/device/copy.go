package device

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// copyPiece is the number of bytes that a goroutine takes at a time.
	copyPiece = 128 << 10
	// minParallelCopy is large enough to be worth waking a worker for.
	minParallelCopy = 1 << 20
	// maxCopyWorkers, with the caller, saturates the memory of the machines measured.
	maxCopyWorkers = 11
	// copyWorkerSpin is how long a worker looks for another copy. A large transfer
	// is a series of them, and waking a worker takes as long as one does.
	copyWorkerSpin = 200 * time.Microsecond
)

// copyWorkers are the goroutines that share a device's large copies on the host.
type copyWorkers struct {
	// offered holds the copies under way. One that finds no place is made by its caller alone.
	offered [8]atomic.Pointer[parallelCopy]
	running atomic.Int32
}

// parallelCopy is a copy that several goroutines take pieces of.
type parallelCopy struct {
	dst, src []byte
	// taken and copied count bytes. The first may run past the end.
	taken, copied atomic.Int64
}

// CopyBytes is copy, shared among workers if there is much to do. The caller
// has entered the device, and the slices are of one length and do not overlap.
func (d *Device) CopyBytes(dst, src []byte) {
	if len(src) < minParallelCopy {
		copy(dst, src)
		return
	}
	c := &parallelCopy{dst: dst, src: src}
	if place := d.copyWorkers.offer(c); place != nil {
		defer place.Store(nil)
		d.startCopyWorkers(min(maxCopyWorkers, runtime.GOMAXPROCS(0)*3/4, len(src)/(2*copyPiece)))
	}
	c.copyPieces()
	c.wait()
}

// offer shows c to the workers, and returns its place, or nil if none is free.
func (w *copyWorkers) offer(c *parallelCopy) *atomic.Pointer[parallelCopy] {
	for i := range w.offered {
		if w.offered[i].CompareAndSwap(nil, c) {
			return &w.offered[i]
		}
	}
	return nil
}

// startCopyWorkers starts workers until that many are running.
func (d *Device) startCopyWorkers(wanted int) {
	w := &d.copyWorkers
	for {
		running := w.running.Load()
		if int(running) >= wanted {
			return
		}
		if w.running.CompareAndSwap(running, running+1) {
			d.Go(w.run)
		}
	}
}

// run is one worker. It ends when no copy has come for copyWorkerSpin.
func (w *copyWorkers) run() {
	defer w.running.Add(-1)
	lastWork := time.Now()
	for time.Since(lastWork) < copyWorkerSpin {
		for i := range w.offered {
			if c := w.offered[i].Load(); c != nil && c.copyPieces() {
				lastWork = time.Now()
			}
		}
	}
}

// copyPieces takes pieces until none is left, and reports whether it got any.
func (c *parallelCopy) copyPieces() bool {
	size := int64(len(c.src))
	worked := false
	for c.taken.Load() < size {
		from := c.taken.Add(copyPiece) - copyPiece
		if from >= size {
			break
		}
		n := copy(c.dst[from:], c.src[from:min(size, from+copyPiece)])
		c.copied.Add(int64(n))
		worked = true
	}
	return worked
}

// wait spins, because all that is left is one piece in each worker's hands. It
// yields once that has taken so long that a worker must have lost its processor.
func (c *parallelCopy) wait() {
	start := time.Now()
	for c.copied.Load() < int64(len(c.src)) {
		if time.Since(start) > copyWorkerSpin {
			runtime.Gosched()
		}
	}
}
