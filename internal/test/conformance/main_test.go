package conformance_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/test/zetest"
)

var (
	// target is the device under test.
	target devices.Info
	// setup is the name that scripts/with-driver was given, if any.
	setup = os.Getenv("HOIST_TEST_DRIVER")
	seed  uint64
	race  = builtWith(debug.BuildSetting{Key: "-race", Value: "true"})
)

const childVariable = "HOIST_TEST_CHILD"

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if seed, err = strconv.ParseUint(cmp.Or(os.Getenv("HOIST_TEST_SEED"), "1"), 10, 64); err != nil {
		return fmt.Errorf("HOIST_TEST_SEED: %w", err)
	}
	if err := installFake(); err != nil {
		return err
	}
	cache, err := os.MkdirTemp("", "hoist-conformance")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(cache) }()
	if err := cmp.Or(os.Setenv("HOIST_CACHE_DIR", cache), os.Setenv("HOIST_DEVICE", cmp.Or(os.Getenv("HOIST_DEVICE"), "host"))); err != nil {
		return err
	}
	eng, err := engine.Open(engine.Options{})
	if err != nil {
		return err
	}
	target = eng.Devices()[0].Info()
	if err := eng.Close(); err != nil {
		return err
	}
	m.Run()
	return nil
}

func builtWith(setting debug.BuildSetting) bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, setting)
}

func onCPU() bool        { return target.Backend == "host" }
func onLevelZero() bool  { return target.Backend == "levelzero" }
func onTestDriver() bool { return onLevelZero() && zetest.Present() }

// posesAsRelease reports that the test driver has the quirks of a release of Intel's.
func posesAsRelease() bool { return os.Getenv("ZETEST_RELEASE") != "" }

// withTwoDevices is [inChild] for a test that needs a second device of the test driver.
// A set-up that has only one gets another of its kind.
func withTwoDevices(t *testing.T) bool {
	t.Helper()
	chips := os.Getenv("ZETEST_DEVICES")
	return chips == "" || strings.Contains(chips, ",") || inChild(t, "ZETEST_DEVICES="+chips+","+chips)
}

// hasNewTestDriver reports a set-up with the test driver behind the new loader.
func hasNewTestDriver() bool { return strings.HasPrefix(setup, "exec") && setup != "exec-old" }

// executes is false on Intel's driver in capture mode, where every command
// finishes at once and does nothing.
func executes() bool { return !onLevelZero() || !strings.HasPrefix(setup, "intel-") }

// scaled cuts a count of commands in capture mode, where each takes a millisecond.
func scaled(n int) int {
	if executes() {
		return n
	}
	return n / 20
}

func need(t *testing.T, met bool, what string) {
	t.Helper()
	if !met {
		t.Skip("needs " + what)
	}
}

func needExecution(t *testing.T)  { t.Helper(); need(t, executes(), "a driver that executes commands") }
func needTestDriver(t *testing.T) { t.Helper(); need(t, onTestDriver(), "the test driver") }
func needGPU(t *testing.T)        { t.Helper(); need(t, !onCPU(), "a GPU back end") }

// inChild reports whether this process is the one to run the test's body. If
// not, it has run the test in a new one, with env added, and taken its outcome.
func inChild(t *testing.T, env ...string) bool {
	t.Helper()
	if os.Getenv(childVariable) == t.Name() {
		return true
	}
	var pattern []string
	for name := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(name)+"$")
	}
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.v", "-test.timeout=3m", "-test.run="+strings.Join(pattern, "/"))
	cmd.Env = append(append(os.Environ(), childVariable+"="+t.Name()), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "the child process printed:\n%s", out)
	if strings.Contains(string(out), "--- SKIP: "+t.Name()) {
		t.Skipf("the child process printed:\n%s", out)
	}
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return false
}
