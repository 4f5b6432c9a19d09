package subgroup_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// eachSplit runs the kernel for each size of sub-group in each shape of group.
func eachSplit(t *testing.T, kernel func(t *testing.T, g kernels.Group, size int)) {
	t.Helper()
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) {
		for _, size := range []int{1, 2, 4, 8, 16, 32} {
			kernel(t, g, size)
		}
	})
}

func TestSubGroupsAreRunsOfRanks(t *testing.T) {
	eachSplit(t, func(t *testing.T, g kernels.Group, size int) {
		s := subgroup.OfSize(g, size)
		var want, got [][2]int
		for it := range g.Items() {
			want = append(want, [2]int{it.Rank() / size, it.Rank() % size})
			got = append(got, [2]int{s.ID(it), s.Lane(it)})
		}
		assert.Equal(t, want, got)
		assert.Equal(t, size, s.Size())
		assert.Equal(t, want[len(want)-1][0]+1, s.Count())
	})
}

func TestTheDefaultSizeIs32InAnyGroup(t *testing.T) {
	oncpu.EachShape(t, func(t *testing.T, g kernels.Group) { assert.Equal(t, 32, subgroup.Of(g).Size()) })
}

func TestASizeThatIsNoPowerOfTwoUpTo32Panics(t *testing.T) {
	for _, size := range []int{0, -1, -32, 3, 24, 33, 64, math.MinInt} {
		err := oncpu.Run(t, kernels.Groups(1), func(g kernels.Group) { subgroup.OfSize(g, size) })
		assert.ErrorContains(t, err, "the size must be 1, 2, 4, 8, 16 or 32", size)
	}
}
