package interp

import (
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"
)

// update runs an atomic, and returns the old value. It is a real one, since
// other streams' launches and the host may use the same memory meanwhile.
func (m *machine) update(it *item, a *decode.Atomic, pointer, operand, expected uint64) uint64 {
	u := use{by: it, kind: race.AtomicRead, site: a.Site}
	if a.Next != nil {
		u.kind = race.AtomicWrite
	}
	if !m.locate(&u, pointer, a.Size) || !m.checkAligned(&u, "an atomic") || a.Next != nil && !m.checkWritable(&u) {
		return 0
	}
	old, changed := apply(u.bytes, a, operand, expected)
	if !changed {
		it.poll()
	}
	order := a.Order
	if a.Compares && old != expected {
		u.kind = race.AtomicRead
		order = a.FailureOrder
	}
	switch {
	case !m.checkAtomicOrder(&u, order):
	case a.Overwrites:
		u.markWritten()
	case m.checkWritten(&u) && changed:
		u.markWritten()
	}
	return old
}

func (m *machine) checkAtomicOrder(u *use, order race.Order) bool {
	if u.object.history == nil {
		return true
	}
	return m.checkConflict(u, m.races.Atomic(u.object.history, &u.by.order, u.kind, order, u.at, len(u.bytes), u.site))
}

func apply(place []byte, a *decode.Atomic, operand, expected uint64) (old uint64, changed bool) {
	for {
		old = atomicLoad(place)
		if a.Next == nil || a.Compares && old != expected {
			return old, false
		}
		next := a.Next(old, operand, 0)
		if atomicSwap(place, old, next) {
			return old, next != old
		}
	}
}

// atomicLoad takes 4 or 8 bytes. The conversion is sound because they are aligned
// in memory that is aligned to 8, and hold no pointer. The same goes for atomicSwap.
func atomicLoad(place []byte) uint64 {
	if len(place) == 4 {
		return uint64(atomic.LoadUint32((*uint32)(unsafe.Pointer(&place[0]))))
	}
	return atomic.LoadUint64((*uint64)(unsafe.Pointer(&place[0])))
}

func atomicSwap(place []byte, old, next uint64) bool {
	if len(place) == 4 {
		return atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(&place[0])), uint32(old), uint32(next))
	}
	return atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(&place[0])), old, next)
}
