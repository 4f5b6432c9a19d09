package bench_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/bench"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
)

// TestMain lets the test binary stand in for a baseline.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "baseline" {
		serve(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

func serve(manner string) {
	if text, ok := strings.CutPrefix(manner, "repeats "); ok {
		for {
			fmt.Print(strings.Repeat(text, 1000))
		}
	}
	for lines, run := bufio.NewScanner(os.Stdin), 1; lines.Scan(); run++ {
		var name string
		var n int
		_, _ = fmt.Sscan(lines.Text(), &name, &n)
		switch {
		case manner == "dies":
			return
		case manner == "babbles":
			fmt.Println("fast")
		case manner == "unverified" && (os.Getenv("HOIST_DEVICE") != "host:0" || os.Getenv("HOIST_BENCH_UNVERIFIED") == ""):
			fmt.Println("uninformed")
		case manner == "slow" && n > 64:
			fmt.Println("too many")
		case manner == "slow":
			fmt.Println(n * int(time.Millisecond))
		case manner == "stalls" && (run == 1 || run == 3), manner == "cold" && run <= 2:
			fmt.Println(int(time.Hour))
		case manner == "stalls", manner == "cold":
			fmt.Println(n)
		case manner == "coarse" && run <= 2, manner == "timeless":
			fmt.Println(0)
		case manner == "forgets" && run > 1:
			fmt.Println("-")
		case name == "launch":
			fmt.Println(1000 * n)
		default:
			fmt.Println("-")
		}
	}
	if manner == "cheated" {
		os.Exit(1)
	}
}

func baseline(manner string) []bench.Baseline {
	return []bench.Baseline{{Name: manner, Command: []string{os.Args[0], "baseline", manner}}}
}

func open(t *testing.T, selection string) *engine.Engine {
	eng, err := engine.Open(engine.Options{Devices: selection, CacheLimit: engine.Off})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, eng.Close()) })
	return eng
}

func quick(cases string) bench.Options {
	return bench.Options{Cases: cases, Samples: 3, SampleTime: time.Millisecond}
}

func TestEveryCaseRunsAndIsVerified(t *testing.T) {
	eng, opts := open(t, ""), quick("")
	if strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "intel-") && eng.Devices()[0].Info().Backend == "levelzero" {
		opts.Cases = "^launch$"
		_, err := bench.Run(t.Context(), eng, opts)
		require.ErrorContains(t, err, "the work was not done", "this driver executes nothing")
		return
	}
	var announced []string
	opts.Progress = func(_, _ int, name string) { announced = append(announced, name) }
	report, err := bench.Run(t.Context(), eng, opts)
	require.NoError(t, err)
	require.True(t, report.Verified)
	require.Len(t, report.Results, len(announced))
	for _, r := range report.Results {
		require.Len(t, r.Samples, 3, r.Name)
		require.Positive(t, r.P50, r.Name)
		require.GreaterOrEqual(t, r.P99, r.P50, r.Name)
	}
}

func TestAUsersKernelIsLaunchedAndVerified(t *testing.T) {
	eng := open(t, "host")
	var ran atomic.Int64
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"mine": func(_ kernels.Group, by int64) { ran.Add(by) }}})
	require.NoError(t, err)
	k, err := prog.Kernel("mine")
	require.NoError(t, err)
	opts, checks := quick("^(launch|round-trip)$"), 0
	opts.Workload = &bench.Workload{Kernel: k, Grid: kernels.Groups(1), Args: []any{int64(1)},
		Verify: func(_ context.Context, launches int) error {
			checks++
			require.EqualValues(t, launches, ran.Swap(0))
			return nil
		}}
	_, err = bench.Run(t.Context(), eng, opts)
	require.NoError(t, err)
	require.Equal(t, 2, checks)

	wrong := errors.New("wrong")
	opts.Workload.Verify = func(context.Context, int) error { return wrong }
	_, err = bench.Run(t.Context(), eng, opts)
	require.ErrorIs(t, err, wrong)
}

func TestABaselineIsComparedOnTheCasesThatItHas(t *testing.T) {
	opts := quick("^(launch|round-trip)$")
	opts.Baselines = baseline("honest")
	report, err := bench.Run(t.Context(), open(t, "host"), opts)
	require.NoError(t, err)
	launch := report.Results[0]
	require.Equal(t, []float64{1000, 1000, 1000}, launch.Baselines[0].Samples)
	require.InEpsilon(t, launch.P50/1000, launch.Baselines[0].Ratio, 1e-9)
	require.Empty(t, report.Results[1].Baselines)

	var table bytes.Buffer
	require.NoError(t, report.WriteTable(&table))
	require.Contains(t, table.String(), "× honest (1.00 µs)")
}

// The baseline claims a millisecond for an operation, so 64 of them are over 50 times a sample's time.
func TestAFarSlowerBaselineIsAskedForFewerOperations(t *testing.T) {
	opts := quick("^alloc/")
	opts.Baselines = baseline("slow")
	report, err := bench.Run(t.Context(), open(t, "host"), opts)
	require.NoError(t, err)
	result := report.Results[0]
	require.Equal(t, []float64{1e6, 1e6, 1e6}, result.Baselines[0].Samples)

	var lines bytes.Buffer
	require.NoError(t, report.WriteBenchstat(&lines))
	require.Regexp(t, fmt.Sprintf(`by=slow-\d+\t%d\t`, min(64, result.Operations)), lines.String())
}

func TestAStallOrACoarseClockLeavesABaselineAsManyOperationsAsHoist(t *testing.T) {
	for _, manner := range []string{"stalls", "cold", "coarse"} {
		opts := quick("^launch$")
		opts.Baselines = baseline(manner)
		report, err := bench.Run(t.Context(), open(t, "host"), opts)
		require.NoError(t, err, manner)
		require.Equal(t, report.Results[0].Operations, report.Results[0].Baselines[0].Operations, manner)
	}
}

// A sample's time of one nanosecond leaves the warm-up no number of operations to raise.
func TestABaselineIsWarmedUpTwiceEvenForTheFewestOperations(t *testing.T) {
	opts := quick("^launch$")
	opts.Baselines, opts.SampleTime = baseline("cold"), time.Nanosecond
	report, err := bench.Run(t.Context(), open(t, "host"), opts)
	require.NoError(t, err)
	require.Equal(t, []float64{1, 1, 1}, report.Results[0].Baselines[0].Samples)
}

func TestABaselineIsToldTheDeviceAndWhetherToVerify(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "cuda,host")
	opts := quick("^launch$")
	opts.Baselines, opts.Unverified = baseline("unverified"), true
	report, err := bench.Run(t.Context(), open(t, "host"), opts)
	require.NoError(t, err)
	require.False(t, report.Verified)
	require.Len(t, report.Results[0].Baselines, 1)
}

func TestAReportIsNotVerifiedIfABaselineCheated(t *testing.T) {
	opts := quick("^launch$")
	opts.Baselines = baseline("cheated")
	report, err := bench.Run(t.Context(), open(t, "host"), opts)
	require.Error(t, err)
	require.False(t, report.Verified)
}

func TestTheScriptComparesWithCOnLevelZero(t *testing.T) {
	if !strings.HasPrefix(os.Getenv("HOIST_TEST_DRIVER"), "exec") {
		t.Skip("needs scripts/with-driver exec or exec-old")
	}
	script := exec.CommandContext(t.Context(), "./run", "--device", "levelzero:1", "--json", "--samples", "2", "--sample-time", "1ms",
		"--cases", "^(launch|submit|round-trip|event|goroutines/2|batch|alloc|job-urgent|.*/4KiB)")
	var stderr bytes.Buffer
	script.Stderr = &stderr
	out, err := script.Output()
	require.NoError(t, err, &stderr)
	if strings.Contains(stderr.String(), "skipped C: ") && regexp.MustCompile("ze_api.h|-lze_loader").Match(stderr.Bytes()) {
		t.Skip(&stderr)
	}
	require.Contains(t, stderr.String(), "skipped CuPy: levelzero:1 is not a CUDA device")
	require.NotContains(t, stderr.String(), "VIOLATION")
	report, err := bench.ReadReport(bytes.NewReader(out))
	require.NoError(t, err)
	require.True(t, report.Verified)
	for _, r := range report.Results {
		require.NotEmpty(t, r.Baselines, "%s: %s", r.Name, &stderr)
		require.Equal(t, "C", r.Baselines[0].Name)
	}
}

func TestABrokenBaselineIsAnError(t *testing.T) {
	for manner, want := range map[string]string{
		"dies": "no answer", "babbles": `"fast"`, "cheated": "exit status 1", "timeless": "0 nanoseconds", "forgets": "no longer has",
	} {
		opts := quick("^launch$")
		opts.Baselines = baseline(manner)
		_, err := bench.Run(t.Context(), open(t, "host"), opts)
		require.ErrorContains(t, err, want)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, opts := range []bench.Options{{Cases: "("}, {Cases: "nothing"}, {Samples: -1}, {Baselines: []bench.Baseline{{}}}} {
		_, err := bench.Run(t.Context(), open(t, "host"), opts)
		require.ErrorIs(t, err, devices.ErrBadArgument)
	}
}

func TestABaselineThatNeverStopsPrintingIsEnded(t *testing.T) {
	for text, want := range map[string]string{"y": "a line of more than", "y\n": "no number", "5\n": "went on printing"} {
		opts := quick("^launch$")
		opts.Baselines = baseline("repeats " + text)
		_, err := bench.Run(t.Context(), open(t, "host"), opts)
		require.ErrorContains(t, err, want)
	}
}

func TestSamplesThatWouldNeverFinishAreRefused(t *testing.T) {
	for _, opts := range []bench.Options{
		{Samples: math.MaxInt}, {Samples: 1_000_001, SampleTime: 1}, {Samples: 1_000_000},
		{SampleTime: math.MaxInt64}, {Samples: 2, SampleTime: 31 * time.Minute},
	} {
		_, err := bench.Run(t.Context(), open(t, "host"), opts)
		require.ErrorIs(t, err, devices.ErrBadArgument)
		require.ErrorContains(t, err, "more than the limit")
	}
}
