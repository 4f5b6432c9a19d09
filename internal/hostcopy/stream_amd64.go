//go:build !hoist_portable

package hostcopy

import "unsafe"

// stream copies whole cache lines of dst past the caches, and the two ends as usual.
func stream(dst, src []byte) {
	// Only the address's low bits are wanted.
	head := min(len(src), int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%cacheLine))
	tail := head + (len(src)-head)&^(cacheLine-1)
	copy(dst[:head], src[:head])
	if tail > head {
		streamLines(&dst[head], &src[head], tail-head)
	}
	copy(dst[tail:], src[tail:])
}

// streamLines copies n bytes. Both n, which is positive, and dst are multiples of a cache line.
//
//go:noescape
func streamLines(dst, src *byte, n int)
