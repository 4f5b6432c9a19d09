package kernels_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
)

func add[T kernels.Number](a, b T) T { return a + b }

// checkArithmetic needs values whose sums are exact, or wrap around.
func checkArithmetic[T kernels.Number](t *testing.T, g kernels.Group) {
	values := oncpu.Draw(g, func(r *rand.Rand) T { return T(r.IntN(2001) - 1000) })
	sums, n := oncpu.Prefixes(0, values, add), len(values)
	v := oncpu.Var(g, values)
	assert.Equal(t, sums[n], kernels.Sum(g, v))
	assert.Equal(t, oncpu.Fold(values, func(a, b T) T { return min(a, b) }), kernels.Min(g, v))
	assert.Equal(t, oncpu.Fold(values, func(a, b T) T { return max(a, b) }), kernels.Max(g, v))
	assert.Equal(t, values, oncpu.Values(g, v), "reductions leave the variable as it is")

	assert.Equal(t, sums[n], kernels.ExclusiveScan(g, v))
	assert.Equal(t, sums[:n], oncpu.Values(g, v))
	v = oncpu.Var(g, values)
	assert.Equal(t, sums[n], kernels.InclusiveScan(g, v))
	assert.Equal(t, sums[1:], oncpu.Values(g, v))
}

func TestCollectivesOfNumbersAgreeWithALoop(t *testing.T) {
	type metres float32
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		checkArithmetic[int8](t, g)
		checkArithmetic[uint16](t, g)
		checkArithmetic[int32](t, g)
		checkArithmetic[uint64](t, g)
		checkArithmetic[metres](t, g)
		checkArithmetic[float64](t, g)
	})
}

func TestReduceAndScanKeepTheirOperandsInOrder(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		maps, first := oncpu.Draw(g, oncpu.DrawAffine), oncpu.Affine{Scale: 3, Offset: 5}
		v := oncpu.Var(g, maps)
		assert.Equal(t, oncpu.Fold(maps, oncpu.Affine.Then), kernels.Reduce(g, v, oncpu.Affine.Then))
		assert.Equal(t, maps, oncpu.Values(g, v), "Reduce leaves the variable as it is")

		want := oncpu.Prefixes(first, maps, oncpu.Affine.Then)
		assert.Equal(t, want[g.Len()], kernels.ExclusiveScanFunc(g, v, first, oncpu.Affine.Then))
		assert.Equal(t, want[:g.Len()], oncpu.Values(g, v))
	})
}

// pairwise splits the values at the greatest power of two that is below their number.
func pairwise(values []float32) float32 {
	if len(values) == 1 {
		return values[0]
	}
	half := 1 << (bits.Len(uint(len(values)-1)) - 1)
	return pairwise(values[:half]) + pairwise(values[half:])
}

func TestFloatsAreSummedPairwiseInRunsOf32(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		values := oncpu.Draw(g, func(r *rand.Rand) float32 { return float32(math.Ldexp(r.NormFloat64(), r.IntN(12))) })
		var want float32
		for run := range slices.Chunk(values, 32) {
			want += pairwise(run)
		}
		v, general := oncpu.Var(g, values), oncpu.Var(g, values)
		assert.Equal(t, want, kernels.Sum(g, v))
		assert.Equal(t, want, kernels.Reduce(g, v, add))
		assert.Equal(t, kernels.ExclusiveScanFunc(g, general, 0, add), kernels.ExclusiveScan(g, v))
		assert.Equal(t, oncpu.Values(g, general), oncpu.Values(g, v))
	})
}

// lone returns a variable that is common for all items but one.
func lone[T any](g kernels.Group, common T, rank int, odd T) kernels.ItemVar[T] {
	values := slices.Repeat([]T{common}, g.Len())
	values[rank] = odd
	return oncpu.Var(g, values)
}

func someRanks(g kernels.Group) []int { return []int{0, g.Len() / 2, g.Len() - 1} }

func TestMinAndMaxTreatNaNAndZerosAsTheBuiltInsDo(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		for _, rank := range someRanks(g) {
			assert.True(t, math.IsNaN(kernels.Min(g, lone(g, math.Inf(-1), rank, math.NaN()))))
			assert.True(t, math.IsNaN(kernels.Max(g, lone(g, math.Inf(1), rank, math.NaN()))))
			assert.True(t, math.Signbit(kernels.Min(g, lone(g, 0, rank, minusZero))))
			assert.False(t, math.Signbit(kernels.Max(g, lone(g, minusZero, rank, 0))))
		}
	})
}

func TestOneItemDecidesAnyAndAll(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		assert.False(t, kernels.Any(g, lone(g, false, 0, false)))
		assert.True(t, kernels.All(g, lone(g, true, 0, true)))
		for _, rank := range someRanks(g) {
			assert.True(t, kernels.Any(g, lone(g, false, rank, true)))
			assert.False(t, kernels.All(g, lone(g, true, rank, false)))
		}
	})
}

func TestBroadcastReturnsTheValueOfARank(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		maps := oncpu.Draw(g, oncpu.DrawAffine)
		v := oncpu.Var(g, maps)
		for _, rank := range someRanks(g) {
			assert.Equal(t, maps[rank], kernels.Broadcast(g, v, rank))
		}
		for _, rank := range []int{-1, g.Len(), math.MinInt, math.MaxInt} {
			assert.PanicsWithValue(t, "kernels.Broadcast: the group has no item of that rank", func() { kernels.Broadcast(g, v, rank) })
		}
	})
}
