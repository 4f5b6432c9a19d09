package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/images"
)

// startBounded returns kernels that have a .maxntid, on a device that allows
// 256 items in a group, and 64 along the third axis.
func startBounded(t *testing.T, file string, format images.Format) (*rig, *Handle) {
	t.Helper()
	r := start(t)
	r.gpu.format = format
	r.dev.Props.MaxGroupSize = [3]int{1024, 1024, 64}
	r.dev.Traits.GroupItems = 256
	return r, r.load(r.fromFile("features/images/" + file))
}

func (r *rig) groupOf(b *Bound, spec Spec) [3]int {
	r.Helper()
	_, size, err := b.geometry(&spec)
	require.NoError(r, err)
	return size
}

func TestTheLargestGroupOfAnImageIsItsDefault(t *testing.T) {
	for file, format := range map[string]images.Format{"bounded.ptx": images.PTX, "bounded.cubin": images.Cubin} {
		r, h := startBounded(t, file, format)
		for name, want := range map[string][3]int{"row": {96, 1, 1}, "block": {8, 4, 2}} {
			b := r.bind(h, name)
			for _, spec := range []Spec{
				{Unit: Items, Extent: [3]int{1, 1, 1}},
				{Unit: Items, Extent: [3]int{1000, 30, 1}},
				{Unit: Groups, Extent: [3]int{5, 2, 1}},
				{Unit: Groups, Extent: [3]int{5, 1, 1}, ThreadLimit: 96},
				{Unit: Teams, Extent: [3]int{5, 1, 1}},
				{Unit: Teams, Extent: [3]int{0, 1, 1}},
			} {
				assert.Equal(t, want, r.groupOf(b, spec), "%s in %s, %+v", name, file, spec)
			}
			assert.Equal(t, itemsOf(want), b.Preferred())
			assert.Zero(t, b.Limits.Required)
		}
		groups, _, err := r.bind(h, "block").geometry(&Spec{Unit: Items, Extent: [3]int{17, 8, 1}})
		require.NoError(t, err)
		assert.Equal(t, [3]int{3, 2, 1}, groups)
	}
}

func TestAStatedGroupMayHaveAnyShapeWithinTheLargest(t *testing.T) {
	r, h := startBounded(t, "bounded.ptx", images.PTX)
	row := r.bind(h, "row")
	spec := Spec{Unit: Groups, Extent: [3]int{1, 1, 1}}
	for _, spec.Group = range [][3]int{{1, 1, 1}, {96, 1, 1}, {8, 12, 1}} {
		assert.Equal(t, spec.Group, r.groupOf(row, spec))
	}
	spec.Group = [3]int{97, 1, 1}
	_, _, err := row.geometry(&spec)
	assert.ErrorContains(t, err, "the group has 97 items")
	assert.ErrorContains(t, err, "the kernel allows 96, since its .maxntid is [96 1 1]")
}

func TestAThreadLimitBelowTheLargestGroupStillHolds(t *testing.T) {
	r, h := startBounded(t, "bounded.ptx", images.PTX)
	row := r.bind(h, "row")
	for _, unit := range []Unit{Groups, Teams} {
		assert.Equal(t, [3]int{32, 1, 1}, r.groupOf(row, Spec{Unit: unit, Extent: [3]int{4, 1, 1}, ThreadLimit: 32}))
	}
	r.dev.Engine.Limits.Threads.Store(16)
	assert.Equal(t, [3]int{16, 1, 1}, r.groupOf(row, Spec{Unit: Groups, Extent: [3]int{4, 1, 1}}))
	assert.Equal(t, 16, row.Preferred())
}

func TestALargestGroupThatTheDeviceCannotRunIsNoDefault(t *testing.T) {
	r, h := startBounded(t, "bounded.ptx", images.PTX)
	for _, name := range []string{"large", "beyond"} {
		size := r.groupOf(r.bind(h, name), Spec{Unit: Groups, Extent: [3]int{4, 1, 1}, ThreadLimit: 1024})
		assert.Equal(t, map[string][3]int{"large": {256, 1, 1}, "beyond": {128, 1, 1}}[name], size, name)
	}
}
