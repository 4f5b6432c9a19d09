package radix

import "github.com/hoist-gpu/hoist/kernels"

// A tile announces a word for each digit, twice. The word starts as zero. It then
// becomes one more than the number of the tile's keys with that digit, and at last
// final plus the place in dst after them.
const final = 1 << 31

// window is the number of earlier tiles whose words an item reads at once.
const window = 2

// announce makes a tile's first announcement, which for the first tile is final.
func announce(g kernels.Group, p pass, tile int, counts kernels.ItemVar[uint32]) {
	words := kernels.PerItem[uint32](g)
	if tile == 0 {
		for it := range g.Items() {
			*words.Of(it) = p.totals[it.Local()]
		}
		kernels.ExclusiveScan(g, words)
	}
	for it := range g.Items() {
		word := 1 + *counts.Of(it)
		if tile == 0 {
			word = final | (*words.Of(it) + *counts.Of(it))
		}
		kernels.AtomicStore(&p.announced[tile*digitValues+it.Local()], word)
	}
}

// lookBack returns the place in dst of the tile's first key with a digit, of which it has count.
func lookBack(g kernels.Group, p pass, tile, digit int, count uint32) (place uint32) {
	own := &p.announced[tile*digitValues+digit]
	if tile == 0 {
		return (kernels.AtomicLoad(own) - count) &^ final
	}
	// The first tile's word is final, so the search ends there at the latest.
	wordOf := func(tile int) *uint32 { return &p.announced[uint32(max(tile, 0)*digitValues+digit)] }
	for earlier, found := tile-1, false; !found && earlier >= 0; earlier -= window {
		var words [window]uint32
		for i := range words {
			words[i] = kernels.AtomicLoad(wordOf(earlier - i))
		}
		for i, word := range words {
			if found {
				continue
			}
			if word == 0 {
				word = kernels.WaitWhile(g, wordOf(earlier-i), 0)
			}
			found = word >= final
			place += word - 1
		}
	}
	place = (place + 1) &^ final
	kernels.AtomicStore(own, final|(place+count))
	return place
}
