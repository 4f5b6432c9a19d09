// Package zetest steers the Level Zero test driver, as internal/test/testdriver/control.h
// describes. Its functions are safe from any goroutine, and panic unless
// [Present]. The driver's state is shared by the whole process.
package zetest

import (
	"os"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Results for [Fail].
const (
	DeviceLost        = 0x70000001 // ZE_RESULT_ERROR_DEVICE_LOST
	OutOfHostMemory   = 0x70000002 // ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
	OutOfDeviceMemory = 0x70000003 // ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
	Unknown           = 0x7ffffffe // ZE_RESULT_ERROR_UNKNOWN
)

// Priorities for [LiveWithPriority].
const (
	NormalPriority = 0 // ZE_COMMAND_QUEUE_PRIORITY_NORMAL
	HighPriority   = 2 // ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
)

// AllDevices makes [Lose] lose every device.
const AllDevices = -1

type procs struct {
	Stall            ffi.Proc `c:"zetest_stall"`
	StallCopyEngines ffi.Proc `c:"zetest_stall_copy_engines"`
	Fail             ffi.Proc `c:"zetest_fail"`
	Fired            ffi.Proc `c:"zetest_fired"`
	Lose             ffi.Proc `c:"zetest_lose"`
	Restore          ffi.Proc `c:"zetest_restore"`
	Live             ffi.Proc `c:"zetest_live"`
	LiveWithPriority ffi.Proc `c:"zetest_live_with_priority"`
	Calls            ffi.Proc `c:"zetest_calls"`
	Violations       ffi.Proc `c:"zetest_violations"`
	LastViolation    ffi.Proc `c:"zetest_last_violation"`
	LastBuildFlags   ffi.Proc `c:"zetest_last_build_flags"`
}

var library = os.Getenv("HOIST_TEST_DRIVER_LIB")

// A driver that is named but does not load is a broken set-up, and must not
// look like a reason to skip.
var fn = sync.OnceValue(func() *procs {
	if !Present() {
		panic("zetest: no test driver: run under scripts/with-driver exec")
	}
	p := new(procs)
	if err := ffi.Load(library, p); err != nil {
		panic("zetest: " + err.Error())
	}
	return p
})

// Present reports whether the process runs against the test driver.
func Present() bool { return ffi.Supported && library != "" }

// Stall keeps commands from starting while on. One that is running finishes.
func Stall(on bool) { ffi.CallWord(&fn().Stall, word(on)) }

// StallCopyEngines is [Stall] for the lists of copy engines alone.
func StallCopyEngines(on bool) { ffi.CallWord(&fn().StallCopyEngines, word(on)) }

func word(on bool) uintptr {
	if on {
		return 1
	}
	return 0
}

// Fail makes the nth call of a function from now (1 is the next, 0 disarms)
// return result and do nothing. "" counts every call that can sensibly fail.
// [DeviceLost] really loses the call's device.
func Fail(function string, nth int, result uint32) {
	ffi.CallWord(&fn().Fail, uintptr(unsafe.Pointer(ffi.CString(function))), uintptr(nth), uintptr(result))
}

// Fired reports whether the failure armed last has happened.
func Fired() bool { return ffi.CallWord(&fn().Fired) != 0 }

// Lose loses a root device, counted as in zeDeviceGet, and drops its pending
// commands.
func Lose(device int) { ffi.CallWord(&fn().Lose, uintptr(device)) }

// Restore brings every device back, disarms [Fail] and ends a stall.
func Restore() { ffi.CallWord(&fn().Restore) }

// Live counts the handles of a kind: "context", "list", "queue", "pool",
// "event", "module", "kernel", "log" or "memory", or "" for all together.
// "bytes" gives the size of all allocations, and "pattern" counts the fill
// patterns that lists keep. Another word panics, since its count would never change.
func Live(kind string) int {
	n := count(&fn().Live, kind)
	if n < 0 {
		panic("zetest: no kind of handle is called " + kind)
	}
	return n
}

// LiveWithPriority counts the queues and immediate lists that were made with a
// priority. A number that is no priority panics, since its count would never change.
func LiveWithPriority(priority uint32) int {
	n := int(ffi.CallWord(&fn().LiveWithPriority, uintptr(priority)))
	if n < 0 {
		panic("zetest: there is no such priority")
	}
	return n
}

// Calls counts the calls of a function that have reached the driver, or of all
// functions for "".
func Calls(function string) int { return count(&fn().Calls, function) }

func count(p *ffi.Proc, name string) int {
	return int(ffi.CallWord(p, uintptr(unsafe.Pointer(ffi.CString(name)))))
}

// Violations counts the breaches of the specification so far.
func Violations() int { return int(ffi.CallWord(&fn().Violations)) }

// LastViolation returns the text of the latest violation, or "".
func LastViolation() string { return ffi.StringAt(ffi.CallWord(&fn().LastViolation)) }

// LastBuildFlags returns the flags of the latest zeModuleCreate, or "".
func LastBuildFlags() string { return ffi.StringAt(ffi.CallWord(&fn().LastBuildFlags)) }
