package intelcompiler

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"strings"
)

// A chip is what Intel's driver tells its compiler about a GPU. All of these have float64.
type chip struct {
	// name is that of images.Image.Arch.
	name                              string
	family, core, ipVersion, deviceID uint32
	// preempts says that a thread can be interrupted in the middle of a kernel.
	preempts uint32
	// stateless says that the driver always asks for 64-bit offsets into buffers.
	stateless bool
}

var (
	meteorLake = chip{name: "mtl", family: 1272, core: 0xc07, ipVersion: 0x0311c004, deviceID: 0x7d55}
	lunarLake  = chip{name: "lnl", family: 1275, core: 0xc09, ipVersion: 0x05010004, deviceID: 0x64a0, preempts: 1, stateless: true}
	battlemage = chip{name: "bmg", family: 1274, core: 0xc09, ipVersion: 0x05004004, deviceID: 0xe20b, preempts: 1, stateless: true}

	chips = []chip{meteorLake, lunarLake, battlemage}
)

var everyChip = flag.Bool("every-chip", false, "build each module for all three chips")

// largeModule is the size from which a module takes seconds to build. Smaller ones have every kind of instruction too.
const largeModule = 256 << 10

// chipsFor returns those to build a module for. The compiler gives Lunar Lake and Battlemage the
// same code, so the module's hash chooses one of them. For a large module it chooses one of all three.
func chipsFor(module []byte) []chip {
	hash := sha256.Sum256(module)
	newer := []chip{lunarLake, battlemage}[hash[0]%2]
	both := []chip{meteorLake, newer}
	switch {
	case *everyChip:
		return chips
	case len(module) >= largeModule:
		return []chip{both[hash[1]%2]}
	}
	return both
}

// arguments returns those of igc-build, less its output. It divides a module's
// build flags into options and internal options as the driver does. That is
// driver 24.35, which Intel released with this compiler.
func (c chip) arguments(flags string) []string {
	const (
		largeBuffers         = "-ze-opt-greater-than-4GB-buffer-required"
		internalLargeBuffers = "-cl-intel-greater-than-4GB-buffer-required"
	)
	internal := []string{
		"-cl-intel-use-bindless-mode", "-cl-intel-use-bindless-advanced-mode", "-ze-intel-has-buffer-offset-arg",
		"-cl-store-cache-default=2", "-cl-load-cache-default=4",
	}
	if c.stateless || strings.Contains(flags, largeBuffers) {
		internal = append(internal, internalLargeBuffers)
	}
	var arguments []string
	for _, number := range []uint32{c.family, c.core, c.ipVersion, c.deviceID, c.preempts} {
		arguments = append(arguments, fmt.Sprint(number))
	}
	return append(arguments, strings.Replace(flags, largeBuffers, "", 1), strings.Join(internal, " "))
}
