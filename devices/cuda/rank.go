package cuda

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hoist-gpu/hoist/images"
)

// Rank prefers native code, and then the newest architecture that fits.
func (d *device) Rank(img *images.Image) (int, error) {
	if img.Format != images.PTX && img.Format != images.Cubin {
		return 0, errors.New("CUDA runs PTX and cubin")
	}
	name := strings.TrimPrefix(strings.TrimPrefix(img.Arch, "sm_"), "compute_")
	digits := strings.TrimRight(name, "af")
	target, err := strconv.Atoi(digits)
	if err != nil {
		return 0, fmt.Errorf("its architecture %q is unknown", img.Arch)
	}
	own := d.capability[0]*10 + d.capability[1]
	fits := target <= own
	switch suffix := name[len(digits):]; {
	case suffix == "a": // this architecture alone
		fits = target == own
	case suffix == "f" || img.Format == images.Cubin: // its family
		fits = fits && target/10 == own/10
	}
	if !fits {
		return 0, fmt.Errorf("it is for %s, and the device is %s", img.Arch, d.info.Arch)
	}
	if img.Format == images.Cubin {
		return 10_000 + target, nil
	}
	// PTX ISA n.m came with CUDA (n+4).m or later.
	var major, minor int
	if _, err := fmt.Sscanf(img.Version, "%d.%d", &major, &minor); err == nil &&
		slices.Compare([]int{major + 4, minor}, d.version[:]) > 0 {
		return 0, fmt.Errorf("PTX ISA %s is too new for a CUDA %s driver: update the driver, or use an older compiler",
			img.Version, d.info.Driver)
	}
	return target, nil
}
