package search

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
)

const items = 256

//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func searchKeys[U call.Bits](g kernels.Group, positions []int32, sorted, keys []U, o order.Order, upper bool) {
	for it := range g.Items() {
		i := it.Global()
		if i >= len(keys) {
			continue
		}
		key := order.Key(o, keys[i])
		// The result is one of the n positions that start at first.
		first := uint32(0)
		for n := uint32(len(sorted)) + 1; n > 1; n -= n / 2 {
			if v := order.Key(o, sorted[first+n/2-1]); v < key || upper && v == key {
				first += n / 2
			}
		}
		positions[i] = int32(first)
	}
}
