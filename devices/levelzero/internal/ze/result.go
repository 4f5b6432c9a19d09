package ze

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Result is ze_result_t.
type Result uint32

// The results that are acted on.
const (
	Success            Result = 0          // ZE_RESULT_SUCCESS
	NotReady           Result = 1          // ZE_RESULT_NOT_READY
	ErrorDeviceLost    Result = 0x70000001 // ZE_RESULT_ERROR_DEVICE_LOST
	ErrorUninitialized Result = 0x78000001 // ZE_RESULT_ERROR_UNINITIALIZED
)

func (r Result) String() string {
	if known, ok := results[r]; ok {
		return known.name
	}
	return fmt.Sprintf("unknown result %#x", uint32(r))
}

// Err returns nil for Success, and otherwise a *devices.DriverError.
func (r Result) Err(p *ffi.Proc) error {
	if r == Success {
		return nil
	}
	return r.WithLog(p, "")
}

// WithLog is Err for a failed call that left a log.
func (r Result) WithLog(p *ffi.Proc, log string) error {
	return &devices.DriverError{Call: p.Name, Code: uint32(r), Name: r.String(), Log: log, Kind: results[r].kind}
}

var results = map[Result]struct {
	name string
	kind error
}{
	0:          {"ZE_RESULT_SUCCESS", nil},
	1:          {"ZE_RESULT_NOT_READY", nil},
	0x70000001: {"ZE_RESULT_ERROR_DEVICE_LOST", devices.ErrDeviceLost},
	0x70000002: {"ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY", devices.ErrOutOfMemory},
	0x70000003: {"ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY", devices.ErrOutOfMemory},
	0x70000004: {"ZE_RESULT_ERROR_MODULE_BUILD_FAILURE", devices.ErrBadImage},
	0x70000005: {"ZE_RESULT_ERROR_MODULE_LINK_FAILURE", devices.ErrBadImage},
	0x70000006: {"ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET", devices.ErrDeviceLost},
	0x70000007: {"ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE", nil},
	0x70010000: {"ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS", nil},
	0x70010001: {"ZE_RESULT_ERROR_NOT_AVAILABLE", nil},
	0x70020000: {"ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE", nil},
	0x78000001: {"ZE_RESULT_ERROR_UNINITIALIZED", nil},
	0x78000002: {"ZE_RESULT_ERROR_UNSUPPORTED_VERSION", devices.ErrUnsupported},
	0x78000003: {"ZE_RESULT_ERROR_UNSUPPORTED_FEATURE", devices.ErrUnsupported},
	0x78000004: {"ZE_RESULT_ERROR_INVALID_ARGUMENT", devices.ErrBadArgument},
	0x78000005: {"ZE_RESULT_ERROR_INVALID_NULL_HANDLE", nil},
	0x78000006: {"ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE", nil},
	0x78000007: {"ZE_RESULT_ERROR_INVALID_NULL_POINTER", nil},
	0x78000008: {"ZE_RESULT_ERROR_INVALID_SIZE", devices.ErrBadArgument},
	0x78000009: {"ZE_RESULT_ERROR_UNSUPPORTED_SIZE", devices.ErrOutOfMemory},
	0x7800000a: {"ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT", nil},
	0x7800000b: {"ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT", nil},
	0x7800000c: {"ZE_RESULT_ERROR_INVALID_ENUMERATION", nil},
	0x7800000d: {"ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION", nil},
	0x7800000e: {"ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT", nil},
	0x7800000f: {"ZE_RESULT_ERROR_INVALID_NATIVE_BINARY", devices.ErrBadImage},
	0x78000010: {"ZE_RESULT_ERROR_INVALID_GLOBAL_NAME", devices.ErrNotFound},
	0x78000011: {"ZE_RESULT_ERROR_INVALID_KERNEL_NAME", devices.ErrNotFound},
	0x78000012: {"ZE_RESULT_ERROR_INVALID_FUNCTION_NAME", devices.ErrNotFound},
	0x78000013: {"ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION", devices.ErrBadArgument},
	0x78000014: {"ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION", devices.ErrBadArgument},
	0x78000015: {"ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX", devices.ErrBadArgument},
	0x78000016: {"ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE", devices.ErrBadArgument},
	0x78000017: {"ZE_RESULT_ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE", nil},
	0x78000018: {"ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED", devices.ErrBadImage},
	0x78000019: {"ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE", nil},
	0x7800001a: {"ZE_RESULT_ERROR_OVERLAPPING_REGIONS", devices.ErrBadArgument},
	0x7800001c: {"ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE", nil},
	0x78000020: {"ZE_RESULT_ERROR_SURVIVABILITY_MODE_DETECTED", devices.ErrDeviceLost},
	0x78000021: {"ZE_RESULT_ERROR_ADDRESS_NOT_FOUND", nil},
	0x7ffffffe: {"ZE_RESULT_ERROR_UNKNOWN", nil},
}
