package histogram

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

const (
	items = 256
	// loads is the number of wide loads that an item makes before it uses any.
	loads = 4
	// Tile is the number of elements that a GPU's group takes at a time. Four bytes count as one.
	Tile = items * loads * 4
	// LoneTiles is the most tiles that are left to one group.
	LoneTiles = 3
	// Neighbouring items count in different copies of a bin, up to one for each bank
	// of group memory. With that many, no input makes an item wait for its neighbours.
	banks = 32
	// Counters is the number that a group has in its memory. More bins than that are counted in place.
	Counters = 256 * banks
)

// countBytes counts each of the 256 values, and only then finds their bins. Its input is head,
// words and tail, since whole words are much cheaper to load. The two ends have under four bytes each.
//
//hoist:kernel separate group=256
func countBytes(g kernels.Group, counts []int32, head kernels.ReadOnly[uint8], words kernels.ReadOnly[uint32], tail kernels.ReadOnly[uint8],
	bins integerBins, alone bool) {
	if alone {
		clear(counts)
	}
	var counters [Counters]int32
	for it := range g.Items() {
		bank := uint32(it.Local()) % banks
		add := func(v uint8) { kernels.AtomicAdd(&counters[uint32(v)*banks+bank], 1) }
		each(g, it, words, func(word uint32) {
			for i := range 4 {
				add(uint8(word >> (8 * i)))
			}
		})
		if it.Global() < len(head) {
			add(head[it.Global()])
		}
		if it.Global() < len(tail) {
			add(tail[it.Global()])
		}
	}
	for it := range g.Items() {
		total := sumOfCopies(&counters, uint32(it.Local()), banks)
		if d := distance(bins.First, uint8(it.Local())); total != 0 && d <= bins.Span {
			kernels.AtomicAdd(&counts[min(bins.bin(d), uint64(len(counts)-1))], total)
		}
	}
}

//hoist:kernel separate group=256 types=uint16,uint32,uint64
func countIntegers[U call.Bits](g kernels.Group, counts []int32, src kernels.ReadOnly[U], bins integerBins, alone bool) {
	count(g, counts, src, alone, func(v U) (uint32, bool) {
		d := distance(bins.First, v)
		return uint32(bins.bin(d)), d <= bins.Span
	})
}

//hoist:kernel separate group=256 types=float32,float64
func countFloats[F float](g kernels.Group, counts []int32, src kernels.ReadOnly[F], bins floatBins[F], alone bool) {
	count(g, counts, src, alone, func(v F) (uint32, bool) {
		return uint32(place(F(v*bins.Unit), bins.Origin, bins.Slope, bins.Offset)), v >= bins.First && v <= bins.Last
	})
}

// count takes a bin beyond the last for the last.
func count[T any](g kernels.Group, counts []int32, src []T, alone bool, binOf func(T) (bin uint32, inRange bool)) {
	if alone {
		clear(counts)
	}
	last, copies := uint32(len(counts)-1), uint32(banks)
	for copies > 0 && len(counts)*int(copies) > Counters {
		copies /= 2
	}
	var counters [Counters]int32
	for it := range g.Items() {
		own := uint32(it.Local()) & (copies - 1)
		each(g, it, src, func(v T) {
			bin, inRange := binOf(v)
			bin = min(bin, last)
			switch {
			case !inRange:
			case copies > 0:
				kernels.AtomicAdd(&counters[(bin*copies+own)%Counters], 1)
			default:
				kernels.AtomicAdd(&counts[bin], 1)
			}
		})
	}
	if copies == 0 {
		return
	}
	for it := range g.Items() {
		//hoist:unroll 1
		for bin := it.Local(); bin < len(counts); bin += items {
			if total := sumOfCopies(&counters, uint32(bin), copies); total != 0 {
				kernels.AtomicAdd(&counts[bin], total)
			}
		}
	}
}

// sumOfCopies starts at another copy for each bin, so that neighbouring items read different banks.
func sumOfCopies(counters *[Counters]int32, bin, copies uint32) (total int32) {
	//hoist:unroll 4
	for i := range copies {
		total += counters[(bin*copies+(bin+i)&(copies-1))%Counters]
	}
	return total
}

// each calls f with an item's share of src.
func each[T any](g kernels.Group, it kernels.Item, src []T, f func(T)) {
	whole := len(src) &^ (Tile - 1)
	//hoist:unroll 1
	for tile := g.ID(); tile*Tile < whole; tile += g.Count() {
		part := src[tile*Tile:][:Tile]
		var loaded [loads][4]T
		for i := range loads {
			loaded[i] = [4]T(part[4*(i*items+it.Local()):])
		}
		for i := range 4 * loads {
			f(loaded[i/4][i%4])
		}
	}
	//hoist:unroll 1
	for at := whole + it.Global(); at < len(src); at += g.Count() * items {
		f(src[at])
	}
}
