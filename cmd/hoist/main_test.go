package main

import (
	"bytes"
	"encoding/json"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/bench"
	"github.com/hoist-gpu/hoist/devices"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func hoist(t *testing.T, args ...string) outcome {
	t.Setenv("HOIST_CACHE_DIR", t.TempDir())
	if slices.Contains(args, "gen") {
		// Nearly all that it loads stays alive until it ends, so collecting before then is wasted.
		runtime.GC()
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
	}
	var stdout, stderr bytes.Buffer
	status := execute(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	o := hoist(t, args...)
	require.Zero(t, o.status, o.stderr)
	return o.stdout
}

func fail(t *testing.T, want string, args ...string) {
	t.Helper()
	o := hoist(t, args...)
	require.NotZero(t, o.status)
	require.Empty(t, o.stdout)
	require.Contains(t, o.stderr, want)
}

func listDevices(t *testing.T, args ...string) (infos []devices.Info) {
	require.NoError(t, json.Unmarshal([]byte(succeed(t, args...)), &infos))
	return infos
}

func TestDevicesListsTheSameInEveryForm(t *testing.T) {
	table, archs := succeed(t, "devices"), ""
	infos := listDevices(t, "devices", "--json")
	require.NotEmpty(t, infos)
	for _, info := range infos {
		require.Contains(t, table, info.ID+"  ")
		if info.Type != devices.CPU {
			archs += info.Arch + "\n"
		}
	}
	require.Equal(t, archs, succeed(t, "devices", "--arch"))
	if arch, ok := strings.CutPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-"); ok && arch != "none" {
		require.Equal(t, strings.Replace(arch, "a770", "acm-g10", 1)+"\n", archs)
	}
}

func TestVerboseSaysWhyABackEndHasNoDevice(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "")
	o := hoist(t, "devices", "-v")
	for _, backend := range []string{"levelzero", "cuda"} {
		require.NotEqual(t, strings.Contains(o.stdout, backend+":0"), strings.Contains(o.stderr, backend+": no device: "), backend)
	}
}

func TestFlagsWorkBeforeAndAfterTheCommand(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "cuda:99") // the flag wins
	for _, line := range []string{"--json --device HOST devices", "--device=host:0 devices --json", "--json devices --device host"} {
		infos := listDevices(t, strings.Fields(line)...)
		require.Len(t, infos, 1)
		require.Equal(t, "host:0", infos[0].ID)
	}
}

func TestMistakesFailWithAMessage(t *testing.T) {
	fail(t, "there is only host:0", "devices", "--device", "host:1")
	fail(t, `"metal"`, "devices", "--device", "metal")
	fail(t, "unknown command", "device")
	fail(t, "unknown flag", "devices", "--yaml")
	fail(t, "NAME=COMMAND", "bench", "--baseline", "c")
}

func TestBenchPrintsAReportThatReadsBack(t *testing.T) {
	out := succeed(t, "--samples", "2", "bench", "--json", "--device", "host", "--cases", "^launch$", "--sample-time", "1ms")
	report, err := bench.ReadReport(strings.NewReader(out))
	require.NoError(t, err)
	require.Len(t, report.Results[0].Samples, 2)
}
