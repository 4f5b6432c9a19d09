//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"errors"
	"fmt"

	"golang.org/x/sys/windows"
)

// open leaves the working directory and PATH out of the search.
func open(library string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(library, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	// Windows gives this one error for the library and for any that it needs.
	if errors.Is(err, windows.ERROR_MOD_NOT_FOUND) {
		return 0, notFound(fmt.Errorf("%s: %w", library, err))
	}
	if err != nil {
		return 0, unusable(library, err)
	}
	return uintptr(handle), nil
}

// Check finds no fault, since Windows itself refuses a damaged library.
func Check(string) error { return nil }

// CheckSizes finds none either.
func CheckSizes(string) error { return nil }

// Locate returns library, since only Windows knows where it searches.
func Locate(library string) string { return library }

func lookup(handle uintptr, name string) uintptr {
	addr, err := windows.GetProcAddress(windows.Handle(handle), name)
	if err != nil {
		return 0
	}
	return addr
}
