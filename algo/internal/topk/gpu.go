package topk

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

const (
	// items is the size of a group.
	items = 256
	// each is the number of a tile's elements that an item holds, and of the bits of a mask of them.
	each = 32
	// Tile is the number of elements from which a GPU's group selects.
	Tile = items * each
	// Most is the number of elements that a group can sort.
	Most = 2048
	// sets is the number of sub-groups whose best keys bound a small selection.
	sets = 16
)

// keyOf gives a better number a greater key. Only floats are ever reversed, and
// adding one then wraps the key of NaN around to zero, so that it is still last.
func keyOf[U call.Bits](o order.Order, bits U) U { return order.Key(o, bits) - U(o.Flip) }

// entry is an element's key and its index.
type entry[U call.Bits] struct {
	key   U
	index uint32
}

// noIndex marks an entry that is behind every element.
const noIndex = ^uint32(0)

func (e entry[U]) ahead(other entry[U]) bool {
	return e.key > other.key || e.key == other.key && e.index < other.index
}

func foremost[U call.Bits](a, b entry[U]) entry[U] {
	if b.ahead(a) {
		return b
	}
	return a
}

// bestOfTiles writes the best of each tile in order. It narrows the tile down to
// at most room candidates, and sorts those. If there are origins, they are the positions of src's elements.
//
//hoist:kernel separate group=256 types=uint8,uint16,uint32,uint64
func bestOfTiles[U call.Bits](g kernels.Group, values []U, positions []int32, src kernels.ReadOnly[U], origins kernels.ReadOnly[int32], p pass, o order.Order, room int32) {
	tiles := uint32(p.tiles())
	row, number := int(uint32(g.ID())/tiles), int(uint32(g.ID())%tiles)
	start := row*p.SrcStride + number*p.Tile
	tile := src[start:][:min(Tile, p.Tile, p.Cols-number*p.Tile)]
	k := min(p.K, len(tile))
	chosen := kernels.PerItem[uint32](g)
	narrow(g, chosen, tile, o, int32(k), room)

	var list [Most]entry[U]
	slot := kernels.PerItem[int32](g)
	countBits(g, slot, chosen)
	count := kernels.ExclusiveScan(g, slot)
	for it := range g.Items() {
		for mask := *chosen.Of(it); mask != 0; mask &= mask - 1 {
			index := bits.TrailingZeros32(mask)*items + it.Local()
			list[*slot.Of(it)] = entry[U]{keyOf(o, tile[index]), uint32(index)}
			*slot.Of(it)++
		}
	}
	sortEntries(g, &list, uint32(count))
	for it := range g.Items() {
		//hoist:unroll 1
		for i := it.Local(); i < k; i += items {
			index := int(list[i].index)
			position := int32(number*p.Tile + index)
			if len(origins) > 0 {
				position = origins[start+index]
			}
			values[row*p.ValueStride+number*p.K+i] = tile[index]
			positions[row*p.PositionStride+number*p.K+i] = position
		}
	}
}

// narrow marks from k to room elements of a tile, all of which are ahead of the others.
// Bit j of an item's mask stands for element j*items + it.Local().
func narrow[U call.Bits](g kernels.Group, chosen kernels.ItemVar[uint32], tile []U, o order.Order, k, room int32) {
	length := int32(len(tile))
	for it := range g.Items() {
		*chosen.Of(it) = maskBelow(it, length)
	}
	if length <= max(room, items) {
		return
	}
	keys := kernels.PerItem[[each]U](g)
	for it := range g.Items() {
		loadKeys(keys.Of(it), tile, it.Local(), o)
	}
	low, high := bounds(g, keys, k)

	// At least k keys reach low, and are chosen. Fewer than k exceed high, and are marked in above.
	// The first probe is low itself, and the second its successor, since that ends a search in many ties.
	above, probed, counts := kernels.PerItem[uint32](g), kernels.PerItem[uint32](g), kernels.PerItem[int32](g)
	for probe, first := low, true; ; first = false {
		for it := range g.Items() {
			*probed.Of(it) = *chosen.Of(it) & maskFrom(keys.Of(it), probe)
		}
		countBits(g, counts, probed)
		count := kernels.Sum(g, counts)
		for it := range g.Items() {
			if count >= k {
				*chosen.Of(it) = *probed.Of(it)
			} else {
				*above.Of(it) = *probed.Of(it)
			}
		}
		switch {
		case count < k:
			high = probe - 1
		case count <= room:
			return
		default:
			low = probe
		}
		if low >= high {
			break
		}
		probe = high - (high-low)/2
		if first {
			probe = low + 1
		}
	}
	dropTies(g, chosen, above, k, room)
}

// loadKeys gives the elements beyond the end of the tile the least key.
func loadKeys[U call.Bits](keys *[each]U, tile []U, at int, o order.Order) {
	// These are the bits of the least integer, or of a NaN.
	last := U(o.Sign | o.Infinity | o.Infinity>>1)
	for j := range each {
		keys[j] = last
	}
	if len(tile) >= Tile {
		whole := (*[Tile]U)(tile)
		for j := range each {
			keys[j] = whole[j*items+at]
		}
	} else {
		for j := range each {
			if i := j*items + at; i < len(tile) {
				keys[j] = tile[i]
			}
		}
	}
	if order.IsFloat[U](o) {
		for j := range each {
			keys[j] = order.FloatKey(o, keys[j]) - U(o.Flip)
		}
	} else {
		for j := range each {
			keys[j] = order.IntegerKey(o, keys[j])
		}
	}
}

// bounds returns a key that at least k reach, and the greatest. If each of k sets
// has a key that reaches some value, so do k keys, and in most data not many more.
func bounds[U call.Bits](g kernels.Group, keys kernels.ItemVar[[each]U], k int32) (low, high U) {
	best := kernels.PerItem[U](g)
	for it := range g.Items() {
		for _, key := range keys.Of(it) {
			*best.Of(it) = max(*best.Of(it), key)
		}
	}
	if k <= sets {
		subgroup.Max(subgroup.OfSize(g, items/sets), best)
	}
	limits := kernels.PerItem[[2]U](g)
	for it := range g.Items() {
		*limits.Of(it) = [2]U{*best.Of(it), *best.Of(it)}
	}
	both := kernels.Reduce(g, limits, func(a, b [2]U) [2]U { return [2]U{min(a[0], b[0]), max(a[1], b[1])} })
	if k > items {
		return 0, both[1]
	}
	return both[0], both[1]
}

// dropTies takes the chosen elements that are not above to be equal, and keeps only enough of the earliest.
func dropTies(g kernels.Group, chosen, above kernels.ItemVar[uint32], k, room int32) {
	kept, counts := kernels.PerItem[uint32](g), kernels.PerItem[int32](g)
	// One more tie adds one to the count, so the search cannot step over the counts from k to room.
	for low, high, end := int32(0), int32(Tile), room; ; end = (low + high) / 2 {
		for it := range g.Items() {
			*kept.Of(it) = *above.Of(it) | *chosen.Of(it)&maskBelow(it, end)
		}
		countBits(g, counts, kept)
		if count := kernels.Sum(g, counts); count < k {
			low = end
		} else if count > room {
			high = end
		} else {
			break
		}
	}
	for it := range g.Items() {
		*chosen.Of(it) = *kept.Of(it)
	}
}

// maskBelow marks the item's elements whose indices are less than end.
func maskBelow(it kernels.Item, end int32) uint32 {
	return 1<<(uint32(end+items-1-int32(it.Local()))/items) - 1
}

// maskFrom marks the keys that reach least.
func maskFrom[U call.Bits](keys *[each]U, least U) (mask uint32) {
	for j, key := range keys {
		if key >= least {
			mask |= 1 << j
		}
	}
	return mask
}

func countBits(g kernels.Group, counts kernels.ItemVar[int32], masks kernels.ItemVar[uint32]) {
	for it := range g.Items() {
		*counts.Of(it) = int32(bits.OnesCount32(*masks.Of(it)))
	}
}

// sortEntries is Batcher's bitonic sort, in the form in which every exchange
// moves the better entry forwards, so that those beyond n can be left out.
func sortEntries[U call.Bits](g kernels.Group, list *[Most]entry[U], n uint32) {
	for run := uint32(1); run < n; run *= 2 {
		// The first step of a merge mirrors the second run.
		for gap, partner := run, 2*run-1; gap > 0; gap, partner = gap/2, gap/2 {
			for it := range g.Items() {
				//hoist:unroll 1
				for pair := uint32(it.Local()); 2*pair < n+gap; pair += items {
					front := pair + pair&^(gap-1)
					if back := front ^ partner; back < n {
						a, b := &list[front%Most], &list[back%Most]
						if b.ahead(*a) {
							*a, *b = *b, *a
						}
					}
				}
			}
		}
	}
}
