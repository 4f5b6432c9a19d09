package kernels_test

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

func TestEachItemKeepsItsOwnValueFromLoopToLoop(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		ints, others := oncpu.Draw(g, (*rand.Rand).Int), oncpu.Draw(g, func(r *rand.Rand) int { return -r.Int() })
		maps := oncpu.Draw(g, oncpu.DrawAffine)
		a, b, c := oncpu.Var(g, ints), oncpu.Var(g, maps), oncpu.Var(g, others)
		assert.Equal(t, ints, oncpu.Values(g, a))
		assert.Equal(t, maps, oncpu.Values(g, b))
		assert.Equal(t, others, oncpu.Values(g, c))
	})
}

func TestANewItemVarIsZeroInEveryGroupAndIteration(t *testing.T) {
	require.NoError(t, oncpu.Run(t, kernels.Groups(20, 3, 2).Group(7), func(g kernels.Group) {
		for range 3 {
			v := kernels.PerItem[[2]int](g)
			for it := range g.Items() {
				assert.Zero(t, *v.Of(it))
				*v.Of(it) = [2]int{1, 2}
			}
		}
	}))
}

func TestCopiesOfAnItemVarShareItsValues(t *testing.T) {
	require.NoError(t, oncpu.Run(t, kernels.Groups(2).Group(3), func(g kernels.Group) {
		v := kernels.PerItem[int](g)
		copied := v
		for it := range g.Items() {
			*copied.Of(it) = it.Local()
		}
		assert.Equal(t, []int{0, 1, 2}, oncpu.Values(g, v))
	}))
}

func TestTheZeroItemVarPointsToPerItem(t *testing.T) {
	var zero kernels.ItemVar[int]
	err := oncpu.Run(t, kernels.Groups(1), func(g kernels.Group) { kernels.Sum(g, zero) })
	assert.ErrorContains(t, err, "make it with PerItem")
}

func useEveryCollective(g kernels.Group) {
	v, lanes := kernels.PerItem[float32](g), kernels.PerItem[int](g)
	votes, masks := kernels.PerItem[bool](g), kernels.PerItem[uint32](g)
	for i, it := range g.Indices(1000) {
		*v.Of(it) = float32(i)
	}
	// It captures a variable, so it would be allocated if it escaped.
	limit := kernels.Sum(g, v) + kernels.Min(g, v) + kernels.Max(g, v)
	capped := func(a, b float32) float32 { return min(a, b, limit) }
	kernels.Reduce(g, v, capped)
	kernels.ExclusiveScanFunc(g, v, 0, capped)
	kernels.ExclusiveScan(g, v)
	kernels.InclusiveScan(g, v)
	kernels.Broadcast(g, v, 1)
	kernels.Any(g, votes)
	kernels.All(g, votes)

	s := subgroup.Of(g)
	subgroup.Sum(s, v)
	subgroup.Min(s, v)
	subgroup.Max(s, v)
	subgroup.Reduce(s, v, capped)
	subgroup.ExclusiveScanFunc(s, v, 0, capped)
	subgroup.ExclusiveScan(s, v)
	subgroup.InclusiveScan(s, v)
	subgroup.Broadcast(s, v, 1)
	subgroup.Shuffle(s, v, lanes)
	subgroup.Any(s, votes)
	subgroup.All(s, votes)
	subgroup.Ballot(s, masks, votes)
	subgroup.Match(s, masks, lanes)
}

func TestAllocationsOfALaunchDoNotGrowWithItsGroups(t *testing.T) {
	launch := oncpu.Load(t, useEveryCollective)
	allocations := func(groups int) float64 {
		return testing.AllocsPerRun(3, func() { require.NoError(t, launch(kernels.Groups(groups).Group(40))) })
	}
	// Each worker that takes part allocates for its first group, and a longer launch may use more of them.
	const forEachWorker = 20
	workers := runtime.GOMAXPROCS(0)
	assert.LessOrEqual(t, allocations(1000*workers), allocations(1)+float64(forEachWorker*workers))
}

func TestPerItemInALongLoopKeepsMemoryBounded(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	require.NoError(t, oncpu.Run(t, kernels.Groups(1).Group(16384), func(g kernels.Group) {
		values := oncpu.Draw(g, (*rand.Rand).Int64)
		first := oncpu.Var(g, values)
		before := live()
		// These come to 256 MiB.
		for range 2048 {
			kernels.PerItem[int64](g)
		}
		assert.Less(t, live()-before, int64(40<<20))
		assert.Equal(t, values, oncpu.Values(g, first))
	}))
}

// An ItemVar keeps the sizes of its group in 16 bits.
func TestTheCPURefusesAGroupTooLargeForAnItemVar(t *testing.T) {
	err := oncpu.Run(t, kernels.Groups(1, 1).Group(256, 256), func(kernels.Group) {})
	assert.ErrorIs(t, err, devices.ErrBadArgument)
}
