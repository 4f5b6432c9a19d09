//go:build !hoist_nogpu && (linux || windows) && (amd64 || arm64)

package ffi

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// Supported reports whether this build can load libraries.
const Supported = true

func callWord(fn uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(fn, args...)
	return result
}

// notFound is the error for a library that the system does not have.
func notFound(cause error) error {
	return &loadError{fmt.Errorf("library not found: %w", cause), install}
}
