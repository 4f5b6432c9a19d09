package device

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	copyPiece = 128 << 10
	// sharedCopy is large enough to be worth waking a worker for.
	sharedCopy = 1 << 20
	// maxHelpers, with the caller, saturates the memory of the machines measured.
	maxHelpers = 11
	// helpFor is how long a helper looks for another copy. A large transfer is a
	// series of them, and waking a helper takes as long as one does.
	helpFor = 200 * time.Microsecond
)

// crew is the workers that help with a device's copies.
type crew struct {
	copies  [8]atomic.Pointer[sharing]
	helpers atomic.Int32
}

// sharing is a copy that is taken piece by piece.
type sharing struct {
	dst, src     []byte
	next, copied atomic.Int64
}

// work reports whether any piece was left.
func (s *sharing) work() (worked bool) {
	for size := int64(len(s.src)); s.next.Load() < size; worked = true {
		if from := s.next.Add(copyPiece) - copyPiece; from < size {
			s.copied.Add(int64(copy(s.dst[from:], s.src[from:min(size, from+copyPiece)])))
		}
	}
	return worked
}

// CopyBytes is copy, shared among workers if there is much to do. The caller
// has entered the device, and the slices are of one length and do not overlap.
func (d *Device) CopyBytes(dst, src []byte) {
	if len(src) < sharedCopy {
		copy(dst, src)
		return
	}
	c, s := &d.crew, &sharing{dst: dst, src: src}
	for i := range c.copies {
		if c.copies[i].CompareAndSwap(nil, s) {
			defer c.copies[i].Store(nil)
			break
		}
	}
	wanted := int32(min(maxHelpers, runtime.GOMAXPROCS(0)*3/4, len(src)/(2*copyPiece)))
	for n := c.helpers.Load(); n < wanted; n = c.helpers.Load() {
		if c.helpers.CompareAndSwap(n, n+1) {
			d.Go(c.help)
		}
	}
	s.work()
	// What is left is a piece in each helper's hands.
	for start := time.Now(); s.copied.Load() < int64(len(src)); {
		if time.Since(start) > helpFor {
			runtime.Gosched()
		}
	}
}

func (c *crew) help() {
	defer c.helpers.Add(-1)
	for last := time.Now(); time.Since(last) < helpFor; {
		for i := range c.copies {
			if s := c.copies[i].Load(); s != nil && s.work() {
				last = time.Now()
			}
		}
	}
}
