//go:build !hoist_nogpu && (linux || windows) && (amd64 || arm64)

package ffi

import "github.com/ebitengine/purego"

// call drops the upper half of the result register, which holds junk.
func call(fn uintptr, args []uintptr) uint32 {
	status, _, _ := purego.SyscallN(fn, args...)
	return uint32(status)
}
