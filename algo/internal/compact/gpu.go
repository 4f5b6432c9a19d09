package compact

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/chain"
	"github.com/hoist-gpu/hoist/algo/internal/order"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	// share is the number of neighbouring elements that an item has.
	share = 16
	// Tile is the number of elements that a GPU's group takes.
	Tile = share * chain.Items
)

// portion is an item's elements, with a bit for each that is kept.
type portion[U any] struct {
	elements [share]U
	kept     uint32
}

// load returns an item's elements of the tile that src starts with. Those beyond the end are zero.
func load[U any](src []U, it kernels.Item) (elements [share]U) {
	at := share * it.Local()
	if at+share <= len(src) {
		return [share]U(src[at:])
	}
	for i := range share {
		if at+i < len(src) {
			elements[i] = src[at+i]
		}
	}
	return elements
}

func maskOf(flags [share]uint8) (mask uint32) {
	for i, flag := range flags {
		if flag != 0 {
			mask |= 1 << i
		}
	}
	return mask
}

// ranks returns how many elements the items before each one keep, and how many all do.
func ranks[U any](g kernels.Group, own kernels.ItemVar[portion[U]]) (kernels.ItemVar[uint32], uint32) {
	rank := kernels.PerItem[uint32](g)
	for it := range g.Items() {
		*rank.Of(it) = uint32(bits.OnesCount32(own.Of(it).kept))
	}
	return rank, kernels.ExclusiveScan(g, rank)
}

// stage puts the elements that have a bit in mask side by side, so that the group can store them in whole lines.
func (p *portion[U]) stage(staged *[Tile]U, mask, at uint32) {
	for i, v := range p.elements {
		if mask>>i&1 != 0 {
			staged[at%Tile] = v
			at++
		}
	}
}

func store[U any](g kernels.Group, dst []U, staged *[Tile]U, from, n uint32) {
	dst = dst[:n]
	for it := range g.Items() {
		//hoist:unroll 4
		for i := uint32(it.Local()); i < n; i += chain.Items {
			dst[i] = staged[(from+i)%Tile]
		}
	}
}

// With 40 registers, six groups share a compute unit, and enough of them load while others wait.
//
//hoist:kernel separate registers=40 types=uint8,uint16,uint32
func keepNarrow[U call.Bits](g kernels.Group, dst []U, count []int32, src []U, flags []uint8, state []uint64, partition bool) {
	keepFlagged(g, dst, count, src, flags, state, partition)
}

//hoist:kernel separate
func keepWide(g kernels.Group, dst []uint64, count []int32, src []uint64, flags []uint8, state []uint64, partition bool) {
	keepFlagged(g, dst, count, src, flags, state, partition)
}

// keepFlagged finds the number of all flags in count, if it partitions more than one tile.
func keepFlagged[U call.Bits](g kernels.Group, dst []U, count []int32, src []U, flags []uint8, state []uint64, partition bool) {
	var staged [Tile]U
	tile := chain.Ticket(g, state)
	own := kernels.PerItem[portion[U]](g)
	for it := range g.Items() {
		tileFlags, tileSrc := flags[tile*Tile:], src[tile*Tile:]
		// The elements are asked for first, and arrive while the item waits for its flags.
		own.Of(it).elements = load(tileSrc, it)
		own.Of(it).kept = maskOf(load(tileFlags, it))
	}
	rank, kept := ranks(g, own)
	for it := range g.Items() {
		p := own.Of(it)
		p.stage(&staged, p.kept, *rank.Of(it))
		if partition {
			p.stage(&staged, ^p.kept, kept+uint32(share*it.Local())-*rank.Of(it))
		}
	}
	before := chain.Before(g, state, tile, kept)
	store(g, dst[before:], &staged, 0, kept)
	if tile == g.Count()-1 && (tile == 0 || !partition) {
		count[0] = int32(before + kept)
	}
	if partition {
		others := uint32(min(Tile, len(src)-tile*Tile)) - kept
		store(g, dst[int(count[0])+tile*Tile-int(before):], &staged, kept, others)
	}
}

// countFlags adds the number of flags that are set to count[0].
//
//hoist:kernel separate group=256
func countFlags(g kernels.Group, count []int32, flags []uint8) {
	set := kernels.PerItem[int32](g)
	for it := range g.Items() {
		for from := g.ID() * Tile; from < len(flags); from += g.Count() * Tile {
			*set.Of(it) += int32(bits.OnesCount32(maskOf(load(flags[from:], it))))
		}
	}
	kernels.AtomicAdd(&count[0], kernels.Sum(g, set))
}

// firstsOf returns a bit for each of an item's keys that starts a run. The first of them is keys[at].
func firstsOf[U call.Bits](o order.Order, own *[share]U, keys []U, at int) (mask uint32) {
	if at >= len(keys) {
		return 0
	}
	last := order.Key(o, keys[max(at-1, 0)])
	for i, v := range own {
		key := order.Key(o, v)
		if key != last || at+i == 0 {
			mask |= 1 << i
		}
		last = key
	}
	return mask & (1<<uint(min(share, len(keys)-at)) - 1)
}

//hoist:kernel separate types=uint8,uint16,uint32,uint64
func keepFirsts[U call.Bits](g kernels.Group, dst []U, offsets, count []int32, keys []U, state []uint64, o order.Order) {
	tile := chain.Ticket(g, state)
	own := kernels.PerItem[portion[U]](g)
	for it := range g.Items() {
		p := own.Of(it)
		p.elements = load(keys[tile*Tile:], it)
		p.kept = firstsOf(o, &p.elements, keys, tile*Tile+share*it.Local())
	}
	rank, kept := ranks(g, own)
	var staged [Tile]U
	for it := range g.Items() {
		own.Of(it).stage(&staged, own.Of(it).kept, *rank.Of(it))
	}
	before := chain.Before(g, state, tile, kept)
	store(g, dst[before:], &staged, 0, kept)
	if len(offsets) > 0 {
		for it := range g.Items() {
			run := before + *rank.Of(it)
			for left := own.Of(it).kept; left != 0; left &= left - 1 {
				offsets[run] = int32(tile*Tile + share*it.Local() + bits.TrailingZeros32(left))
				run++
			}
		}
	}
	if tile == g.Count()-1 {
		endRuns(offsets, count, int(before+kept), len(keys))
	}
}

func endRuns(offsets, count []int32, runs, keys int) {
	count[0] = int32(runs)
	if len(offsets) > 0 {
		offsets[runs] = int32(keys)
	}
}
