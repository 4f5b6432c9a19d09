//go:build !hoist_nogpu && (amd64 || arm64)

package ffi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
)

var errStatic = errors.New("this program is statically linked, so it cannot load a GPU driver; " +
	"to use a GPU, link it without -static and -static-pie, or for the CPU alone, build it with the tag hoist_nogpu")

func open(library string) (uintptr, error) {
	if static() {
		return 0, fmt.Errorf("%s: %w", library, errStatic)
	}
	if err := CheckSizes(library); err != nil {
		return 0, err
	}
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, explain(library, err)
	}
	return handle, nil
}

// static reports whether the C library is linked into the program. Its dlopen
// would then bring in a second C library, which crashes on the first one's
// threads. Asking for a symbol needs no /proc, and also gives the right answer
// for a program that was started by naming the dynamic loader.
func static() bool { return lookup(purego.RTLD_DEFAULT, "dlopen") == 0 }

// explain improves on the error of dlopen, which reports a missing dependency,
// or a library for another processor, as a file that is not there.
func explain(library string, err error) error {
	found := systemSearch().find(library, nil)
	switch {
	case found.fault != nil:
		return unusable(found.path, found.fault)
	case found.path == "" && strings.Contains(err.Error(), library+": "):
		return notFound(err)
	case strings.Contains(err.Error(), "No such file"):
		return unusable(Locate(library), fmt.Errorf("a library that it needs is missing: %w", err))
	}
	return unusable(Locate(library), err)
}

// Check refuses a library that would end the process if native code opened it
// and called it. Every other fault is left for the dynamic loader to find.
func Check(library string) error {
	if err := CheckSizes(library); err != nil {
		return err
	}
	return checkSymbols(library)
}

// checkSymbols opens a library that binds lazily, and binds it at once. Otherwise
// the dynamic loader exits at the first call of a function that nothing defines.
func checkSymbols(library string) error {
	found := systemSearch().find(library, nil)
	if found.path == "" || found.fault != nil || found.bindsNow {
		return nil
	}
	err := Load(library, &struct{}{})
	if err != nil && strings.Contains(err.Error(), "undefined symbol") {
		return err
	}
	return nil
}

// CheckSizes refuses a library if it, or one that it needs, is truncated. The dynamic
// loader maps such a file without looking at its size, and then crashes.
func CheckSizes(library string) error {
	found := systemSearch().findTruncated(library, nil, map[string]bool{})
	if found == nil {
		return nil
	}
	return unusable(found.path, found.fault)
}

// Locate returns the file that the name of a library stands for, or else the name.
func Locate(library string) string {
	if found := systemSearch().find(library, nil); found.path != "" {
		return found.path
	}
	return library
}

// rtldNoLoad is RTLD_NOLOAD.
const rtldNoLoad = 4

// loaded reports whether the process has the library already. It maps nothing.
func loaded(library string) bool {
	_, err := purego.Dlopen(library, purego.RTLD_LAZY|rtldNoLoad)
	return err == nil
}

func lookup(handle uintptr, name string) uintptr {
	addr, err := purego.Dlsym(handle, name)
	if err != nil {
		return 0
	}
	return addr
}
