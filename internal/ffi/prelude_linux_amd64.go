//go:build !hoist_nogpu

package ffi

// chainAddr is the address of a C function, written in assembly.
var chainAddr uintptr

// callAfter calls prelude(arg) and then fn(b[:n]...) on one thread. Leaving Go
// costs more than a prelude does, so both calls share one trip.
func callAfter(prelude, arg, fn uintptr, b *Block, _ int) uint32 {
	b[MaxArgs], b[MaxArgs+1], b[MaxArgs+2] = fn, prelude, arg
	return call(chainAddr, b[:])
}
