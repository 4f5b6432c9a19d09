package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels"
)

// quickCount is the number of kernels in a plain run.
const quickCount = 36

func TestThePlainRunHasEveryFeature(t *testing.T) {
	var features []string
	for _, number := range choose(options{seed: 1, count: quickCount}) {
		features = append(features, randomkernels.Generate(1, number).Features...)
	}
	require.Subset(t, features, randomkernels.Features())
}

func TestRandomKernelsAgreeWithGo(t *testing.T) {
	setup := os.Getenv("HOIST_TEST_DRIVER")
	if strings.HasPrefix(setup, "intel-") {
		t.Skip("needs a driver that executes commands")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HOIST_TEST_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	dir := t.TempDir()
	o := options{seed: seed, count: quickCount, together: quickCount, out: filepath.Join(dir, "compare.exe"), keep: filepath.Join(dir, "module")}
	require.NoError(t, build(t.Context(), o))

	t.Run("device", func(t *testing.T) {
		// The checking device always runs, and a GPU only if one is asked for.
		t.Setenv("HOIST_DEVICE", cmp.Or(os.Getenv("HOIST_DEVICE"), "host"))
		out, err := exec.CommandContext(t.Context(), o.out).CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Regexp(t, `on kerneltest.* 0 differ`, string(out))
		t.Logf("%s", out)
	})
	for ext, command := range map[string][]string{"spv": {"spirv-val"}, "ptx": {"ptxas", "-arch=sm_90", "-o", filepath.Join(dir, "cubin")}} {
		t.Run(command[0], func(t *testing.T) {
			if setup != "" {
				t.Skip("uses no device, so it runs only without a test driver")
			}
			tool, err := exec.LookPath(command[0])
			if err != nil {
				tool, err = exec.LookPath(filepath.Join(cmp.Or(os.Getenv("CUDA_PATH"), "/opt/cuda"), "bin", command[0]))
			}
			if err != nil {
				t.Skipf("%s is not on PATH", command[0])
			}
			files, _ := filepath.Glob(filepath.Join(o.keep, "*", "kernels."+ext))
			require.NotEmpty(t, files)
			for _, file := range files {
				out, err := exec.CommandContext(t.Context(), tool, append(command[1:], file)...).CombinedOutput()
				require.NoError(t, err, "seed %d: %s", seed, out)
			}
		})
	}
}

func TestWithoutPassesOverAFeaturesKernels(t *testing.T) {
	numbers := choose(options{seed: 1, count: 30, without: []string{"order", "copy"}})
	require.GreaterOrEqual(t, len(numbers), 30)
	require.Greater(t, numbers[29], 29)
	for _, number := range numbers {
		features := randomkernels.Generate(1, number).Features
		require.NotContains(t, features, "order")
		require.NotContains(t, features, "copy")
	}
	require.ErrorContains(t, build(t.Context(), options{count: 1, together: 1, without: []string{"oder"}}), `no feature "oder"`)
}

func TestOnlyARefusalForOutlivingARoundIsLetPass(t *testing.T) {
	const refusals = `hoist: from1/k1.go:9:4: this would outlive the loop iteration that makes what it points to
lib/storage.go:8:2: this would outlive the loop iteration that makes what it points to
	from1/k12.go:30:5: called from here
from1/k2.go:7:2: a kernel cannot use a map
`
	for number, want := range map[int]bool{1: true, 12: true, 2: false, 3: false} {
		require.Equal(t, want, isOutliving(refusals, number), "kernel %d", number)
	}
}
