package kernels_test

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestRankCountsTheItemsWithTheFirstAxisFastest(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		width, height, _ := g.Size3()
		rank := 0
		for it := range g.Items() {
			x, y, z := it.Local3()
			if !assert.Equal(t, [4]int{rank, rank % width, rank / width % height, rank / width / height}, [4]int{it.Rank(), x, y, z}) {
				return
			}
			rank++
		}
		assert.Equal(t, rank, g.Len())
	})
}

func TestIndicesVisitsEachIndexOnceInAnyGrid(t *testing.T) {
	grids := []kernels.Grid{kernels.Teams(0), kernels.Over(1), kernels.Over(50000)}
	for _, size := range []int{1, 7, 32, 33, 100, 256, 1024, 16384} {
		grids = append(grids, kernels.Groups(1).Group(size), kernels.Groups(3).Group(size))
	}
	var visits []int32
	launch := oncpu.Load(t, func(g kernels.Group) {
		for i := range g.Indices(len(visits)) {
			atomic.AddInt32(&visits[i], 1)
		}
	})
	for i, grid := range grids {
		for _, n := range []int{1, 20, 21, 22, 768, 100003} {
			visits = make([]int32, n)
			require.NoError(t, launch(grid))
			assert.Equal(t, []int32{1}, slices.Compact(visits), "%d indices in grid %d", n, i)
		}
	}
}

func TestIndicesGivesAnItemItsOwnIndexAndThenStrides(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		stride := g.Count() * g.Size()
		n := 2*stride + g.Size()/2
		want, got := make([][]int, g.Len()), make([][]int, g.Len())
		for it := range g.Items() {
			for i := it.Global(); i < n; i += stride {
				want[it.Rank()] = append(want[it.Rank()], i)
			}
		}
		for i, it := range g.Indices(n) {
			got[it.Rank()] = append(got[it.Rank()], i)
		}
		assert.Equal(t, want, got)
	})
}

func TestIndicesYieldsNothingUnlessNIsPositive(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		for _, n := range []int{0, -1, math.MinInt} {
			for i := range g.Indices(n) {
				t.Errorf("Indices(%d) yields %d", n, i)
				break
			}
		}
	})
}

func TestIndicesTakesTheGreatestInt(t *testing.T) {
	require.NoError(t, oncpu.Run(t, kernels.Groups(1).Group(2), func(g kernels.Group) {
		var got []int
		for i := range g.Indices(math.MaxInt) {
			if i == 3 {
				break
			}
			got = append(got, i)
		}
		assert.Equal(t, []int{0, 1, 2}, got)
	}))
}

func TestRequireSizePanicsInAnyOtherGroup(t *testing.T) {
	row := oncpu.Load(t, func(g kernels.Group) { g.RequireSize(64) })
	assert.NoError(t, row(kernels.Groups(2).Group(64)))
	assert.ErrorContains(t, row(kernels.Groups(2).Group(32)), "requires groups of [64 1 1] items, and these have [32 1 1]")
	assert.ErrorContains(t, row(kernels.Groups(2, 1).Group(64, 2)), "these have [64 2 1]")

	block := oncpu.Load(t, func(g kernels.Group) { g.RequireSize3(5, 7, 3) })
	assert.NoError(t, block(kernels.Groups(1, 1, 2).Group(5, 7, 3)))
	assert.ErrorContains(t, block(kernels.Groups(1, 1, 2).Group(7, 5, 3)), "requires groups of [5 7 3] items")
}
