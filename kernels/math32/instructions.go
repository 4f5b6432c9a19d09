package math32

import "math"

// The kernel compiler replaces each exported function of this file, and roughReciprocal, with an
// instruction, so these bodies run only on the CPU.

// Sqrt returns the square root of x, correctly rounded (0.5 ulp).
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Rsqrt returns 1/Sqrt(x), within 2 ulp. Rsqrt(±0) is ±Inf, Rsqrt(+Inf) is 0,
// and a negative x gives NaN.
func Rsqrt(x float32) float32 { return float32(1 / math.Sqrt(float64(x))) }

// Abs returns the absolute value of x. It is exact.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signBit) }

// Floor returns the greatest integer that is at most x. It is exact.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Ceil returns the least integer that is at least x. It is exact.
func Ceil(x float32) float32 { return float32(math.Ceil(float64(x))) }

// Trunc returns the integer part of x. It is exact.
func Trunc(x float32) float32 { return float32(math.Trunc(float64(x))) }

// RoundToEven returns the integer nearest to x, and of two the even one. It is
// exact.
func RoundToEven(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// FMA returns x*y + z, rounded once (0.5 ulp).
func FMA(x, y, z float32) float32 {
	// This calls nothing that is not inlined, so that it is small enough to be inlined itself.
	product := float64(x) * float64(y) // exact
	sum := product + float64(z)
	// Rounding twice goes wrong only if the first lands halfway between two
	// float32 values, and such a number ends in at least 28 zero bits.
	if math.Float64bits(sum)<<(64-28) == 0 {
		// One of the two terms is what the sum lost, and the other is zero or has that sign.
		lost := (float64(z) - (sum - product)) + (product - (sum - float64(z)))
		// Step off the tie, towards what was lost, by much less than a float32 can tell.
		// If the sum is not finite, lost is NaN and neither comparison holds.
		if lost*sum > 0 {
			sum *= 1 + 0x1p-40
		} else if lost*sum < 0 {
			sum *= 1 - 0x1p-40
		}
	}
	return float32(sum)
}

// roughReciprocal returns 1/x within 3 ulp, for x in [2**-60, 2**60]. On a GPU
// it is much shorter than a division.
func roughReciprocal(x float32) float32 { return 1 / x }

// unpack splits a finite a >= 0 into m * 2**(exponent-150), with m < 2**24.
func unpack(a float32) (m, exponent uint32) {
	b := math.Float32bits(a)
	if b < minNormalBits {
		return b, 1
	}
	return b&fractionMask | minNormalBits, b >> fractionBits
}
