package language

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

func TestGuardedDivisionsMatchWhereItemsDiverge(t *testing.T) {
	n := len(edges()) * len(edges())
	rig.Agree(t, "DivideInEachItem", kernels.Over(n), edges(), rig.Zeros[[8]divisionResults](n))
}

func TestGuardedDivisionsMatchWhereItemsShareTheOperands(t *testing.T) {
	const items = 19 // A vector of 16 items, and some that are left over.
	grid := kernels.Groups(1).Group(items)
	for _, bits := range []int{7, 15, 31, 63} {
		least := -(uint64(1) << bits)
		for _, y := range []uint64{0, 3, math.MaxUint64, 2 << bits, least} {
			rig.Agree(t, "DivideAlike", grid, least, y, rig.Zeros[[8]divisionResults](items))
			rig.Agree(t, "DivideAlike", grid, ^least, y, rig.Zeros[[8]divisionResults](items))
		}
	}
}

func TestADivisorWhoseLowHalfIsZeroDivides(t *testing.T) {
	const items = 8
	r := rig.Start(t)
	for y, want := range map[int][2]int{1 << 32: {0, 7}, -1 << 32: {0, 7}, math.MinInt: {0, 7}, 2: {3, 1}, -1: {-7, 0}} {
		out := rig.Upload(r, slices.Repeat([][2]int{{99, 99}}, items))
		r.OK(prog.DivideByWide(r.Stream, kernels.Over(items), 7, y, out.Buffer))
		require.Equal(t, slices.Repeat([][2]int{want}, items), out.Contents(r), "7 over %d", y)
	}
}
