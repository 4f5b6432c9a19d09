package fast

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
)

var prog *Kernels

func TestMain(m *testing.M) { rig.Main(m, LoadKernels, &prog) }

func TestEveryKernelThatTheDeviceCanRunBuilds(t *testing.T) {
	for _, name := range prog.KernelNames() {
		_, err := rig.Must(prog.Kernel(name))(t).Limits(rig.Target)
		if !rig.Target.Info().Float64 && strings.HasSuffix(name, "Float64") {
			assert.ErrorIs(t, err, devices.ErrNoImage, name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

// draw returns the same n values in every run.
func draw[T any](n int, value func(*rand.Rand) T) rig.Slice[T] {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	values := rig.Zeros[T](n)
	for i := range values {
		values[i] = value(random)
	}
	return values
}

// equalElements reports the first difference alone, since the slices may be long.
func equalElements[T comparable](t *testing.T, want, got []T) {
	t.Helper()
	require.Equal(t, len(want), len(got))
	for i := range want {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "element %d", i)
		}
	}
}
