package histogram

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
)

// fixed is a number with 192 bits after the point. Its most significant word comes first, and is the whole part.
type fixed [4]uint64

// integerBins is a kernel's argument. The integer that is d above the first in the
// range has the bin Offset + d×Slope, rounded down.
//
// The true quotient is a multiple of 1/(high-low) if low and high are whole. Both terms
// are rounded up, with so many bits that all their error is less than that, so the bin is exact.
type integerBins struct {
	// First is the bits of the least integer in the range, and Span how far the greatest is above it.
	First, Span   uint64
	Offset, Slope fixed
	// Wide says that more than one word after the point is in use.
	Wide bool
}

// distance returns how far the integer with these bits is above the first. It exceeds Span for one outside the range.
func distance[U call.Bits](first uint64, v U) uint64 { return uint64(v - U(first)) }

// bin returns the bin of the integer at distance d. If low or high is not whole, it may be one beyond the last.
func (b *integerBins) bin(d uint64) uint64 {
	var carried uint64
	if b.Wide {
		carried = carry(d, b.Slope[2], b.Offset[2], carry(d, b.Slope[3], b.Offset[3], 0))
	}
	return b.withCarry(d, carried)
}

// withCarry returns the bin, given what the last two words pass on to the first two.
func (b *integerBins) withCarry(d, carried uint64) uint64 {
	return d*b.Slope[0] + b.Offset[0] + carry(d, b.Slope[1], b.Offset[1], carried)
}

// carry returns the upper word of x×y + a + b.
func carry(x, y, a, b uint64) uint64 {
	upper, lower := bits.Mul64(x, y)
	lower, a = bits.Add64(lower, a, 0)
	_, b = bits.Add64(lower, b, 0)
	return upper + a + b
}

// newIntegerBins also reports whether any integer of that many bits is in the range.
func newIntegerBins(size int, signed bool, bins int, low, high float64) (b integerBins, reachable bool) {
	least, beyond := 0.0, math.Ldexp(1, size)
	if signed {
		least, beyond = -beyond/2, beyond/2
	}
	from, to := max(math.Ceil(low), least), min(math.Ceil(high), beyond)
	if from >= to {
		return b, false
	}
	b.First = wrapped(from)
	b.Span = wrapped(to) - b.First - 1

	width := difference(high, low)
	slope := new(big.Rat).Quo(big.NewRat(int64(bins), 1), width)
	offset := difference(from, low)
	offset.Mul(offset, slope)
	if (high-low)/float64(bins) > 0x1p65 {
		offset, slope = atMostOneEdge(offset, slope)
	}
	// One word is enough if (Span+1) × (high-low) is at most 2⁶⁴.
	words := 1
	if low != math.Floor(low) || high != math.Floor(high) || high-low > 0x1p32 {
		words = 3
	}
	b.Offset, b.Slope = roundedUp(offset, words), roundedUp(slope, words)
	b.Wide = b.Offset[2]|b.Offset[3]|b.Slope[2]|b.Slope[3] != 0
	return b, true
}

// atMostOneEdge replaces a slope below 2⁻⁶⁴, which may be too fine for a [fixed],
// by that one. The offset that it returns keeps the next edge at the same integer.
func atMostOneEdge(offset, slope *big.Rat) (newOffset, newSlope *big.Rat) {
	all := new(big.Int).Lsh(big.NewInt(1), 64)
	next := new(big.Int).Quo(offset.Num(), offset.Denom())
	next.Add(next, big.NewInt(1))
	gap := new(big.Rat).Sub(new(big.Rat).SetInt(next), offset)
	gap.Quo(gap, slope)
	steps := ceiling(gap.Num(), gap.Denom())
	if steps.Cmp(all) > 0 {
		steps = all
	}
	next.Mul(next, all)
	return new(big.Rat).SetFrac(next.Sub(next, steps), all), new(big.Rat).SetFrac(big.NewInt(1), all)
}

// wrapped returns a whole number from -2⁶³ to 2⁶⁴, modulo the latter.
func wrapped(x float64) uint64 {
	if x >= 0x1p63 {
		x -= 0x1p64
	}
	return uint64(int64(x))
}

// difference returns x - y exactly.
func difference(x, y float64) *big.Rat {
	d := new(big.Rat).SetFloat64(x)
	return d.Sub(d, new(big.Rat).SetFloat64(y))
}

// ceiling returns n/d rounded up. Neither is negative.
func ceiling(n, d *big.Int) *big.Int {
	q, rest := new(big.Int).QuoRem(n, d, new(big.Int))
	return q.Add(q, big.NewInt(int64(rest.Sign())))
}

// roundedUp returns x with that many words after the point. A whole part that overflows is
// cut short: only a slope can have one, and then the range holds one integer, at distance zero.
func roundedUp(x *big.Rat, words int) (f fixed) {
	scaled := ceiling(new(big.Int).Lsh(x.Num(), uint(64*words)), x.Denom())
	mask, word := new(big.Int).SetUint64(math.MaxUint64), new(big.Int)
	for i := words; i >= 0; i-- {
		f[i] = word.And(scaled, mask).Uint64()
		scaled.Rsh(scaled, 64)
	}
	return f
}
