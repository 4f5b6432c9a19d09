package math32

import "math"

// Round returns the integer nearest to x, and of two the one farther from zero.
// It is exact.
func Round(x float32) float32 {
	// Adding 1/2 itself would round the greatest number below 1/2 up to 1.
	return Trunc(x + Copysign(0.5-0x1p-25, x))
}

// Mod returns the remainder of x/y, which has the sign of x and is smaller than
// y in magnitude. It is exact. Its time grows with the logarithm of x/y.
func Mod(x, y float32) float32 {
	a, b := Abs(x), Abs(y)
	switch {
	case b == 0 || IsNaN(b) || math.Float32bits(a) >= infBits:
		return NaN()
	case a < b:
		return x
	}
	rest, from := unpack(a)
	divisor, to := unpack(b)
	// Long division, by the 8 bits that a uint32 has to spare.
	for {
		step := min(from-to, 8)
		rest = rest << step % divisor
		if from -= step; from == to {
			return Copysign(scale(float32(rest), int32(to)-exponentBias-fractionBits), x)
		}
	}
}
