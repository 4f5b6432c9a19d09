package levelzero

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

var errNoGPU = errors.New("no driver reports a GPU")

// loader is the outcome of initialising the loader, which happens once: after
// a failure, any further call may crash it.
var loader struct {
	once    sync.Once
	drivers []uintptr
	err     error
}

// loadDrivers opens the loader, and returns the handles of its drivers.
func loadDrivers(api *ze.Caller) ([]uintptr, error) {
	if err := ze.Load(); err != nil {
		return nil, err
	}
	loader.once.Do(func() {
		ffi.GuardSignals(func() { loader.drivers, loader.err = initLoader(api) })
	})
	return loader.drivers, loader.err
}

func initLoader(api *ze.Caller) ([]uintptr, error) {
	if ze.Fn.InitDrivers.Present() {
		desc := ze.InitDriverDesc{Header: ze.Header{Type: ze.TypeInitDriverDesc}, Flags: ze.InitDriverGPU}
		drivers, err := enumerate(uintptr(0), func(n *uint32, out *uintptr) error {
			return api.Do(&ze.Fn.InitDrivers, uintptr(unsafe.Pointer(n)), uintptr(unsafe.Pointer(out)), uintptr(unsafe.Pointer(&desc)))
		})
		// A new loader refuses the call on behalf of an old driver.
		if err == nil {
			return drivers, nil
		}
	}
	if err := api.Do(&ze.Fn.Init, ze.InitGPUOnly); err != nil {
		return nil, fmt.Errorf("no driver with a GPU: %w", err)
	}
	return enumerate(uintptr(0), func(n *uint32, out *uintptr) error {
		return api.Do(&ze.Fn.DriverGet, uintptr(unsafe.Pointer(n)), uintptr(unsafe.Pointer(out)))
	})
}
