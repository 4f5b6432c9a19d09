package main

import (
	"math"

	"golang.org/x/sys/unix"
)

// canMap reports whether the system would let the heap grow by size bytes. It touches no memory.
func canMap(size int64) bool {
	// The heap grows in aligned steps of 64 MiB, and new threads need room too.
	const spare = 192 << 20
	length := min(size, math.MaxInt-spare) + spare
	mapped, err := unix.Mmap(-1, 0, int(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return false
	}
	return unix.Munmap(mapped) == nil
}

// hasUlimit reports whether the process has a limit on its address space or its data.
func hasUlimit() bool {
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			return true
		}
	}
	return false
}
