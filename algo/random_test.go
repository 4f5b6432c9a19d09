package algo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	draws "github.com/hoist-gpu/hoist/algo/internal/random"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/philox"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func fillsWithDraws[T kernels.Number](fill func(*queue.Stream, memory.Buffer[T], uint64, uint64) error, draw func(seed, index uint64) T, lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		if call.IsFloat[T]() && call.Size[T]() == 8 {
			rig.NeedFloat64(t)
		}
		for _, n := range lengths {
			seed := seeded(n).Uint64()
			for _, offset := range []uint64{0, 1, 1<<34 - 2, math.MaxUint64 - 4} {
				want := make([]T, n)
				for i := range want {
					want[i] = draw(seed, offset+uint64(i))
				}
				whole := rig.Upload(r, filled(n, T(7)))
				r.OK(fill(r.Stream, whole.Buffer, seed, offset))
				sameBits(r, want, whole.Contents(r))
				inParts, contents := unaligned(r, filled(n, T(7)))
				r.OK(fill(r.Stream, rig.Must(inParts.View(n/3, n))(t), seed, offset+uint64(n/3)))
				r.OK(fill(r.Stream, rig.Must(inParts.View(0, n/3))(t), seed, offset))
				sameBits(r, want, contents())
			}
		}
	}
}

func TestUniformGivesTheDrawsOfPhiloxWholeOrInParts(t *testing.T) {
	type chance float32
	t.Run("float32", fillsWithDraws(algo.Uniform[float32], philox.Uniform[float32], lengths(draws.Tile)...))
	t.Run("a named float", fillsWithDraws(algo.Uniform[chance], func(seed, index uint64) chance {
		return chance(philox.Uniform[float32](seed, index))
	}, 9))
	t.Run("float64", fillsWithDraws(algo.Uniform[float64], philox.Uniform[float64], draws.Tile+5))
	t.Run("int8", fillsWithDraws(algo.Uniform[int8], philox.Uniform[int8], 257))
	t.Run("uint16", fillsWithDraws(algo.Uniform[uint16], philox.Uniform[uint16], 257))
	t.Run("int32", fillsWithDraws(algo.Uniform[int32], philox.Uniform[int32], 257))
	t.Run("int64", fillsWithDraws(algo.Uniform[int64], philox.Uniform[int64], 257))
}

func TestNormalGivesTheDrawsOfPhiloxWholeOrInParts(t *testing.T) {
	t.Run("float32", fillsWithDraws(algo.Normal[float32], philox.Normal[float32], lengths(draws.Tile)...))
	t.Run("float64", fillsWithDraws(algo.Normal[float64], philox.Normal[float64], lengths(draws.Tile)...))
}

func TestUniformAndNormalNameABufferThatTheyCannotUse(t *testing.T) {
	r := rig.Start(t)
	require.ErrorContains(t, algo.Uniform(r.Stream, memory.Buffer[int32]{}, 1, 0), "algo.Uniform: dst")
	require.ErrorContains(t, algo.Normal(r.Stream, memory.Buffer[float32]{}, 1, 0), "algo.Normal: dst")
}
