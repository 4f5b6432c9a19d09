// Package oncpu runs closures as kernels on the CPU device, for tests of what kernels call.
package oncpu

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/kernels"
)

// Load returns a function that launches the kernel and waits for it.
func Load(t testing.TB, kernel func(kernels.Group)) (launch func(kernels.Grid) error) {
	t.Helper()
	eng, err := engine.Open(engine.Options{Devices: "host"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, eng.Close()) })
	prog, err := eng.LoadSource(kernels.Source{Funcs: map[string]any{"kernel": kernel}})
	require.NoError(t, err)
	k, err := prog.Kernel("kernel")
	require.NoError(t, err)
	s, err := eng.NewStream()
	require.NoError(t, err)

	// The limit turns an endless wait into a failure.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return func(grid kernels.Grid) error {
		if err := s.Launch(k, grid); err != nil {
			return err
		}
		return s.Sync(ctx)
	}
}

// Run launches the kernel once, and returns its fault.
func Run(t testing.TB, grid kernels.Grid, kernel func(kernels.Group)) error {
	t.Helper()
	return Load(t, kernel)(grid)
}

// shapes has groups that are shorter than a sub-group, that end in a part of one, and that end in a whole one.
var shapes = [][]int{{1}, {7}, {32}, {33}, {100}, {256}, {1024}, {16384}, {5, 7}, {16, 16}, {5, 7, 3}, {4, 4, 4}}

// EachShape runs the kernel in a subtest for each of many sizes of group, with
// two groups along each axis. The kernel runs on the device's workers, so it must not call t.FailNow.
func EachShape(t *testing.T, kernel func(t *testing.T, g kernels.Group)) {
	t.Helper()
	for _, shape := range shapes {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			grid := kernels.Groups([]int{2, 2, 2}[:len(shape)]...).Group(shape...)
			require.NoError(t, Run(t, grid, func(g kernels.Group) { kernel(t, g) }))
		})
	}
}
