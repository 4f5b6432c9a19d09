package kernels

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/workgroup"
)

// The kernel compiler replaces each exported function of this file, so these
// bodies run only on the CPU. Each use of unsafe reads a number as an unsigned
// integer of its own size, or the reverse.

// Word is an integer or float of 32 or 64 bits, which can be used atomically.
type Word interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

func as[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }

// AtomicAdd adds v to *p, and returns the old value. Unlike the functions of
// sync/atomic, it orders no other access, which makes it much faster on a GPU.
// A sum of floats depends on the order in which the items arrive.
func AtomicAdd[T Word](p *T, v T) T {
	switch {
	case workgroup.IsFloat[T]():
		for {
			if old := LoadAcquire(p); swapped(p, old, old+v) {
				return old
			}
		}
	case unsafe.Sizeof(v) == 4:
		return T(atomic.AddUint32(as[uint32](p), uint32(v))) - v
	}
	return T(atomic.AddUint64(as[uint64](p), uint64(v))) - v
}

// AtomicMin sets *p to min(*p, v), and returns the old value. It orders no other access.
func AtomicMin[T Word](p *T, v T) T {
	for {
		if old := LoadAcquire(p); swapped(p, old, min(old, v)) {
			return old
		}
	}
}

// AtomicMax sets *p to max(*p, v), and returns the old value. It orders no other access.
func AtomicMax[T Word](p *T, v T) T {
	for {
		if old := LoadAcquire(p); swapped(p, old, max(old, v)) {
			return old
		}
	}
}

// swapped compares bits, so that it works for a NaN. It stores nothing if they would not change.
func swapped[T Word](p *T, old, next T) bool {
	if unsafe.Sizeof(old) == 4 {
		from, to := *as[uint32](&old), *as[uint32](&next)
		return from == to || atomic.CompareAndSwapUint32(as[uint32](p), from, to)
	}
	from, to := *as[uint64](&old), *as[uint64](&next)
	return from == to || atomic.CompareAndSwapUint64(as[uint64](p), from, to)
}

// AtomicLoad returns *p, atomically. It orders no other access, so several may be on their way at once.
func AtomicLoad[T Word](p *T) T { return LoadAcquire(p) }

// AtomicStore sets *p to v, atomically. It orders no other access.
func AtomicStore[T Word](p *T, v T) { StoreRelease(p, v) }

// LoadAcquire returns *p, atomically. If [StoreRelease] wrote that value, what
// follows sees all that came before the store.
func LoadAcquire[T Word](p *T) (v T) {
	if unsafe.Sizeof(v) == 4 {
		*as[uint32](&v) = atomic.LoadUint32(as[uint32](p))
	} else {
		*as[uint64](&v) = atomic.LoadUint64(as[uint64](p))
	}
	return v
}

// StoreRelease sets *p to v, atomically, after all that came before it. Outside
// item loops, that includes all that the group's items have written.
func StoreRelease[T Word](p *T, v T) {
	if unsafe.Sizeof(v) == 4 {
		atomic.StoreUint32(as[uint32](p), *as[uint32](&v))
	} else {
		atomic.StoreUint64(as[uint64](p), *as[uint64](&v))
	}
}

// WaitWhile repeats [LoadAcquire] while *p == v, and returns the first other value.
//
// A group may wait only for one that is known to have started, since the others
// may need its place on the device. [Group.ID] does not show that. So let each
// group draw a number from a counter with [AtomicAdd], and wait only for lower ones.
//
// If another group fails, it may never store. Then this group ends too, where
// a loop of the kernel's own would never end.
func WaitWhile[T Word](g Group, p *T, v T) T {
	for {
		if now := LoadAcquire(p); now != v {
			return now
		}
		if failed := g.at().Failed; failed != nil && failed.Load() {
			panic("kernels.WaitWhile: another group has failed")
		}
		runtime.Gosched()
	}
}
