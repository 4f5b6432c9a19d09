// Package raw lets Hoist's own kernels follow addresses, which users' kernels
// cannot. Its functions are intrinsics: their bodies are only for the CPU.
package raw

import "unsafe"

// WideSize is the most bytes that a GPU's item moves with one instruction.
const WideSize = 16

// At returns a pointer to the device's memory at an address. Nothing is checked:
// the address must be aligned for T, and in a buffer that stays open.
func At[T any](address uint64) *T {
	// On the CPU, an open buffer is kept alive by its owner, and never moves.
	narrowed := uintptr(address)
	return *(**T)(unsafe.Pointer(&narrowed))
}

// CopyWide copies [WideSize] bytes between addresses that are multiples of that.
// It is for item loops only, and checks no more than [At] does.
func CopyWide(dst, src uint64) {
	*At[[WideSize]byte](dst) = *At[[WideSize]byte](src)
}
