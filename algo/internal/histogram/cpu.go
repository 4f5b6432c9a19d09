package histogram

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// gap keeps the workers' tallies on different cache lines.
const gap = 32

// onCPU gives each worker a tally of its own, and then adds them up. A lone worker's is counts.
func onCPU(c *call.Call, name string, tally any, counts memory.Buffer[int32], src any, n int, bins any) {
	// A worker must have more to count than to clear and add.
	parts := max(1, min(c.Parts(n), n/counts.Len()/2))
	if parts == 1 {
		call.Run(c, name, tally, 1, counts, src, bins)
		return
	}
	tallies := call.Temp[int32](c, parts*(counts.Len()+gap))
	call.Run(c, name, tally, parts, tallies, src, bins)
	call.Run(c, "addTallies", addTallies, c.Parts(tallies.Len()), counts, tallies)
}

// shareOf returns a worker's tally, which it clears, and its part of src.
func shareOf[T any](g kernels.Group, tallies []int32, src []T) (tally []int32, part []T) {
	tally = tallies
	if g.Count() > 1 {
		each := len(tallies) / g.Count()
		tally = tallies[g.ID()*each:][:each-gap]
	}
	clear(tally)
	from, to := call.Share(g, len(src))
	return tally, src[from:to]
}

func addTallies(g kernels.Group, counts, tallies []int32) {
	from, to := call.Share(g, len(counts))
	own := counts[from:to]
	clear(own)
	for ; len(tallies) > 0; tallies = tallies[len(counts)+gap:] {
		for i, n := range tallies[from:to] {
			own[i] += n
		}
	}
}

// add counts in the last bin what rounding has taken beyond it.
func add(tally []int32, bin uint64, n int32) {
	if bin < uint64(len(tally)) {
		tally[bin] += n
	} else {
		tally[len(tally)-1] += n
	}
}

// Go compiles a generic function in the package that settles its types, and there it cannot
// inline this package's plain functions, such as add. So the next two settle the types here.

// floatTally returns the function that counts floats of that many bytes.
//
//go:noinline
func floatTally(size int) any {
	if size == 4 {
		return tallyFloats[float32]
	}
	return tallyFloats[float64]
}

// integerTally returns the function that counts the bits of integers of that many bytes.
//
//go:noinline
func integerTally(size int) any {
	switch size {
	case 1:
		return tallyBytes
	case 2:
		return tallyIntegers[uint16]
	case 4:
		return tallyIntegers[uint32]
	}
	return tallyIntegers[uint64]
}

// tallyBytes counts in four tables, so that equal neighbours do not wait for one another.
func tallyBytes(g kernels.Group, tallies []int32, src []uint8, bins integerBins) {
	tally, src := shareOf(g, tallies, src)
	var seen [4][256]int32
	for ; len(src) >= 4; src = src[4:] {
		seen[0][src[0]]++
		seen[1][src[1]]++
		seen[2][src[2]]++
		seen[3][src[3]]++
	}
	for _, v := range src {
		seen[0][v]++
	}
	for v := range 256 {
		if d := distance(bins.First, uint8(v)); d <= bins.Span {
			add(tally, bins.bin(d), seen[0][v]+seen[1][v]+seen[2][v]+seen[3][v])
		}
	}
}

func tallyIntegers[U call.Bits](g kernels.Group, tallies []int32, src []U, bins integerBins) {
	tally, src := shareOf(g, tallies, src)
	first, span := bins.First, bins.Span
	// These are forms of bins.bin, which is too large to be inlined.
	switch {
	case bins.Slope == fixed{1}:
		offset := bins.Offset[0]
		for _, v := range src {
			if d := distance(first, v); d <= span {
				add(tally, offset+d, 1)
			}
		}
	case !bins.Wide && bins.Slope[0] == 0 && bins.Offset == fixed{}:
		slope := bins.Slope[1]
		for _, v := range src {
			if d := distance(first, v); d <= span {
				bin, _ := bits.Mul64(d, slope)
				add(tally, bin, 1)
			}
		}
	case !bins.Wide:
		for _, v := range src {
			if d := distance(first, v); d <= span {
				add(tally, bins.withCarry(d, 0), 1)
			}
		}
	case bins.Slope[0] == 0 && bits.LeadingZeros64(bins.Slope[1]) >= 10:
		tallyBroad(tally, src, &bins)
	default:
		for _, v := range src {
			if d := distance(first, v); d <= span {
				carried := carry(d, bins.Slope[2], bins.Offset[2], carry(d, bins.Slope[3], bins.Offset[3], 0))
				add(tally, bins.withCarry(d, carried), 1)
			}
		}
	}
}

// tallyBroad is for bins that hold a thousand integers or more. One product
// then settles the bin of nearly all, and only those just below an edge need three.
func tallyBroad[U call.Bits](tally []int32, src []U, bins *integerBins) {
	// The estimate has this many bits after the point, and is less than three of the last too low.
	point := min(32, bits.LeadingZeros64(bins.Slope[1])) & 63
	slope := bins.Slope[1]<<point | bins.Slope[2]>>(64-point)
	offset := bins.Offset[0]<<point | bins.Offset[1]>>(64-point)
	first, span := bins.First, bins.Span
	for _, v := range src {
		if d := distance(first, v); d <= span {
			estimate, _ := bits.Mul64(d, slope)
			estimate += offset
			bin := estimate >> point
			if bin != (estimate+2)>>point {
				bin = bins.bin(d)
			}
			add(tally, bin, 1)
		}
	}
}

func tallyFloats[F float](g kernels.Group, tallies []int32, src []F, bins floatBins[F]) {
	tally, src := shareOf(g, tallies, src)
	first, last, unit, origin, slope, offset := bins.First, bins.Last, bins.Unit, bins.Origin, bins.Slope, bins.Offset
	if unit == 1 {
		for _, v := range src {
			if v >= first && v <= last {
				add(tally, uint64(int64(place(v, origin, slope, offset))), 1)
			}
		}
		return
	}
	for _, v := range src {
		if v >= first && v <= last {
			add(tally, uint64(int64(place(F(v*unit), origin, slope, offset))), 1)
		}
	}
}
