package levelzero

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/devices/levelzero/internal/ze"
	"github.com/hoist-gpu/hoist/internal/ffi"
)

// The loader answers ZE_RESULT_ERROR_UNINITIALIZED whatever kept its drivers from
// starting, so this file looks at the host for the reason. The variables that it
// reads are the loader's and the driver's.

const computeRuntime = "Intel's compute runtime"

// gpuDrivers returns the libraries in which the loader on Linux looks for GPUs,
// and whether ZE_ENABLE_ALT_DRIVERS chose them.
func gpuDrivers() (libraries []string, chosen bool) {
	if list, set := os.LookupEnv("ZE_ENABLE_ALT_DRIVERS"); set {
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' }), true
	}
	return []string{"libze_intel_gpu.so.1", "libze_intel_gpu_legacy1.so.1"}, false
}

// checkDriverFiles refuses a driver or layer that would end the process once the loader opened it.
func checkDriverFiles() error {
	drivers, chosen := gpuDrivers()
	if err := checkFiles(ffi.Check, computeRuntime, drivers...); err != nil {
		return err
	}
	layers := []string{"libze_tracing_layer.so.1"}
	if os.Getenv("ZE_ENABLE_VALIDATION_LAYER") == "1" {
		layers = append(layers, "libze_validation_layer.so.1")
	}
	if err := checkFiles(ffi.Check, "the Level Zero loader", layers...); err != nil {
		return err
	}
	if chosen {
		return nil
	}
	// The loader opens the drivers of neural processors too. It gives them no work, so a missing function does no harm.
	return checkFiles(ffi.CheckSizes, "Intel's NPU driver", "libze_intel_vpu.so.1", "libze_intel_npu.so.1")
}

func checkFiles(check func(library string) error, product string, libraries ...string) error {
	for _, library := range libraries {
		if err := check(library); err != nil {
			return ffi.Advise(err, product)
		}
	}
	return nil
}

// explainNoGPU returns the reason and the remedy for a loader that offers no
// driver. The error is the loader's, or nil if it only listed none.
func explainNoGPU(err error) string {
	if failure, ok := errors.AsType[*devices.DriverError](err); ok && !isErrorCode(ze.Result(failure.Code)) {
		return "Level Zero has no such error, so the loader or its driver is a stub or the wrong library; " +
			"reinstall the Level Zero loader and " + computeRuntime + ", and keep other copies off the library path"
	}
	var reasons []string
	if runtime.GOOS == "linux" {
		reasons = append(reasons, explainDriverFiles()...)
		reasons = append(reasons, explainRenderNodes(os.DirFS("/"), openForWriting)...)
	}
	if mask := os.Getenv("ZE_AFFINITY_MASK"); mask != "" {
		reasons = append(reasons, fmt.Sprintf("ZE_AFFINITY_MASK=%q may hide every GPU; unset it, or name a GPU that exists", mask))
	}
	if len(reasons) == 0 {
		return "the driver is missing or does not support this GPU; install or update " + computeRuntime +
			", or for a GPU older than Gen12, its legacy packages"
	}
	return strings.Join(reasons, "; also, ")
}

// isErrorCode reports whether r lies in the range that ze_result_t gives to errors.
func isErrorCode(r ze.Result) bool { return r>>28 == 7 }

// driverEntries are functions that every driver has for the loader.
type driverEntries struct {
	Global ffi.Proc `c:"zeGetGlobalProcAddrTable"`
	Driver ffi.Proc `c:"zeGetDriverProcAddrTable"`
}

// explainDriverFiles says why no driver can be loaded, or nothing if one can.
// It opens only what the loader has just tried to open.
func explainDriverFiles() []string {
	libraries, chosen := gpuDrivers()
	var first error
	for _, library := range libraries {
		err := ffi.Load(library, new(driverEntries))
		if err == nil {
			return nil
		}
		if first == nil {
			first = err
		}
	}
	switch {
	case first == nil:
		return []string{"ZE_ENABLE_ALT_DRIVERS names no driver; unset it"}
	case chosen:
		return []string{fmt.Sprintf("ZE_ENABLE_ALT_DRIVERS names no driver that loads: %v; correct it, or unset it", first)}
	}
	return []string{fmt.Sprintf("the loader has no driver: %v", ffi.Advise(first, computeRuntime))}
}

const intelVendor = "0x8086"

// explainRenderNodes says why no Intel GPU can be opened, or nothing if one can.
func explainRenderNodes(root fs.FS, open func(name string) error) []string {
	nodes, err := fs.ReadDir(root, "dev/dri")
	if errors.Is(err, fs.ErrPermission) {
		return []string{"there is no permission to read /dev/dri; ask for access to the GPU"}
	}
	reason := "there is no /dev/dri/renderD*; in a container, pass the GPU in (docker run --device /dev/dri), " +
		"and otherwise check that the machine has an Intel GPU, with the kernel module i915 or xe"
	var refused string
	for _, node := range nodes {
		if !strings.HasPrefix(node.Name(), "renderD") {
			continue
		}
		// A node whose vendor cannot be read may be Intel's.
		vendor, err := fs.ReadFile(root, path.Join("sys/class/drm", node.Name(), "device/vendor"))
		if err == nil && strings.TrimSpace(string(vendor)) != intelVendor {
			reason = "no GPU in /dev/dri is Intel's; if the machine has one, check that the kernel module i915 or xe drives it, " +
				"and in a container, pass it in"
			continue
		}
		err = open("/dev/dri/" + node.Name())
		if err == nil {
			return nil
		}
		refused = fmt.Sprintf("%v; check the GPU's state with dmesg", err)
		if errors.Is(err, fs.ErrPermission) {
			refused = fmt.Sprintf("%v; join the group that owns it (usually render) and log in again, "+
				"or in a container, pass it in with --device and --group-add", err)
		}
	}
	if refused != "" {
		return []string{refused}
	}
	return []string{reason}
}

// openForWriting opens a device as the driver does, and closes it.
func openForWriting(name string) error {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
