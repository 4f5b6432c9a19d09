//go:build hoist_nogpu || !(linux || windows) || !(amd64 || arm64)

package ffi

import "fmt"

// Supported reports whether this build can load libraries.
const Supported = false

func open(library string) (uintptr, error) {
	return 0, fmt.Errorf("%s: this program was built without GPU support (the tag hoist_nogpu, or a platform without GPU drivers); "+
		"to use a GPU, build it without that tag, for Linux or Windows", library)
}

// Check finds no fault, since this build loads nothing.
func Check(string) error { return nil }

// CheckSizes finds none either.
func CheckSizes(string) error { return nil }

// Locate returns library, since this build searches for nothing.
func Locate(library string) string { return library }

func lookup(uintptr, string) uintptr { return 0 }

func callWord(uintptr, []uintptr) uintptr { panic("ffi: a call without a library") }
