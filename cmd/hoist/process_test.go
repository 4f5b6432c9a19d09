package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// buildCommand returns the command as users have it. The race detector could not start under a cap on memory.
func buildCommand(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "hoist.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", path, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return path
}

// runProcess fails the test if the program does not end by itself.
func runProcess(t *testing.T, dir, program string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(ctx, program, args...)
	process.Dir = dir
	process.Env = append(os.Environ(), "HOIST_CACHE_DIR="+t.TempDir())
	process.Stdout, process.Stderr = &stdout, &stderr
	process.WaitDelay = time.Second
	err := process.Run()
	require.NoError(t, ctx.Err())
	require.NotNil(t, process.ProcessState, err)
	return outcome{process.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}
