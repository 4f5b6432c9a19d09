package rig

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
	"github.com/hoist-gpu/hoist/kernels"
	_ "github.com/hoist-gpu/hoist/kernels/kerneltest"
)

// Checker is the device under test, unless HOIST_DEVICE names another.
const Checker = "kerneltest"

// The tests of a package share one engine, so that its program is built once. [Main] sets these.
var (
	Engine *engine.Engine
	// Target is the device under test, and Host is the CPU.
	Target, Host devices.Device
	program      Program
)

// Program is the type that hoist gen writes for a package's kernels.
type Program interface {
	Kernel(name string) (*kernels.Kernel, error)
}

// Main is the body of a TestMain. It stores what load returns in *prog, and runs the tests.
func Main[P Program](m *testing.M, load func(*engine.Engine, ...func(*kernels.Source)) (P, error), prog *P) {
	err := run(m, func() (err error) {
		*prog, err = load(Engine)
		program = *prog
		return err
	})
	exitOn(err)
}

// MainWithoutKernels is [Main] for a package that loads its own programs.
func MainWithoutKernels(m *testing.M) { exitOn(run(m, func() error { return nil })) }

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		os.Exit(1)
	}
}

func run(m *testing.M, load func() error) (err error) {
	selected, _, _ := strings.Cut(cmp.Or(os.Getenv("HOIST_DEVICE"), Checker), ",")
	if !strings.HasPrefix(strings.ToLower(selected), "host") {
		selected += ",host"
	}
	if Engine, err = engine.Open(engine.Options{Devices: selected, CacheLimit: engine.Off}); err != nil {
		return err
	}
	defer Engine.Close()
	all := Engine.Devices()
	Target, Host = all[0], all[len(all)-1]
	if err := load(); err != nil {
		return err
	}
	m.Run()
	if zetest.Present() && zetest.Violations() > 0 {
		return fmt.Errorf("the driver saw a violation: %s", zetest.LastViolation())
	}
	return nil
}

// Need skips the test unless its need is met.
func Need(t *testing.T, met bool, what string) {
	t.Helper()
	if !met {
		t.Skip("needs " + what)
	}
}

// NeedGPU skips a test of compiled kernels on the CPU.
func NeedGPU(t *testing.T) {
	t.Helper()
	Need(t, Target != Host, "a GPU back end")
}

// NeedFloat64 skips the test on a device that lacks it.
func NeedFloat64(t *testing.T) {
	t.Helper()
	Need(t, Target.Info().Float64, "a device with float64")
}

// NeedDriver skips a test of what kerneltest does in another way than a GPU.
func NeedDriver(t *testing.T) {
	t.Helper()
	Need(t, Target != Host && Target.Info().Backend != Checker, "a GPU's driver")
}

// NeedExecution skips the test on Intel's driver in capture mode, which only builds.
func NeedExecution(t *testing.T) {
	t.Helper()
	captures := Target.Info().Backend == "levelzero" && strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-")
	Need(t, !captures, "a driver that executes commands")
}
