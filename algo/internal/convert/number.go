package convert

import (
	"math"
	"math/bits"
)

type float interface{ float32 | float64 }

// limits is the range of an integer type.
type limits struct {
	// Least and Greatest are extended to 64 bits.
	Least, Greatest uint64
	// Low is Least, and High is one more than Greatest. Both are exact.
	Low, High float32
}

// saturate returns x without its fraction, or the nearer limit, or 0 for NaN.
func saturate[F float](x F, l *limits) uint64 {
	switch {
	case x >= F(l.High):
		return l.Greatest
	case x >= 0x1p63:
		return uint64(x)
	case x > F(l.Low):
		return uint64(int64(x))
	case x == x:
		return l.Least
	}
	return 0
}

// A number on its way to a float of 16 bits is first rounded to odd, at a precision that a float32 can
// hold. That never makes a tie, so the second rounding is as if it were the only one.

// odd clears the low bits that lost has, and sets the next if any of them was set. It serves for two's complement too.
func odd(v, lost uint64) uint64 { return (v | (v&lost + lost)) &^ lost }

// oddOfFloat64 keeps 13 bits, which is two more than a Float16 has. So even a subnormal
// float32 holds them, down to where every number becomes a BFloat16 of zero.
func oddOfFloat64(x float64) float32 {
	return float32(math.Float64frombits(odd(math.Float64bits(x), 1<<40-1)))
}

func oddOfSigned(v int64) int64 { return int64(odd(uint64(v), beyondFloat32(uint64(v^v>>63)))) }

func oddOfUnsigned(v uint64) uint64 { return odd(v, beyondFloat32(v)) }

// beyondFloat32 returns the mask of the bits of v that a float32 has no room for.
func beyondFloat32(v uint64) uint64 { return 1<<(bits.Len64(v>>24)&63) - 1 }
