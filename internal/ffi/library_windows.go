//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// open leaves the working directory and PATH out of the search.
func open(library string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(library, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", library, err)
	}
	return uintptr(handle), nil
}

func lookup(handle uintptr, name string) uintptr {
	addr, err := windows.GetProcAddress(windows.Handle(handle), name)
	if err != nil {
		return 0
	}
	return addr
}
