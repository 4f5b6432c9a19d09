package hot

import "unsafe"

// Prefetch starts to bring *p into this processor's cache, to be written. A line that
// another processor has written takes about 100 ns to arrive, but many can be on their way at once.
func Prefetch[T any](p *T) {
	// The memory is neither read nor written.
	prefetch(unsafe.Pointer(p), 0, unsafe.Sizeof(*p))
}

// PrefetchNext is Prefetch for memory soon after *p, which has just been allocated. A later
// T is likely to be put there, and the allocator's clearing of it would wait for each line.
func PrefetchNext[T any](p *T) {
	// Prefetching never faults, whatever the address.
	size := unsafe.Sizeof(*p)
	prefetch(unsafe.Pointer(p), 2*size, size)
}
