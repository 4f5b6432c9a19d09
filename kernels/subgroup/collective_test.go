package subgroup_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// byLane returns what f gives each item, from the values of its sub-group and its lane.
func byLane[T, R any](values []T, size int, f func(run []T, lane int) R) []R {
	results := make([]R, len(values))
	for rank := range values {
		first := rank - rank%size
		results[rank] = f(values[first:min(first+size, len(values))], rank%size)
	}
	return results
}

// after returns what a collective leaves in a variable that held the values.
func after[T any](g kernels.Group, size int, values []T, collective func(subgroup.Split, kernels.ItemVar[T])) []T {
	v := oncpu.Var(g, values)
	collective(subgroup.OfSize(g, size), v)
	return oncpu.Values(g, v)
}

func folded[T any](f func(a, b T) T) func([]T, int) T {
	return func(run []T, _ int) T { return oncpu.Fold(run, f) }
}

func add[T kernels.Number](a, b T) T { return a + b }

func checkArithmetic[T kernels.Number](t *testing.T, g kernels.Group, size int) {
	values := oncpu.Draw(g, func(r *rand.Rand) T { return T(r.IntN(2001) - 1000) })
	inclusive := func(run []T, lane int) T { return oncpu.Fold(run[:lane+1], add) }
	exclusive := func(run []T, lane int) T { return inclusive(run, lane) - run[lane] }
	assert.Equal(t, byLane(values, size, folded(add[T])), after(g, size, values, subgroup.Sum))
	assert.Equal(t, byLane(values, size, folded(func(a, b T) T { return min(a, b) })), after(g, size, values, subgroup.Min))
	assert.Equal(t, byLane(values, size, folded(func(a, b T) T { return max(a, b) })), after(g, size, values, subgroup.Max))
	assert.Equal(t, byLane(values, size, inclusive), after(g, size, values, subgroup.InclusiveScan))
	assert.Equal(t, byLane(values, size, exclusive), after(g, size, values, subgroup.ExclusiveScan))
}

func TestCollectivesOfNumbersAgreeWithALoop(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		checkArithmetic[int8](t, g, size)
		checkArithmetic[uint64](t, g, size)
		checkArithmetic[float32](t, g, size)
	})
}

func TestANaNReachesOnlyItsOwnSubGroup(t *testing.T) {
	assert.NoError(t, oncpu.Run(t, kernels.Groups(1).Group(4), func(g kernels.Group) {
		values := []float64{1, math.NaN(), 0, math.Copysign(0, -1)}
		least, greatest := after(g, 2, values, subgroup.Min), after(g, 2, values, subgroup.Max)
		assert.Equal(t, "[NaN NaN -0 -0] [NaN NaN 0 0]", fmt.Sprint(least, greatest))
	}))
}

func TestReduceAndScanKeepTheirOperandsInOrder(t *testing.T) {
	type affine = oncpu.Affine
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		maps, first := oncpu.Draw(g, oncpu.DrawAffine), affine{Scale: 3, Offset: 5}
		reduce := func(s subgroup.Split, v kernels.ItemVar[affine]) { subgroup.Reduce(s, v, affine.Then) }
		assert.Equal(t, byLane(maps, size, folded(affine.Then)), after(g, size, maps, reduce))

		scan := func(s subgroup.Split, v kernels.ItemVar[affine]) {
			subgroup.ExclusiveScanFunc(s, v, first, affine.Then)
		}
		prefix := func(run []affine, lane int) affine { return oncpu.Prefixes(first, run[:lane], affine.Then)[lane] }
		assert.Equal(t, byLane(maps, size, prefix), after(g, size, maps, scan))
	})
}

func pick(run []int, from, own int) int {
	if from < 0 || from >= len(run) {
		return run[own]
	}
	return run[from]
}

func TestBroadcastKeepsTheValuesWhereThereIsNoSuchLane(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		values := oncpu.Draw(g, (*rand.Rand).Int)
		for _, from := range []int{0, size / 2, size - 1, size, -1, math.MinInt} {
			want := byLane(values, size, func(run []int, lane int) int { return pick(run, from, lane) })
			got := after(g, size, values, func(s subgroup.Split, v kernels.ItemVar[int]) { subgroup.Broadcast(s, v, from) })
			assert.Equal(t, want, got, "lane %d of %d", from, size)
		}
	})
}

func TestShuffleKeepsAValueWhereThereIsNoSuchLane(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		lanes := oncpu.Draw(g, func(r *rand.Rand) int { return r.IntN(size+4) - 2 })
		values := oncpu.Draw(g, (*rand.Rand).Int)
		rank := -1
		want := byLane(values, size, func(run []int, lane int) int {
			rank++
			return pick(run, lanes[rank], lane)
		})
		from := oncpu.Var(g, lanes)
		assert.Equal(t, want, after(g, size, values, func(s subgroup.Split, v kernels.ItemVar[int]) { subgroup.Shuffle(s, v, from) }))
		assert.Equal(t, lanes, oncpu.Values(g, from))

		want = byLane(lanes, size, func(run []int, lane int) int { return pick(run, run[lane], lane) })
		assert.Equal(t, want, after(g, size, lanes, func(s subgroup.Split, v kernels.ItemVar[int]) { subgroup.Shuffle(s, v, v) }), "by itself")
	})
}

func maskOf[T comparable](run []T, wanted T) (mask uint32) {
	for i := range run {
		mask *= 2
		if run[len(run)-1-i] == wanted {
			mask++
		}
	}
	return mask
}

func TestVotesCountOnlyTheLanesThatThereAre(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		for _, percent := range []int{0, 3, 50, 97, 100} {
			votes := oncpu.Draw(g, func(r *rand.Rand) bool { return r.IntN(100) < percent })
			assert.Equal(t, byLane(votes, size, folded(func(a, b bool) bool { return a || b })), after(g, size, votes, subgroup.Any))
			assert.Equal(t, byLane(votes, size, folded(func(a, b bool) bool { return a && b })), after(g, size, votes, subgroup.All))

			masks := oncpu.Var(g, oncpu.Draw(g, (*rand.Rand).Uint32))
			subgroup.Ballot(subgroup.OfSize(g, size), masks, oncpu.Var(g, votes))
			assert.Equal(t, byLane(votes, size, func(run []bool, _ int) uint32 { return maskOf(run, true) }), oncpu.Values(g, masks))
		}
	})
}

func peers[T comparable](run []T, lane int) uint32 { return maskOf(run, run[lane]) }

func TestMatchFindsTheLanesWithTheSameKey(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		wide := oncpu.Draw(g, func(r *rand.Rand) int64 { return r.Int64N(3)<<40 | r.Int64N(2) })
		masks := kernels.PerItem[uint32](g)
		subgroup.Match(subgroup.OfSize(g, size), masks, oncpu.Var(g, wide))
		assert.Equal(t, byLane(wide, size, peers), oncpu.Values(g, masks))

		keys := oncpu.Draw(g, func(r *rand.Rand) uint32 { return r.Uint32N(5) })
		inPlace := func(s subgroup.Split, v kernels.ItemVar[uint32]) { subgroup.Match(s, v, v) }
		assert.Equal(t, byLane(keys, size, peers), after(g, size, keys, inPlace))
	})
}
