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

// commandFolder holds the command once a test has asked for it. TestMain removes it.
var commandFolder string

// buildCommand returns the command as users have it. The race detector could not start under a cap on memory.
func buildCommand(t *testing.T) string {
	if testing.Short() {
		t.Skip("it builds the command, which is the same whatever flags the test has")
	}
	if commandFolder == "" {
		folder, err := os.MkdirTemp("", "hoist-command")
		require.NoError(t, err)
		commandFolder = folder
	}
	// The go command links it only if the file is missing or stale.
	path := filepath.Join(commandFolder, "hoist.exe")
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
