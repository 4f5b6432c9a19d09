package noise

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/philox"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var prog *Kernels

func TestMain(m *testing.M) { rig.Main(m, LoadKernels, &prog) }

func addsTheHostsDraws[T float32 | float64](t *testing.T, add func(*queue.Stream, kernels.Grid, memory.Buffer[T], uint64) error) {
	const seed = 1<<40 + 7
	r, want := rig.Start(t), slices.Repeat([]T{0.1}, 5000)
	x := rig.Upload(r, want)
	for i := range want {
		want[i] += philox.Normal4[T](seed, uint64(i/4))[i%4]
		want[i] += philox.Uniform4[T](seed, uint64(i/4))[i%4]
	}
	r.OK(add(r.Stream, kernels.Over(len(want)), x.Buffer, seed))
	require.Equal(t, want, x.Contents(r))
}

func TestAKernelDrawsTheSameBitsAsTheHost(t *testing.T) {
	t.Run("float32", func(t *testing.T) { addsTheHostsDraws(t, prog.AddFloat32) })
	t.Run("float64", func(t *testing.T) {
		rig.NeedFloat64(t)
		addsTheHostsDraws(t, prog.AddFloat64)
	})
}
