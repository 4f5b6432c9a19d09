package topk

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// lanes is the number of items that share a short row.
const lanes = 8

// short reports whether reading each row K times is quicker than giving it a whole group.
// That takes longer for one row, but leaves no items idle if there are many.
func short(c *call.Call, p pass) bool {
	reads := 128
	if p.Rows > 16*c.Units {
		reads = Tile
	}
	return p.Cols <= min(Tile/4, reads/p.K)
}

// bestOfShortRows reads a row once for each result, to find the best element behind the last.
//
//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func bestOfShortRows[U call.Bits](g kernels.Group, values []U, positions []int32, src kernels.ReadOnly[U], p pass, o order.Order) {
	best, last := kernels.PerItem[entry[U]](g), kernels.PerItem[entry[U]](g)
	rowOf := func(it kernels.Item) int { return g.ID()*(items/lanes) + it.Local()/lanes }
	for i := range p.K {
		for it := range g.Items() {
			row := src[min(rowOf(it), p.Rows-1)*p.SrcStride:][:p.Cols]
			next := entry[U]{0, noIndex}
			//hoist:unroll 1
			for j := it.Local() % lanes; j < len(row); j += lanes {
				if e := (entry[U]{keyOf(o, row[j]), uint32(j)}); i == 0 || last.Of(it).ahead(e) {
					next = foremost(next, e)
				}
			}
			*best.Of(it) = next
		}
		subgroup.Reduce(subgroup.OfSize(g, lanes), best, foremost)
		for it := range g.Items() {
			*last.Of(it) = *best.Of(it)
			if row := rowOf(it); row < p.Rows && it.Local()%lanes == 0 {
				// Only data that changes meanwhile can leave no element to find.
				index := min(int(best.Of(it).index), p.Cols-1)
				values[row*p.ValueStride+i] = src[row*p.SrcStride+index]
				positions[row*p.PositionStride+i] = int32(index)
			}
		}
	}
}
