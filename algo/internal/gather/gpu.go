package gather

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	items = 256
	// An item makes all of its loads before any store, so that they are in flight together.
	each = 4
	// Tile is the number of elements that a GPU's group moves.
	Tile = each * items
)

//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func gatherTiles[U call.Bits](g kernels.Group, dst, src []U, indices []int32) {
	for it := range g.Items() {
		first := g.ID()*Tile + it.Local()
		var values [each]U
		for k, index := range load(indices, first) {
			values[k] = src[index]
		}
		for k, v := range values {
			if i := first + k*items; i < len(dst) {
				dst[i] = v
			}
		}
	}
}

// scatterTiles needs no atomics for indices that repeat, since a GPU stores an element whole.
//
//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func scatterTiles[U call.Bits](g kernels.Group, dst, src []U, indices []int32) {
	for it := range g.Items() {
		first := g.ID()*Tile + it.Local()
		values := load(src, first)
		for k, index := range load(indices, first) {
			if first+k*items < len(src) {
				dst[index] = values[k]
			}
		}
	}
}

// load returns an item's elements. The last of all stands in for those beyond the end, which saves a branch for each.
func load[T any](all []T, first int) (own [each]T) {
	for k := range own {
		own[k] = all[min(first+k*items, len(all)-1)]
	}
	return own
}
