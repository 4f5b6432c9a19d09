package images

import (
	"math"

	"golang.org/x/sys/unix"
)

// hasRoom reports whether the system would let the heap grow by size bytes. It touches no memory.
func hasRoom(size uint64) bool {
	// The heap grows in aligned steps of 64 MiB.
	const spare = 128 << 20
	length := int(min(size+spare, math.MaxInt))
	mapped, err := unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return false
	}
	return unix.Munmap(mapped) == nil
}
