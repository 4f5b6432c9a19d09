// Package rig runs a package's compiled kernels on the device in HOIST_DEVICE, or
// else on kerneltest, and compares them with the CPU.
package rig

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/queue"
)

// Must stops the test on an error: Must(f())(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return v
	}
}

// Rig is a test with a stream.
type Rig struct {
	*testing.T
	Ctx    context.Context
	Stream *queue.Stream
}

// Start skips the test unless the device under test executes commands.
func Start(t *testing.T) *Rig {
	t.Helper()
	NeedExecution(t)
	return StartOn(t, Target)
}

// StartOn gives the test a stream on dev.
func StartOn(t *testing.T, dev devices.Device) *Rig {
	t.Helper()
	// The limit turns a hung barrier into a failure.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	r := &Rig{t, ctx, Must(queue.NewStream(dev))(t)}
	t.Cleanup(func() {
		cancel()
		// A test may have closed the stream, or left a fault in it on purpose.
		_ = r.Stream.Close()
	})
	return r
}

// OK stops the test on an error.
func (r *Rig) OK(err error) {
	r.Helper()
	require.NoError(r, err)
}

// Sync waits for the stream, and returns its fault.
func (r *Rig) Sync() error { return r.Stream.Sync(r.Ctx) }
