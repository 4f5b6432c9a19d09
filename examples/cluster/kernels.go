package main

import "github.com/hoist-gpu/hoist/kernels"

func isPrime(v uint32) bool {
	if v < 4 {
		return v >= 2
	}
	if v%2 == 0 {
		return false
	}
	// The first bound keeps d*d from overflowing.
	for d := uint32(3); d < 65536 && d*d <= v; d += 2 {
		if v%d == 0 {
			return false
		}
	}
	return true
}

// markPrimes is the kernel of primes.cl, for the CPU.
func markPrimes(g kernels.Group, marks []uint8, from uint32, n int32) {
	for it := range g.Items() {
		if i := it.Global(); i < int(n) {
			marks[i] = 0
			if isPrime(from + uint32(i)) {
				marks[i] = 1
			}
		}
	}
}
