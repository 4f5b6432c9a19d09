package histogram

import (
	"math"
	"math/big"

	"github.com/hoist-gpu/hoist/algo/internal/call"
)

type float interface{ float32 | float64 }

// ordinary is the greatest exponent, up or down, of a range whose width and slope cannot overflow a float32.
const ordinary = 60

// floatBins is a kernel's argument.
type floatBins[F float] struct {
	// First and Last are the least and the greatest F in the range.
	First, Last F
	// Unit is a power of two that brings them near 1 if they are not ordinary. Origin is First times that.
	Unit, Origin F
	// Slope is rounded up, so that a value on an edge falls in the bin that starts there.
	Slope F
	// Offset is where First lies among the bins, which is zero if low is an F.
	Offset F
}

// place returns where a value in the range, times Unit, lies among the bins. Rounding may take it to
// the end of the last, or just beyond. The conversion forbids fusing, so that every device rounds alike.
func place[F float](v, origin, slope, offset F) F {
	return F((v-origin)*slope) + offset
}

// newFloatBins also reports whether any F is in the range.
func newFloatBins[F float](bins int, low, high float64) (b floatBins[F], reachable bool) {
	largest, exponents := math.MaxFloat64, 1022
	if call.Size[F]() == 4 {
		largest, exponents = math.MaxFloat32, 126
	}
	if low > largest || high <= -largest {
		return b, false
	}
	b.First, b.Last = F(max(low, -largest)), F(min(high, largest))
	if float64(b.First) < low {
		b.First = neighbour(b.First, 1)
	}
	if float64(b.Last) >= high {
		b.Last = neighbour(b.Last, -1)
	}
	if b.First > b.Last {
		return b, false
	}
	b.Unit = 1
	if _, exponent := math.Frexp(float64(max(-b.First, b.Last))); exponent < -ordinary || exponent > ordinary {
		b.Unit = F(math.Ldexp(1, max(-exponents, min(-exponent, exponents))))
	}
	b.Origin = b.First * b.Unit

	slope := new(big.Rat).Quo(big.NewRat(int64(bins), 1), difference(high, low))
	offset := difference(float64(b.First), low)
	nearest, _ := offset.Mul(offset, slope).Float64()
	b.Offset = F(nearest)
	// A range that holds one value needs no slope, and may be so narrow that it overflows.
	if b.First < b.Last {
		b.Slope = atLeast[F](slope.Quo(slope, new(big.Rat).SetFloat64(float64(b.Unit))))
	}
	return b, true
}

// atLeast returns the least F that is not below x.
func atLeast[F float](x *big.Rat) F {
	nearest, _ := x.Float64()
	v := F(nearest)
	if new(big.Rat).SetFloat64(float64(v)).Cmp(x) < 0 {
		return neighbour(v, 1)
	}
	return v
}

// neighbour returns the next F in the direction that has the given sign.
func neighbour[F float](v F, sign int) F {
	if call.Size[F]() == 4 {
		return F(math.Nextafter32(float32(v), float32(math.Inf(sign))))
	}
	return F(math.Nextafter(float64(v), math.Inf(sign)))
}
