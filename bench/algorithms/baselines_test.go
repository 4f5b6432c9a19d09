package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
)

// startWith starts a program for an NVIDIA GPU, with a shell script as the only tool on the path.
func startWith(t *testing.T, p *program, tool, script string) libraries {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, tool), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", dir)
	libs := startLibraries(t.Context(), devices.Info{ID: "cuda:3", Arch: "sm_90"}, []row{{baselines: []baseline{p.doing("any", 0)}}})
	t.Cleanup(libs.stop)
	return libs
}

func TestAProgramsAnswersAreTimesOrErrors(t *testing.T) {
	libs := startWith(t, pyTorch, "python3", `echo ready for device $2
		read work alone queued && echo 0.$alone ${queued}e-2
		read work && echo $work ran out of memory
		read work`)
	require.NoError(t, libs.wait())
	require.Equal(t, []string{"PyTorch: for device 3"}, libs.describe())
	got, err := libs[pyTorch].measure("softmax", size{5, 25})
	require.NoError(t, err)
	require.Equal(t, times{time.Second / 2, time.Second / 4}, got)
	_, err = libs[pyTorch].measure("top", nil)
	require.EqualError(t, err, "the baseline: top ran out of memory")
	_, err = libs[pyTorch].measure("top", nil)
	require.ErrorContains(t, err, "its program has ended")
}

func TestALibraryThatIsNotInstalledIsNoError(t *testing.T) {
	for p, want := range map[*program]string{pyTorch: "PyTorch is missing: no torch", cuBLAS: "cuBLAS is missing: nvcc is not installed"} {
		libs := startWith(t, p, "python3", "echo missing no torch")
		require.NoError(t, libs.wait())
		require.Equal(t, []string{want}, libs.describe())
	}
}

func TestABaselineThatDoesNotCompileIsAnError(t *testing.T) {
	libs := startWith(t, cuBLAS, "nvcc", `echo "$@"; exit 1`)
	require.Regexp(t, `(?s)^cuBLAS: nvcc: exit status 1.* -arch=sm_90 .*libraries.cu -DPRODUCTS -lcublas`, libs.wait().Error())
	require.Equal(t, []string{"cuBLAS FAILED to start"}, libs.describe())
}
