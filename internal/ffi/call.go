//go:build !hoist_nogpu && (linux || windows) && (amd64 || arm64)

package ffi

import "github.com/ebitengine/purego"

// Supported reports whether this build can load libraries.
const Supported = true

func callWord(fn uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(fn, args...)
	return result
}
