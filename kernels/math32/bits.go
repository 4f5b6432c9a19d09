package math32

import "math"

// The layout of a float32.
const (
	signBit       = 1 << 31
	fractionBits  = 23
	fractionMask  = 1<<fractionBits - 1
	exponentBias  = 127
	minNormalBits = 1 << fractionBits
	infBits       = 0xff << fractionBits
	nanBits       = infBits | 1<<(fractionBits-1)
)

// Inf returns +Inf if sign >= 0, and -Inf otherwise.
func Inf(sign int) float32 {
	if sign < 0 {
		return math.Float32frombits(signBit | infBits)
	}
	return math.Float32frombits(infBits)
}

// NaN returns a quiet "not a number".
func NaN() float32 { return math.Float32frombits(nanBits) }

// IsNaN reports whether x is "not a number".
func IsNaN(x float32) bool { return x != x }

// IsInf reports whether x is +Inf if sign > 0, -Inf if sign < 0, and either if
// sign is 0.
func IsInf(x float32, sign int) bool {
	return sign >= 0 && x > math.MaxFloat32 || sign <= 0 && x < -math.MaxFloat32
}

// Signbit reports whether x is negative or -0.
func Signbit(x float32) bool { return math.Float32bits(x)&signBit != 0 }

// Copysign returns the magnitude of x with the sign of sign. It is exact.
func Copysign(x, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(x)&^signBit | math.Float32bits(sign)&signBit)
}

// flipSign returns x, negated if the top bit of sign is set.
func flipSign(x float32, sign uint32) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ sign&signBit)
}

// pow2 returns 2**k, for k in [-126, 127].
func pow2(k int32) float32 {
	return math.Float32frombits(uint32(k+exponentBias) << fractionBits)
}

// scaleNormal returns x * 2**k, where both that and x are normal or k is 0.
func scaleNormal(x float32, k int32) float32 {
	return math.Float32frombits(math.Float32bits(x) + uint32(k)<<fractionBits)
}

// scale returns x * 2**k, for k in [-252, 254]. The result may be subnormal or
// overflow.
func scale(x float32, k int32) float32 { return x * pow2(k>>1) * pow2(k-k>>1) }

// nearest returns the integer nearest to x, for |x| < 2**22, in both types. It
// leaves the rounding to an addition, which GPUs run faster than conversions.
func nearest(x float32) (float32, int32) {
	const (
		shift     = 0x1.8p23 // float32 values around it are 1 apart
		shiftBits = 0x4b400000
	)
	t := x + shift
	return t - shift, int32(math.Float32bits(t) - shiftBits)
}

// exactProduct returns x*y as the sum of its rounded value and the rest.
func exactProduct(x, y float32) (hi, lo float32) {
	// A plain product could be fused into a later sum, which would count lo twice.
	hi = FMA(x, y, 0)
	return hi, FMA(x, y, -hi)
}
