package stream

import (
	"container/heap"

	"github.com/hoist-gpu/hoist/internal/device"
)

// waiter is told when the command numbered seq has finished.
type waiter struct {
	seq uint64
	device.Waiter
	// index, if set, follows the waiter's place in the heap, so that it can give
	// up. It is -1 once the waiter has left the heap.
	index *int
}

// waiterHeap has the waiter for the earliest command first.
type waiterHeap []waiter

func (h waiterHeap) Len() int           { return len(h) }
func (h waiterHeap) Less(i, j int) bool { return h[i].seq < h[j].seq }

func (h waiterHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].placeAt(i)
	h[j].placeAt(j)
}

func (w *waiter) placeAt(i int) {
	if w.index != nil {
		*w.index = i
	}
}

// Push does nothing, because add has appended the waiter. Passing it as an any would allocate.
func (h *waiterHeap) Push(any) {}

// Pop drops the last waiter, and does not return it for the same reason.
func (h *waiterHeap) Pop() any {
	last := len(*h) - 1
	(*h)[last].placeAt(-1)
	(*h)[last] = waiter{}
	*h = (*h)[:last]
	if last == 0 {
		*h = emptied(*h)
	}
	return nil
}

func (h *waiterHeap) add(w waiter) {
	w.placeAt(len(*h))
	*h = append(*h, w)
	heap.Push(h, nil)
}

// popUpTo appends the waiters for the commands up to seq to woken.
func (h *waiterHeap) popUpTo(seq uint64, woken []device.Waiter) []device.Waiter {
	for len(*h) > 0 && (*h)[0].seq <= seq {
		woken = append(woken, (*h)[0].Waiter)
		heap.Pop(h)
	}
	return woken
}

// addWaiter reports false, and does nothing, if w's command has finished.
func (s *Stream) addWaiter(w waiter) bool {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	if s.Completed.Load() >= w.seq {
		return false
	}
	s.pending.waiters.add(w)
	return true
}

// removeWaiter reports whether it took a waiter off the heap before a poller did.
func (s *Stream) removeWaiter(index *int) bool {
	s.pending.mu.Lock()
	defer s.pending.mu.Unlock()
	if *index < 0 {
		return false
	}
	heap.Remove(&s.pending.waiters, *index)
	return true
}

// After implements device.Stream.
func (s *Stream) After(seq uint64, w device.Waiter, urgent bool) bool {
	added := s.addWaiter(waiter{seq: seq, Waiter: w})
	if added && urgent {
		s.watch(seq)
	}
	return added
}

// then calls f, which must not block, once the command numbered seq has finished.
func (s *Stream) then(seq uint64, f func()) {
	if !s.After(seq, device.WaiterFunc(f), true) {
		f()
	}
}
