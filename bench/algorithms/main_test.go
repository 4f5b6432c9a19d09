package main

import (
	"cmp"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	_ "github.com/hoist-gpu/hoist/kernels/kerneltest"
	"github.com/hoist-gpu/hoist/queue"
)

// shared is on the device in HOIST_DEVICE, or else the CPU. The tests share it, since some drivers take long to build the kernels.
var shared *engine.Engine

func TestMain(m *testing.M) {
	var err error
	shared, err = engine.Open(engine.Options{Devices: cmp.Or(os.Getenv("HOIST_DEVICE"), "host")})
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := shared.Close(); err != nil {
		log.Fatal(err)
	}
}

func open(t *testing.T) *queue.Stream {
	s, err := shared.NewStream()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// tinyRows returns each work of both tables once, at its tiny size. Only the CPU keeps baselines, which are those in Go.
func tinyRows(s *queue.Stream) (rows []row) {
	for _, r := range slices.Concat(cpuRows(), gpuRows()) {
		if slices.ContainsFunc(rows, func(other row) bool { return other.title == r.title }) {
			continue
		}
		if strings.HasSuffix(r.title, "float64") && !s.Device().Info().Float64 {
			continue
		}
		r.size = r.tiny
		r.baselines = slices.DeleteFunc(slices.Clone(r.baselines), func(b baseline) bool { return b.program != nil || !onCPU(s) })
		rows = append(rows, r)
	}
	return rows
}

func TestEveryRowRunsAndIsVerified(t *testing.T) {
	s := open(t)
	rows := tinyRows(s)
	var out strings.Builder
	require.NoError(t, compare(t.Context(), &out, s, rows))
	for _, r := range rows {
		require.Contains(t, out.String(), r.name())
	}
}

func TestEveryRowHasItsOwnNameAndTheLengthsThatItsWorkTakes(t *testing.T) {
	for _, rows := range [][]row{cpuRows(), gpuRows()} {
		seen := map[string]bool{}
		for _, r := range rows {
			require.Len(t, r.size, len(r.tiny), r.name())
			require.False(t, seen[r.name()], r.name())
			seen[r.name()] = true
		}
	}
}

func TestTheProgramsKnowEveryRequest(t *testing.T) {
	for _, r := range gpuRows() {
		for _, b := range r.baselines {
			source := cudaSource
			if b.program == pyTorch {
				source = pythonSource
			}
			require.Contains(t, string(source), `"`+b.request+`"`)
		}
	}
}

func TestOneWrongElementOfAnyResultIsNoticed(t *testing.T) {
	s := open(t)
	for _, r := range tinyRows(s) {
		t.Run(r.title, func(t *testing.T) {
			trial := r.start(t.Context(), s)
			defer trial.close()
			require.NotEmpty(t, trial.results)
			for _, first := range trial.results {
				trial.runOnce()
				bytes := contents(trial, first)
				bytes[len(bytes)-1] ^= 0x40
				trial.note(queue.Upload(s, first, bytes))
				require.NoError(t, trial.err)
				trial.verify()
				require.ErrorContains(t, trial.err, "wrong result")
				trial.err = nil
			}
		})
	}
}

func TestARowThatComputesNothingFailsTheRunAndTheOthersGoOn(t *testing.T) {
	idle := work{title: "idle", prepare: func(t *trial, size size) {
		inclusiveScan.prepare(t, size)
		t.run = func() error { return nil }
	}}
	var out strings.Builder
	err := compare(t.Context(), &out, open(t), []row{{work: inclusiveScan, size: size{9}}, {work: idle, size: size{9}}, {work: inclusiveScan, size: size{8}}})
	require.ErrorContains(t, err, "idle: 9: wrong result: dst[0] is")
	require.Regexp(t, `idle: 9 +FAILED\ninclusive scan uint32: 8 +\d`, out.String())
}

func TestAMissingLibraryIsNamedAndGivesNoRatio(t *testing.T) {
	s := open(t)
	t.Setenv("PATH", t.TempDir())
	var out strings.Builder
	require.NoError(t, compare(t.Context(), &out, s, []row{{inclusiveScan, size{9}, []baseline{cubPasses.doing("scan", 1.05)}}}))
	require.Contains(t, out.String(), "CUB is missing: ")
	require.Regexp(t, `inclusive scan uint32: 9 +CUB +[\d.]+ +1\.05( +\| +[\d.]+)?\n`, out.String())
}

func TestOnlyARatioAboveItsTargetIsMarked(t *testing.T) {
	var out strings.Builder
	table := table{out: &out}
	for _, own := range []time.Duration{119 * time.Microsecond, 121 * time.Microsecond} {
		table.printRow(row{}, times{alone: own}, baseline{target: 1.2}, times{alone: 100 * time.Microsecond})
	}
	table.printFoot()
	require.Regexp(t, `119.0 +100.0 +1.19 +1.20\n.* 121.0 +100.0 +1.21 +1.20 missed\n\n1 of 2 targets are met`, out.String())
}

func TestAPatternMustMatchARow(t *testing.T) {
	t.Setenv("HOIST_DEVICE", "host")
	require.ErrorContains(t, run(t.Context(), io.Discard, "nothing", true), `no row matches "nothing"`)
	require.ErrorContains(t, run(t.Context(), io.Discard, "(", true), "missing closing )")
}
