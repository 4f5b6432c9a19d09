package topk

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
)

// mergeRuns gives each element an item, which finds its place by a binary search of the tile's other run.
//
//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func mergeRuns[U call.Bits](g kernels.Group, values []U, positions []int32, src kernels.ReadOnly[U], origins kernels.ReadOnly[int32], p pass, o order.Order) {
	groups := uint32((p.Cols-1)/items + 1)
	row, first := int(uint32(g.ID())/groups), int(uint32(g.ID())%groups)*items
	for it := range g.Items() {
		col := first + it.Local()
		if col >= p.Cols {
			continue
		}
		number := int(uint32(col) / uint32(p.Tile))
		tile := src[row*p.SrcStride+number*p.Tile:][:min(p.Tile, p.Cols-number*p.Tile)]
		index := col - number*p.Tile
		second := index >= p.Run
		place, other := index, tile[min(p.Run, len(tile)):]
		if second {
			place, other = index-p.Run, tile[:p.Run]
		}
		key := keyOf(o, tile[index])
		low, high := 0, len(other)
		for low < high {
			middle := int(uint(low+high) / 2)
			if rival := keyOf(o, other[middle]); rival > key || rival == key && second {
				low = middle + 1
			} else {
				high = middle
			}
		}
		place += low
		if place < p.K {
			values[row*p.ValueStride+number*p.K+place] = tile[index]
			positions[row*p.PositionStride+number*p.K+place] = origins[row*p.SrcStride+col]
		}
	}
}
