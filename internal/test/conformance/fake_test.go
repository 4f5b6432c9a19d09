package conformance_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/conformance"
	"github.com/hoist-gpu/hoist/internal/test/fakedriver"
	"github.com/hoist-gpu/hoist/kernels"
)

// fake is the driver under test, if the suite runs on the fake one.
var fake *fakedriver.Driver

func onFake() bool { return fake != nil }

func needCompiler(t *testing.T) {
	t.Helper()
	need(t, !onFake(), "a compiler, which the fake driver lacks")
}

// fakeVariable holds a key of fakeOptions, to run the suite on that fake.
const fakeVariable = "HOIST_TEST_FAKE"

var fakeOptions = map[string]fakedriver.Options{"counter": {}, "events": {NoCounter: true}}

// installFake makes the fake that fakeVariable names, if any, the device under test.
func installFake() error {
	name := os.Getenv(fakeVariable)
	if name == "" {
		return nil
	}
	options, known := fakeOptions[name]
	if !known {
		return fmt.Errorf("%s is %q, and must be counter or events", fakeVariable, name)
	}
	// The second GPU is for the tests of work across devices.
	fake = fakedriver.New(options, options)
	fake.Learn(featureForms())
	fake.Learn(conformance.KernelsSource())
	fake.Install()
	return os.Setenv("HOIST_DEVICE", "cuda:0")
}

// passes matches the lines of a verbose run that say nothing about a failure.
var passes = regexp.MustCompile(`(?m)^ *(=== RUN|--- PASS|--- SKIP|\w+\.go:\d+: needs ).*\n`)

// TestTheSuitePassesOnTheFakeDriver gives a run on the CPU the paths that only a GPU takes.
func TestTheSuitePassesOnTheFakeDriver(t *testing.T) {
	need(t, onCPU() && setup == "", "only one run, which is the plain one on the CPU")
	for name, options := range fakeOptions {
		t.Run(name, func(t *testing.T) {
			// The children share no counts with this process, or with each other.
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), "-test.v", "-test.timeout=5m")
			if options.NoCounter {
				// These take half of the suite's time, so only the run with a counter has them.
				cmd.Args = append(cmd.Args, "-test.skip=Million|Thousand|TimestampsAgree")
			}
			cmd.Env = append(os.Environ(), fakeVariable+"="+name)
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "with %s=%s, the suite printed:\n%s", fakeVariable, name, passes.ReplaceAll(out, nil))
			require.Contains(t, string(out), "--- PASS: TestARepeatedBurstGoesOutAsPatchedGraphs", "a test that needs a GPU ran")
		})
	}
}

// featureForms has the Go forms of the kernels in package features.
func featureForms() kernels.Source {
	order := binary.LittleEndian
	const programData = "__omp_spirv_program_data"
	return kernels.Source{
		Vars: map[string]any{
			"counter": new(int32(7)), "primes": &[4]int16{2, 3, 5, 7}, "bias": new(int32(100)),
			"before": &[8]uint64{1, 1, 1, 1, 1, 1, 1, 1}, "after": &[8]uint64{3, 3, 3, 3, 3, 3, 3, 3},
		},
		Funcs: map[string]any{
			"stride": strideTwin,
			"fixed":  func(g kernels.Group, shape []uint32) { strideTwin(g, shape, nil, 0) },
			"follow": func(_ kernels.Group, m *fakedriver.Memory, address []uint64, add uint32) {
				word := m.At(address[0], 4)
				order.PutUint32(word, order.Uint32(word)+add)
			},
			"unpack": func(_ kernels.Group, packed [5]byte, out []uint32) {
				out[0] = uint32(packed[0])
				out[1] = order.Uint32(packed[1:])
			},
			"form": func(_ kernels.Group, m *fakedriver.Memory, out []uint32) {
				out[0] = 1 + order.Uint32(m.Global("offset"))
			},
			"apply": func(_ kernels.Group, m *fakedriver.Memory, x []int32) {
				x[0] = 2*x[0] + int32(order.Uint32(m.Global("bias")))
			},
			"count": func(_ kernels.Group, m *fakedriver.Memory, out []uint32, i int32) {
				counter, entry := m.Global("counter"), m.Global("table")[4*(i&15):]
				out[0] = 2*order.Uint32(counter) + uint32(order.Uint16(m.Global("primes")[2*(i&3):]))
				order.PutUint32(counter, out[0])
				order.PutUint32(entry, order.Uint32(entry)+1)
			},
			"read_block": func(_ kernels.Group, m *fakedriver.Memory, out []uint64, n int32) {
				copy(layout.Bytes(out[:n]), m.Global(programData))
				out[n] = order.Uint64(m.Global("before")[8*(n&7):]) + order.Uint64(m.Global("after")[8*(n&7):])
			},
			"use_heap": func(_ kernels.Group, m *fakedriver.Memory, out []uint32, value uint32) {
				first := m.At(order.Uint64(m.Global(programData)[24:]), 4)
				last := m.At(order.Uint64(m.Global(programData)[32:])-4, 4)
				order.PutUint32(first, value)
				order.PutUint32(last, value+1)
				out[0] = order.Uint32(first) + order.Uint32(last)
			},
		},
	}
}
