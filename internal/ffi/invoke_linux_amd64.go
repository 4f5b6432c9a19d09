//go:build !hoist_nogpu && !hoist_portable

package ffi

import "unsafe"

// enterAddr is the address of a C function, written in assembly.
var enterAddr uintptr

// cgocall is what purego.SyscallN itself calls, with purego standing in for
// cgo's runtime. The Go runtime promises to keep it for such packages.
//
//go:linkname cgocall runtime.cgocall
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// invoke makes the calls that b describes, in one trip out of Go. SyscallN
// copies over a kilobyte for each call, which adds a tenth to a launch.
func invoke(b *Block) uint32 { return uint32(cgocall(enterAddr, unsafe.Pointer(b))) }
