package levelzero

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
)

const libraryFlag = "-library-compilation"

// translations maps options of a compiler's driver to those of its back end.
var translations = map[string]string{
	"-ftarget-compile-fast":    "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'",
	"-foffload-fp32-prec-div":  "-ze-fp32-correctly-rounded-divide-sqrt",
	"-foffload-fp32-prec-sqrt": "-ze-fp32-correctly-rounded-divide-sqrt",
}

// buildFlags returns the options with which img, one of b's images, is built.
func (d *device) buildFlags(b *driver.Build, img *images.Image) string {
	flags := []string{"-cl-std=CL2.0"}
	once := func(flag string) {
		if !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	for option := range strings.FieldsSeq(b.Options + " " + img.CompileOptions + " " + img.LinkOptions) {
		if translated, ok := translations[option]; ok {
			once(translated)
		} else if !strings.HasPrefix(option, "--") { // those are CUDA's
			flags = append(flags, option)
		}
	}
	once("-ze-take-global-address")
	// Without this, offsets into a buffer are cut to 32 bits.
	if d.info.MaxAlloc > 1<<32 {
		once("-ze-opt-greater-than-4GB-buffer-required")
	}
	if isLibrary(b, img) {
		once(libraryFlag)
	}
	return strings.Join(flags, " ")
}

// isLibrary reports whether img's functions must outlive the compiler's inlining.
func isLibrary(b *driver.Build, img *images.Image) bool {
	if len(img.Kernels) == 0 {
		return len(img.Exports) > 0
	}
	for _, other := range b.Images {
		if slices.ContainsFunc(other.Imports, func(name string) bool { return slices.Contains(img.Exports, name) }) {
			return true
		}
	}
	return false
}

// checkFlags refuses what would end the process inside the compiler.
func (d *device) checkFlags(flags string) error {
	const lastBadDriver = 0x0103_0000 + 24595 // Intel's 22.43
	if v := d.platform.properties.Version; v>>16 == lastBadDriver>>16 && v <= lastBadDriver && strings.Contains(flags, libraryFlag) {
		return fmt.Errorf("%w: the compiler of driver %s crashes on library modules: update the driver, or join the modules with spirv-link",
			devices.ErrUnsupported, d.info.Driver)
	}
	return nil
}
