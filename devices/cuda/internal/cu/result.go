package cu

import (
	"fmt"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// Result is CUresult.
type Result uint32

// The results that are acted on.
const (
	Success                 Result = 0   // CUDA_SUCCESS
	ErrorInvalidValue       Result = 1   // CUDA_ERROR_INVALID_VALUE
	ErrorOutOfMemory        Result = 2   // CUDA_ERROR_OUT_OF_MEMORY
	ErrorStubLibrary        Result = 34  // CUDA_ERROR_STUB_LIBRARY
	ErrorDeviceUnavailable  Result = 46  // CUDA_ERROR_DEVICE_UNAVAILABLE
	ErrorNoDevice           Result = 100 // CUDA_ERROR_NO_DEVICE
	ErrorInvalidDevice      Result = 101 // CUDA_ERROR_INVALID_DEVICE
	ErrorNotFound           Result = 500 // CUDA_ERROR_NOT_FOUND
	NotReady                Result = 600 // CUDA_ERROR_NOT_READY
	ErrorAlreadyRegistered  Result = 712 // CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
	ErrorSystemNotReady     Result = 802 // CUDA_ERROR_SYSTEM_NOT_READY
	ErrorDriverMismatch     Result = 803 // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
	ErrorCompatNotSupported Result = 804 // CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
	ErrorMPSConnection      Result = 805 // CUDA_ERROR_MPS_CONNECTION_FAILED
)

// String asks the driver for the result's name.
func (r Result) String() string {
	// The stub answers this to every call, and so cannot name it.
	if r == ErrorStubLibrary {
		return "CUDA_ERROR_STUB_LIBRARY"
	}
	var name uintptr
	var caller ffi.Caller[Result]
	if !Fn.GetErrorName.Present() || caller.Call(&Fn.GetErrorName, uintptr(r), uintptr(unsafe.Pointer(&name))) != Success || name == 0 {
		return fmt.Sprintf("unknown result %d", uint32(r))
	}
	return ffi.StringAt(name)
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
	return &devices.DriverError{Call: p.Name, Code: uint32(r), Name: r.String(), Log: log, Kind: kinds[r]}
}

// kinds counts as a lost device each result after which the context is unusable.
var kinds = map[Result]error{
	1:   devices.ErrBadArgument, // CUDA_ERROR_INVALID_VALUE
	2:   devices.ErrOutOfMemory, // CUDA_ERROR_OUT_OF_MEMORY
	4:   devices.ErrDeviceLost,  // CUDA_ERROR_DEINITIALIZED
	46:  devices.ErrNoDevice,    // CUDA_ERROR_DEVICE_UNAVAILABLE
	100: devices.ErrNoDevice,    // CUDA_ERROR_NO_DEVICE
	200: devices.ErrBadImage,    // CUDA_ERROR_INVALID_IMAGE
	209: devices.ErrNoImage,     // CUDA_ERROR_NO_BINARY_FOR_GPU
	214: devices.ErrDeviceLost,  // CUDA_ERROR_ECC_UNCORRECTABLE
	218: devices.ErrBadImage,    // CUDA_ERROR_INVALID_PTX
	220: devices.ErrDeviceLost,  // CUDA_ERROR_NVLINK_UNCORRECTABLE
	221: devices.ErrUnsupported, // CUDA_ERROR_JIT_COMPILER_NOT_FOUND
	222: devices.ErrNoImage,     // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	226: devices.ErrDeviceLost,  // CUDA_ERROR_CONTAINED
	300: devices.ErrBadImage,    // CUDA_ERROR_INVALID_SOURCE
	302: devices.ErrBadImage,    // CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND
	500: devices.ErrNotFound,    // CUDA_ERROR_NOT_FOUND
	700: devices.ErrDeviceLost,  // CUDA_ERROR_ILLEGAL_ADDRESS
	701: devices.ErrBadArgument, // CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
	702: devices.ErrDeviceLost,  // CUDA_ERROR_LAUNCH_TIMEOUT
	709: devices.ErrDeviceLost,  // CUDA_ERROR_CONTEXT_IS_DESTROYED
	710: devices.ErrDeviceLost,  // CUDA_ERROR_ASSERT
	714: devices.ErrDeviceLost,  // CUDA_ERROR_HARDWARE_STACK_ERROR
	715: devices.ErrDeviceLost,  // CUDA_ERROR_ILLEGAL_INSTRUCTION
	716: devices.ErrDeviceLost,  // CUDA_ERROR_MISALIGNED_ADDRESS
	717: devices.ErrDeviceLost,  // CUDA_ERROR_INVALID_ADDRESS_SPACE
	718: devices.ErrDeviceLost,  // CUDA_ERROR_INVALID_PC
	719: devices.ErrDeviceLost,  // CUDA_ERROR_LAUNCH_FAILED
	720: devices.ErrBadArgument, // CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
	721: devices.ErrDeviceLost,  // CUDA_ERROR_TENSOR_MEMORY_LEAK
	801: devices.ErrUnsupported, // CUDA_ERROR_NOT_SUPPORTED
	810: devices.ErrDeviceLost,  // CUDA_ERROR_MPS_CLIENT_TERMINATED
	911: devices.ErrDeviceLost,  // CUDA_ERROR_EXTERNAL_DEVICE
}
