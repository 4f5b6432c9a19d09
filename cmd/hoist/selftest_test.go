package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest"
	"github.com/hoist-gpu/hoist/cmd/hoist/internal/selftest/steps"
	"github.com/hoist-gpu/hoist/devices"
)

// TestMain gives the self-test's children to the command's own main function, so that it is tested too.
func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "--selftest-child") {
		main()
	}
	m.Run()
	_ = os.RemoveAll(commandFolder)
}

// patient keeps a loaded machine from passing for a hang.
const patient = "--timeout=5m"

func selftestReport(t *testing.T, args ...string) (outcome, selftest.Report) {
	o := hoist(t, append([]string{"selftest", "--json"}, args...)...)
	var report selftest.Report
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &report), o.stderr)
	require.Equal(t, report.Passed, o.status == 0)
	return o, report
}

func onTestDriver(prefix string) bool {
	return strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), prefix)
}

func executesNothing() bool { return onTestDriver("intel-") && !onTestDriver("intel-none") }

func breakTestDriver(t *testing.T, fault string) {
	if !onTestDriver("exec") {
		t.Skip("this needs the test driver: try scripts/with-driver exec")
	}
	t.Setenv("ZETEST_FAULT", fault)
}

// firstWrong returns the first step that did not pass.
func firstWrong(t *testing.T, d selftest.DeviceReport) selftest.Result {
	i := slices.IndexFunc(d.Steps, func(r selftest.Result) bool { return r.Status != selftest.Passed })
	require.GreaterOrEqual(t, i, 0, "every step passed")
	return d.Steps[i]
}

func TestSelftestPassesOnEachSelectedDevice(t *testing.T) {
	if executesNothing() {
		t.Skip("Intel's driver executes nothing without a GPU")
	}
	infos := listDevices(t, "devices", "--json")
	o, report := selftestReport(t, patient)
	require.Zero(t, o.status, o.stdout)
	require.NotContains(t, o.stdout, "VIOLATION")
	require.Equal(t, thisBuild(), report.Hoist)
	require.Equal(t, infos[0].Type != devices.CPU, report.GPUTested)
	require.Equal(t, report.GPUTested, o.stderr == "", o.stderr)
	require.Len(t, report.Devices, len(infos))
	for i, d := range report.Devices {
		require.Equal(t, infos[i].ID, d.Device.ID)
		require.Equal(t, infos[i].Driver, d.Device.Driver)
		require.Equal(t, infos[i].FastPaths, d.Device.FastPaths)
		require.Len(t, d.Steps, len(steps.All()))
		for _, step := range d.Steps {
			require.Equal(t, selftest.Passed, step.Status, step.Name)
		}
	}
}

func TestSelftestPrintsEachStepAsTextAndLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("HOIST_TIMELINE", filepath.Join(folder, "timeline.json"))
	o := hoist(t, "selftest", "--device", "host", patient)
	require.Zero(t, o.status, o.stdout)
	require.Empty(t, o.stderr)
	require.True(t, strings.HasPrefix(o.stdout, succeed(t, "version")), o.stdout)
	for _, step := range steps.All() {
		require.Regexp(t, `\n  `+step.Name+` +passed +[\d.]+ ms\n`, o.stdout)
	}
	require.Contains(t, o.stdout, "\nhost:0 passed\nOnly the CPU was tested")
	require.NoFileExists(t, os.Getenv("HOIST_TIMELINE"))
}

func TestSelftestSaysWhyItFoundNoGPU(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "")
	if listDevices(t, "devices", "--json")[0].Type != devices.CPU {
		t.Skip("there is a GPU")
	}
	o, report := selftestReport(t, patient)
	require.Zero(t, o.status, o.stdout)
	require.False(t, report.GPUTested)
	require.Contains(t, o.stderr, "Only the CPU was tested, because no GPU was found")
	for _, backend := range []string{"levelzero", "cuda"} {
		require.Regexp(t, "^"+backend+": no device: .", report.Absent[backend])
		require.Contains(t, o.stderr, report.Absent[backend])
	}
}

func TestSelftestFailsForADeviceThatIsNotThere(t *testing.T) {
	o, report := selftestReport(t, "--device", "host:1", patient)
	require.Equal(t, 1, o.status)
	require.Empty(t, report.Devices)
	require.Regexp(t, "discover failed: .*there is only host:0", o.stderr)
}

func TestSelftestRefusesMistakes(t *testing.T) {
	fail(t, "want a positive time", "selftest", "--timeout", "0")
	fail(t, "want a positive time", "selftest", "--timeout=-1s")
	fail(t, "unknown command", "selftest", "host")
}

func TestSelftestFailsEveryCheckOnADriverThatExecutesNothing(t *testing.T) {
	if !executesNothing() {
		t.Skip("this needs Intel's driver: try scripts/with-driver intel-dg1")
	}
	o, report := selftestReport(t, "--device", "levelzero:0", patient)
	require.Equal(t, 1, o.status)
	require.Contains(t, o.stderr, "on levelzero:0, copy-small failed")
	for _, step := range report.Devices[0].Steps {
		computesNothing := slices.Contains([]string{steps.Open, steps.Build, steps.Close}, step.Name)
		require.Equal(t, computesNothing, step.Status == selftest.Passed, "%+v", step)
	}
}

func TestSelftestFindsACorruptedCopy(t *testing.T) {
	breakTestDriver(t, "corrupt-copy")
	o, report := selftestReport(t, "--device", "levelzero:0", patient)
	require.Equal(t, 1, o.status)
	require.Contains(t, o.stderr, "on levelzero:0, copy-small failed")
	for _, step := range report.Devices[0].Steps {
		if strings.HasPrefix(step.Name, "copy-") {
			require.Equal(t, selftest.Failed, step.Status, step.Name)
			require.Contains(t, step.Error, "elements are wrong")
		}
	}
}

func TestSelftestReportsACrashWithTheDriversLastWords(t *testing.T) {
	breakTestDriver(t, "crash")
	// Each crash costs a new build. The default timeout bounds their number.
	o, report := selftestReport(t, "--device", "levelzero:0")
	require.Equal(t, 1, o.status)
	require.Contains(t, o.stderr, "on levelzero:0, launch crashed")
	require.Contains(t, firstWrong(t, report.Devices[0]).Output, "ZETEST_FAULT ends the process")
}

func TestSelftestReportsAHangWithinThirtySecondsByDefault(t *testing.T) {
	if os.Getenv("HOIST_TEST_DRIVER") != "exec" {
		t.Skip("this waits for 20 seconds, so it runs only under scripts/with-driver exec")
	}
	breakTestDriver(t, "hang")
	t.Setenv("HOIST_DEVICE", "")
	start := time.Now()
	o, report := selftestReport(t)
	require.Less(t, time.Since(start), 30*time.Second)
	require.Equal(t, 1, o.status)
	require.Contains(t, o.stderr, "on levelzero:0, launch hung")
	require.Contains(t, firstWrong(t, report.Devices[0]).Error, "--timeout")
}

func TestTheManualNamesEachStepAndFieldOfTheSelftest(t *testing.T) {
	manual := string(content(t, filepath.Join("..", "..", "docs", "reference", "selftest.md")))
	var names []string
	for _, step := range steps.All() {
		names = append(names, step.Name)
	}
	filled := []any{selftest.Report{}, selftest.Build{Tags: []string{"cgo"}}, selftest.DeviceReport{}, selftest.Result{Error: "e", Output: "o"}}
	for _, value := range filled {
		text, err := json.Marshal(value)
		require.NoError(t, err)
		var fields map[string]any
		require.NoError(t, json.Unmarshal(text, &fields))
		names = slices.AppendSeq(names, maps.Keys(fields))
	}
	for _, name := range names {
		require.True(t, strings.Contains(manual, "`"+name+"`"), "docs/reference/selftest.md lacks %s", name)
	}
}
