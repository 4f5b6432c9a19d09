package radix

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/subgroup"
)

// A pass on a GPU follows Adinets and Merrill's Onesweep. Each group sorts a tile by
// one digit in its memory, learns from the tiles before it where each digit's keys
// go, and stores them there.

const (
	// A group has an item for each value of a digit.
	items = digitValues
	lanes = 32
	teams = items / lanes
	// mostRounds bounds the keys of an item.
	mostRounds = 32
)

// rounds returns how many keys an item takes, if a key and its value have so many bits together.
// They are as many as fit 48 KiB of the group's memory, or else the item's registers.
func rounds(bits int) int {
	switch bits {
	case 32:
		return 32
	case 64:
		return 18
	case 96:
		return 12
	}
	return 9
}

// pass is what a launch needs to know, beside the keys and values.
type pass struct {
	// totals has the number of all keys with each digit. tickets has one element, and announced a word for each tile and digit.
	totals, tickets, announced []uint32
	order                      order.Order
	shift                      uint32
}

//hoist:kernel separate group=256 registers=80 types=uint32,uint64
func moveKeys[K call.Bits](g kernels.Group, dst, src []K, p pass) {
	moveTile[K, K](g, dst, src, nil, nil, p, rounds(call.BitsOf[K]()), false)
}

// movePairs takes each key's position for its value, if srcValues is empty.
//
//hoist:kernel separate group=256 registers=80 types=(uint32,uint32),(uint32,uint64),(uint64,uint32),(uint64,uint64)
func movePairs[K, V call.Bits](g kernels.Group, dst, src []K, dstValues, srcValues []V, p pass) {
	moveTile(g, dst, src, dstValues, srcValues, p, rounds(call.BitsOf[K]()+call.BitsOf[V]()), true)
}

func moveTile[K, V call.Bits](g kernels.Group, dst, src []K, dstValues, srcValues []V, p pass, rounds int, pairs bool) {
	tile := int(kernels.AtomicAdd(&p.tickets[0], 1))
	size := rounds * items
	src = src[tile*size:]
	n := uint32(min(size, len(src)))

	// places counts each team's keys by digit, and then says where in the sorted tile its next goes.
	var places [teams][digitValues]uint32
	keys, digits := kernels.PerItem[[mostRounds]K](g), kernels.PerItem[packedDigits](g)
	for it := range g.Items() {
		load(keys.Of(it), src, firstOf(it, rounds), rounds)
		*digits.Of(it) = digitsOf(keys.Of(it), p, firstOf(it, rounds), n, rounds)
		for round := range rounds {
			kernels.AtomicAdd(&places[it.Local()/lanes][digits.Of(it).at(round)], 1)
		}
	}
	counts, starts := placeDigits(g, &places)
	announce(g, p, tile, counts)

	sorted, sortedValues := make([]K, size), make([]V, size)
	values := kernels.PerItem[[mostRounds]V](g)
	if pairs {
		for it := range g.Items() {
			loadValues(values.Of(it), srcValues, tile*size, firstOf(it, rounds), rounds)
		}
	}
	//hoist:unroll
	for round := range rounds {
		place := takePlaces(g, &places, digits, round)
		for it := range g.Items() {
			at := min(*place.Of(it), uint32(size-1))
			sorted[at] = keys.Of(it)[round]
			if pairs {
				sortedValues[at] = values.Of(it)[round]
			}
		}
	}

	// offsets leads from a place in the sorted tile to one in dst.
	var offsets [digitValues]uint32
	for it := range g.Items() {
		offsets[it.Local()] = lookBack(g, p, tile, it.Local(), *counts.Of(it)) - *starts.Of(it)
	}
	store := func(keyOf func(order.Order, K) K) {
		for it := range g.Items() {
			//hoist:unroll 4
			for i := uint32(it.Local()); i < min(n, uint32(size)); i += items {
				key := sorted[i]
				to := offsets[uint8(keyOf(p.order, key)>>(p.shift%uint32(call.BitsOf[K]())))] + i
				dst[to] = key
				if pairs {
					dstValues[to] = sortedValues[i]
				}
			}
		}
	}
	if order.IsFloat[K](p.order) {
		store(order.FloatKey[K])
	} else {
		store(order.IntegerKey[K])
	}
}

// firstOf returns the position in its tile of an item's first key. A team has
// neighbouring keys, of which it takes one for each lane in each round.
func firstOf(it kernels.Item, rounds int) int {
	return it.Local()/lanes*lanes*rounds + it.Local()%lanes
}

// load reads an item's elements of the tile that src starts with. It leaves those beyond the end alone.
func load[T any](own *[mostRounds]T, src []T, first, rounds int) {
	if len(src) >= rounds*items {
		for round := range rounds {
			own[round] = src[first+round*lanes]
		}
		return
	}
	for round := range rounds {
		if at := first + round*lanes; at < len(src) {
			own[round] = src[at]
		}
	}
}

func loadValues[V call.Bits](own *[mostRounds]V, src []V, start, first, rounds int) {
	if len(src) > 0 {
		load(own, src[start:], first, rounds)
		return
	}
	for round := range rounds {
		own[round] = V(start + first + round*lanes)
	}
}

// packedDigits has four to a word, which spares registers.
type packedDigits [mostRounds / 4]uint32

func (d *packedDigits) at(round int) uint8 { return uint8(d[round/4] >> (round % 4 * digitBits)) }

func (d *packedDigits) add(round int, digit uint8) {
	d[round/4] |= uint32(digit) << (round % 4 * digitBits)
}

// digitsOf gives the greatest digit to what lies beyond a tile's n keys, which puts that last.
func digitsOf[K call.Bits](keys *[mostRounds]K, p pass, first int, n uint32, rounds int) (digits packedDigits) {
	shift := p.shift % uint32(call.BitsOf[K]())
	if order.IsFloat[K](p.order) {
		for round := range rounds {
			digits.add(round, uint8(order.FloatKey(p.order, keys[round])>>shift))
		}
	} else {
		for round := range rounds {
			digits.add(round, uint8(order.IntegerKey(p.order, keys[round])>>shift))
		}
	}
	if n < uint32(rounds*items) {
		for round := range rounds {
			if uint32(first+round*lanes) >= n {
				digits.add(round, digitValues-1)
			}
		}
	}
	return digits
}

// placeDigits turns the teams' counts into places. Each item gets the number of
// the tile's keys that have its digit, and the place of the first.
func placeDigits(g kernels.Group, places *[teams][digitValues]uint32) (counts, starts kernels.ItemVar[uint32]) {
	counts, starts = kernels.PerItem[uint32](g), kernels.PerItem[uint32](g)
	for it := range g.Items() {
		for team := range teams {
			*counts.Of(it) += places[team][it.Local()]
		}
		*starts.Of(it) = *counts.Of(it)
	}
	kernels.ExclusiveScan(g, starts)
	for it := range g.Items() {
		next := *starts.Of(it)
		for team := range teams {
			count := places[team][it.Local()]
			places[team][it.Local()] = next
			next += count
		}
	}
	return counts, starts
}

// takePlaces returns the place in the sorted tile of each item's key of one round.
// Of the lanes that have one digit, the last takes places for all.
func takePlaces(g kernels.Group, places *[teams][digitValues]uint32, digits kernels.ItemVar[packedDigits], round int) kernels.ItemVar[uint32] {
	peers := peersOf(g, digits, round)
	place, last := kernels.PerItem[uint32](g), kernels.PerItem[int](g)
	ahead := kernels.PerItem[uint32](g)
	for it := range g.Items() {
		lane := it.Local() % lanes
		*ahead.Of(it) = uint32(bits.OnesCount32(*peers.Of(it) & (1<<lane - 1)))
		*last.Of(it) = (bits.Len32(*peers.Of(it)) - 1) & (lanes - 1)
		if lane == *last.Of(it) {
			*place.Of(it) = kernels.AtomicAdd(&places[it.Local()/lanes][digits.Of(it).at(round)], *ahead.Of(it)+1)
		}
	}
	subgroup.Shuffle(subgroup.Of(g), place, last)
	for it := range g.Items() {
		*place.Of(it) += *ahead.Of(it)
	}
	return place
}

// peersOf returns a bit for each lane that has the item's digit. A vote on each
// of the digit's bits is quicker than subgroup.Match, when most lanes differ.
func peersOf(g kernels.Group, digits kernels.ItemVar[packedDigits], round int) kernels.ItemVar[uint32] {
	peers, votes, set := kernels.PerItem[uint32](g), kernels.PerItem[uint32](g), kernels.PerItem[bool](g)
	for it := range g.Items() {
		*peers.Of(it) = ^uint32(0)
	}
	//hoist:unroll
	for bit := range digitBits {
		for it := range g.Items() {
			*set.Of(it) = digits.Of(it)[round/4]&(1<<(round%4*digitBits+bit)) != 0
		}
		subgroup.Ballot(subgroup.Of(g), votes, set)
		for it := range g.Items() {
			alike := *votes.Of(it)
			if !*set.Of(it) {
				alike = ^alike
			}
			*peers.Of(it) &= alike
		}
	}
	return peers
}
