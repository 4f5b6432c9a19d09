package selftest

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// run tests fake devices, with more time than any machine needs.
func run(t *testing.T, selection string) (report *Report, text string) {
	var b strings.Builder
	report, err := Run(t.Context(), Options{Devices: selection, Timeout: 5 * time.Minute, Text: &b})
	require.NoError(t, err)
	return report, b.String()
}

// statuses lists those of open, copy, build, first, second and close.
func statuses(d DeviceReport) string {
	var words []string
	for _, r := range d.Steps {
		words = append(words, string(r.Status))
	}
	return strings.Join(words, " ")
}

func TestTheTextNamesTheDeviceItsDriverAndItsFastPaths(t *testing.T) {
	report, text := run(t, "gpu,cpu,absent")
	require.NoError(t, report.Err())
	require.True(t, report.GPUTested)
	require.Contains(t, text, "gpu: Fake (discrete, pvc)\n  driver: 1.2.3, API 1.6\n  fast paths: one, another\n")
	require.Contains(t, text, "  fast paths: none\n")
	require.Contains(t, text, "cuda: no device: no library\n")
	require.True(t, strings.HasSuffix(text, "\ngpu passed\ncpu passed\n"), text)
}

func TestAFaultIsChargedToItsStepAndTheRestGoOn(t *testing.T) {
	for _, c := range []struct{ id, statuses, summary, detail string }{
		{"fail:first", "passed passed passed failed passed passed", "first failed", "a wrong value"},
		{"crash:first", "passed passed passed crashed passed passed", "first crashed", "| panic: the driver broke"},
		{"exit:copy", "passed crashed passed passed passed passed", "copy crashed", "the process ended: exit status 0"},
		{"crash:close", "passed passed passed passed passed crashed", "close crashed", "the process ended: exit status 2"},
		{"fail:build", "passed passed failed skipped skipped passed", "build failed, 2 did not run", "it needs build"},
		{"crash:open", "crashed skipped skipped skipped skipped skipped", "open crashed, 5 did not run", "it needs open"},
	} {
		t.Run(c.id, func(t *testing.T) {
			t.Parallel()
			report, text := run(t, c.id+",cpu")
			require.Equal(t, c.statuses, statuses(report.Devices[0]), text)
			require.EqualError(t, report.Err(), "the self-test did not pass: on "+c.id+", "+c.summary)
			require.Contains(t, text, c.detail)
			require.Contains(t, text, c.id+" FAILED: "+c.summary+"\ncpu passed\n")
		})
	}
}

func TestWhatADriverPrintsIsShownAndIsNoAnswer(t *testing.T) {
	report, text := run(t, "print:first")
	require.NoError(t, report.Err())
	require.Contains(t, text, `| {"Failed":true}`)
}

// hangTimeout gives a step four seconds, which is ample for one that does nothing.
const hangTimeout = 12 * time.Second

func TestTheStepsAfterAHangRunInANewProcess(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), Options{Devices: "hang:first", Timeout: hangTimeout})
	require.NoError(t, err)
	require.Equal(t, "passed passed passed hung passed passed", statuses(report.Devices[0]))
	require.ErrorContains(t, report.Err(), "first hung")
	require.Contains(t, report.Devices[0].Steps[3].Error, "no end after 4s")
}

func TestMoreDevicesDoNotDelayTheReportOfAHang(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	start := time.Now()
	report, err := Run(t.Context(), Options{Devices: strings.Repeat("hang:copy,", 8) + "cpu", Timeout: hangTimeout, Text: &text})
	require.NoError(t, err)
	require.Less(t, time.Since(start), hangTimeout+2*killWait)
	require.Equal(t, Hung, report.Devices[0].Steps[1].Status)
	require.Contains(t, text.String(), "cpu was NOT TESTED: "+outOfTime)
	require.False(t, report.Devices[8].Passed)
}

func TestAFaultInDiscoveryIsReported(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		selection string
		timeout   time.Duration
		want      string
	}{
		{"fail:discover", time.Minute, "discover failed: a wrong value"},
		{"crash:discover", time.Minute, "discover crashed: the process ended"},
		{"hang:discover", 300 * time.Millisecond, "discover hung: no end after 200ms"},
	} {
		var text strings.Builder
		report, err := Run(t.Context(), Options{Devices: c.selection, Timeout: c.timeout, Text: &text})
		require.NoError(t, err)
		require.ErrorContains(t, report.Err(), c.want)
		require.Contains(t, text.String(), "No device was tested.")
		require.False(t, report.GPUTested)
	}
}

func TestTheCPUAloneIsNotTakenForAGPU(t *testing.T) {
	for selection, want := range map[string]string{
		"cpu,absent": "Only the CPU was tested, because no GPU was found:\n  cuda: no device: no library\n",
		"cpu":        "Only the CPU was tested, because --device or HOIST_DEVICE selects no GPU.\n",
	} {
		report, text := run(t, selection)
		require.NoError(t, report.Err())
		require.False(t, report.GPUTested)
		require.True(t, strings.HasSuffix(text, want), text)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnInterruptSkipsTheRestAndIsNoPass(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	afterBuild := writerFunc(func(p []byte) (int, error) {
		if strings.Contains(string(p), "build") {
			interrupt()
		}
		return len(p), nil
	})
	report, err := Run(ctx, Options{Devices: "gpu,cpu", Timeout: time.Minute, Text: afterBuild})
	require.NoError(t, err)
	require.Equal(t, "passed passed passed skipped skipped skipped", statuses(report.Devices[0]))
	require.ErrorContains(t, report.Err(), "on cpu, 6 of 6 steps did not run: "+interrupted)
}

func TestAFailureToWriteTheTextIsAnError(t *testing.T) {
	broken := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	_, err := Run(t.Context(), Options{Devices: "cpu", Text: broken})
	require.ErrorIs(t, err, io.ErrClosedPipe)
}
