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

func TestRandomKernelsAgreeWithGo(t *testing.T) {
	setup := os.Getenv("HOIST_TEST_DRIVER")
	if strings.HasPrefix(setup, "intel-") {
		t.Skip("needs a driver that executes commands")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HOIST_TEST_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	dir := t.TempDir()
	o := options{seed: seed, count: 36, together: 12, out: filepath.Join(dir, "compare.exe"), keep: filepath.Join(dir, "module")}
	require.NoError(t, build(t.Context(), o))

	t.Run("device", func(t *testing.T) {
		// On the CPU alone, this shows that the kernels end, and fail only where they may.
		t.Setenv("HOIST_DEVICE", cmp.Or(os.Getenv("HOIST_DEVICE"), "host"))
		out, err := exec.CommandContext(t.Context(), o.out).CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), " 0 differ")
		t.Logf("%s", out)
	})
	for ext, command := range map[string][]string{"spv": {"spirv-val"}, "ptx": {"ptxas", "-arch=sm_90", "-o", filepath.Join(dir, "cubin")}} {
		t.Run(command[0], func(t *testing.T) {
			tool, err := exec.LookPath(command[0])
			if err != nil {
				tool, err = exec.LookPath(filepath.Join(cmp.Or(os.Getenv("CUDA_PATH"), "/opt/cuda"), "bin", command[0]))
			}
			if err != nil {
				t.Skipf("%s is not on PATH", command[0])
			}
			files, _ := filepath.Glob(filepath.Join(o.keep, "*", "kernels."+ext))
			require.Len(t, files, len(split(o)))
			for _, file := range files {
				out, err := exec.CommandContext(t.Context(), tool, append(command[1:], file)...).CombinedOutput()
				require.NoError(t, err, "seed %d: %s", seed, out)
			}
		})
	}
}

func TestKernelsDependOnSeedAndNumberAlone(t *testing.T) {
	for number := range 50 {
		k, again := randomkernels.Generate(7, number), randomkernels.Generate(7, number)
		require.Equal(t, k, again)
		require.NotEqual(t, k.Source, randomkernels.Generate(8, number).Source)
	}
}
