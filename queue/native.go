package queue

import (
	"fmt"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Handles are the driver's own objects behind a stream, which [Stream.Native]
// lends to another library. On the CPU all four are zero.
type Handles struct {
	// Backend is "cuda", "levelzero" or "host", as in [devices.Info].
	Backend string
	// Driver is the ze_driver_handle_t. CUDA has none.
	Driver uintptr
	// Context is the device's primary CUcontext, or the engine's ze_context_handle_t.
	// It stays valid until the engine closes, as do Driver and Device.
	Context uintptr
	// Device is the CUdevice or the ze_device_handle_t.
	Device uintptr
	// Stream is the CUstream, which is also a cudaStream_t, or an immediate
	// ze_command_list_handle_t of a compute engine. It may be used only until the
	// function returns, and may be another one the next time. Jobs that run at the
	// same time may have the same one.
	Stream uintptr
	// InOrder reports that the function's own commands run one after another. It
	// is false on older Level Zero drivers, where they need barriers between them.
	InOrder bool
	// Addresses has the device's address of each buffer that Native was given, in the
	// same order. The slice is reused once the function has returned.
	Addresses []uintptr
}

// Native lets another library, such as cuBLAS or oneMKL, work on s. It calls f
// with the driver's handles, on a thread where the context is current. What f
// enqueues on h.Stream runs after the earlier commands of s, and before the later
// ones. Each of buffers is a [memory.Buffer] of the stream's device, or nil, and
// its memory is kept until that work has finished, even if it is closed.
//
// Usually f runs before Native returns. If earlier commands are still waiting on
// the host, as they do behind a host function, f runs in its turn on another
// goroutine. On the CPU it always does, once the earlier commands have finished,
// and must finish its work before it returns. f is not called on a lost device.
//
// An error from f, or a panic, is a fault of the stream, which Sync returns.
// A graph cannot record Native.
//
// Native is unsafe: nothing checks what f does with the handles and addresses.
// Memory that is not among buffers must stay open until f's work has finished,
// even if f allocated it. f must not make or use streams, close the engine,
// destroy a handle, or capture a CUDA graph on h.Stream.
func (s *Stream) Native(f func(h Handles) error, buffers ...any) error {
	if f == nil {
		return fmt.Errorf("%w: the native function is nil", devices.ErrBadArgument)
	}
	return s.handle().Native(nativeFunc(f), buffers)
}

// nativeFunc implements stream.NativeFunc.
type nativeFunc func(Handles) error

func (f nativeFunc) Call(h stream.Handles) error { return f(Handles(h)) }
