package levelzero

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// errNoGPU is for drivers that started, and then listed no GPU.
var errNoGPU = errors.New("no driver reports a GPU; check that Intel's compute runtime is installed and is new enough " +
	"for the GPU, that ZE_AFFINITY_MASK does not hide it, and on Linux, that you can open /dev/dri/renderD*")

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
		return nil, ffi.Advise(err, "the Level Zero loader (libze1 or level-zero) and "+computeRuntime)
	}
	loader.once.Do(func() {
		ffi.GuardSignals(func() { loader.drivers, loader.err = startDrivers(api) })
	})
	return loader.drivers, loader.err
}

// startDrivers returns at least one driver, or the reason and the remedy.
func startDrivers(api *ze.Caller) ([]uintptr, error) {
	if err := checkDriverFiles(); err != nil {
		return nil, fmt.Errorf("no driver: %w", err)
	}
	drivers, err := initLoader(api)
	if err != nil {
		return nil, fmt.Errorf("no driver with a GPU: %w; %s", err, explainNoGPU(err))
	}
	if len(drivers) == 0 {
		return nil, fmt.Errorf("no driver with a GPU: the loader lists none; %s", explainNoGPU(nil))
	}
	return drivers, nil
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
		return nil, err
	}
	return enumerate(uintptr(0), func(n *uint32, out *uintptr) error {
		return api.Do(&ze.Fn.DriverGet, uintptr(unsafe.Pointer(n)), uintptr(unsafe.Pointer(out)))
	})
}
