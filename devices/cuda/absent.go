package cuda

import (
	"fmt"
	"os"
	"runtime"

	"github.com/hoist-gpu/hoist/devices/cuda/internal/cu"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

const checkDriver = "check that nvidia-smi works here, and if it does not, reinstall NVIDIA's driver and reboot"

// initAdvice has the reason and the remedy for the failures of cuInit that need no look at the host.
var initAdvice = map[cu.Result]string{
	cu.ErrorOutOfMemory:       "the driver reserves much address space as it starts; raise or remove ulimit -v, or free some memory",
	cu.ErrorDeviceUnavailable: "the GPU is reserved or prohibited; check its compute mode and its processes with nvidia-smi",
	cu.ErrorSystemNotReady:    "a daemon that the driver needs is not running; start it (nvidia-fabricmanager, on a machine with NVSwitch)",
	cu.ErrorDriverMismatch: "the library and the kernel's module have different versions; " +
		"reboot if the driver was updated, and in a container, use the host's library and not a copy in the image",
	cu.ErrorCompatNotSupported: "the library is from the forward compatibility package, which does not support this GPU; " +
		"remove cuda-compat or take it off LD_LIBRARY_PATH, or update the host's driver",
	cu.ErrorMPSConnection: "the MPS daemon does not answer; start it, or correct CUDA_MPS_PIPE_DIRECTORY",
}

// explainInit returns the error for a failed cuInit, with the reason and the remedy.
func explainInit(result cu.Result) error {
	err := result.Err(&cu.Fn.Init)
	advice, known := initAdvice[result]
	switch {
	case result == cu.ErrorNoDevice:
		return fmt.Errorf("%w; %s", err, adviseNoGPU())
	case result == cu.ErrorInvalidDevice:
		advice = adviseNoGPU()
	case result == cu.ErrorStubLibrary:
		advice = ffi.Locate(cu.Library()) + " is the toolkit's stub, which is only for linking; " +
			"take it off the library path (LD_LIBRARY_PATH), and install NVIDIA's driver"
	case !known:
		advice = fmt.Sprintf("%s is a stub, or its driver does not work; %s", ffi.Locate(cu.Library()), checkDriver)
	}
	return fmt.Errorf("no driver: %w; %s", err, advice)
}

// adviseNoGPU says why a driver that works may see no GPU. The variable is the
// driver's, and is read only to be quoted.
func adviseNoGPU() string {
	visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	switch {
	case set && (visible == "" || visible == "-1"):
		return fmt.Sprintf("CUDA_VISIBLE_DEVICES=%q hides every GPU; unset it, or ask your scheduler for a GPU", visible)
	case set:
		return fmt.Sprintf("CUDA_VISIBLE_DEVICES=%q may hide every GPU; unset it, or name only GPUs that nvidia-smi -L lists", visible)
	case runtime.GOOS == "linux":
		return "check that nvidia-smi lists a GPU and that you can open /dev/nvidia*, and in a container, pass the GPU in (docker run --gpus all)"
	}
	return "check that nvidia-smi lists a GPU"
}
