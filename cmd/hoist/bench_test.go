package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const storedReport = "../../bench/testdata/report-v1.json"

func briefBench(more ...string) []string {
	return append([]string{"bench", "--device", "host", "--cases", "^launch$", "--samples", "2", "--sample-time", "1ms"}, more...)
}

func TestBenchShowsAStoredReportAsItDidTheFreshOne(t *testing.T) {
	dir := t.TempDir()
	stored, fresh, again := filepath.Join(dir, "r.json"), filepath.Join(dir, "fresh.html"), filepath.Join(dir, "again.html")
	report := succeed(t, briefBench("--json", "--html", fresh)...)
	require.NoError(t, os.WriteFile(stored, []byte(report), 0o666))

	require.Equal(t, report, succeed(t, "bench", "--from", stored, "--json"))
	require.Equal(t, 2, strings.Count(succeed(t, "bench", "--from", stored, "--benchstat"), "\nBenchmarkLaunch/by=Hoist-"))
	require.Contains(t, succeed(t, "bench", "--from", stored, "--html", again), "\nlaunch  ")
	want, err := os.ReadFile(fresh)
	require.NoError(t, err)
	got, err := os.ReadFile(again)
	require.NoError(t, err)
	require.Contains(t, string(got), "<svg")
	require.Equal(t, string(want), string(got))
}

func TestBenchNeedsNoDeviceForAStoredReport(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "cuda:99")
	require.Contains(t, succeed(t, "bench", "--from", storedReport), "Imaginary GPU")
}

func TestBenchShowsNoProgressWithoutATerminal(t *testing.T) {
	o := hoist(t, briefBench()...)
	require.Zero(t, o.status)
	require.Empty(t, o.stderr)
}

func TestBenchProgressNamesTheCaseAndClearsItsLine(t *testing.T) {
	var screen bytes.Buffer
	progress := caseProgress{to: &screen}
	progress.show(0, 4, "launch")
	require.Regexp(t, `0/4.*launch *$`, screen.String())
	progress.show(1, 4, "submit")
	require.Regexp(t, `1/4.*submit *$`, screen.String())
	progress.clear()
	require.Regexp(t, `\r +\r$`, screen.String())
}

func TestBenchMistakesFailWithAMessage(t *testing.T) {
	dir := t.TempDir()
	later := filepath.Join(dir, "later.json")
	require.NoError(t, os.WriteFile(later, []byte(`{"version": 99}`), 0o666))
	fail(t, "later.json: the report has format version 99", "bench", "--from", later)
	fail(t, "absent.json", "bench", "--from", filepath.Join(dir, "absent.json"))
	fail(t, "takes no --cases", "bench", "--from", storedReport, "--cases", "launch")
	fail(t, "choose one", briefBench("--json", "--benchstat")...)
	fail(t, "cannot write", briefBench("--html", filepath.Join(dir, "absent", "page.html"))...)
	fail(t, "the name is empty", briefBench("--html", "")...)
}

func TestAFailedBenchLeavesTheOldPage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(page, []byte("old"), 0o666))
	fail(t, "matches none", briefBench("--cases", "nothing", "--html", page)...)
	got, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Equal(t, "old", string(got))
}
