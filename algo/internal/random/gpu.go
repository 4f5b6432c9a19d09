package random

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/philox"
)

const (
	items = 256
	// An item makes several quads, which share the work on the key.
	each = 4
	// Tile is the number of elements that a GPU's group fills.
	Tile = 4 * each * items
)

//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64,float32,float64
func uniformTiles[T call.Addend](g kernels.Group, dst []T, seed, offset uint64) {
	fillTile(g, dst, seed, offset, philox.Uniform4[T])
}

//hoist:kernel separate group=256 types=float32,float64
func normalTiles[T float](g kernels.Group, dst []T, seed, offset uint64) {
	fillTile(g, dst, seed, offset, philox.Normal4[T])
}

func fillTile[T any](g kernels.Group, dst []T, seed, offset uint64, draw func(seed, quad uint64) [4]T) {
	for it := range g.Items() {
		//hoist:unroll 1
		for k := range each {
			quad := (g.ID()*each+k)*items + it.Local()
			if at := 4*quad - int(offset%4); at < len(dst) {
				store(dst, at, draw(seed, offset/4+uint64(quad)))
			}
		}
	}
}
