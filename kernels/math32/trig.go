package math32

import "math"

// π/2 as the sum of three float32 values.
const (
	halfPiHi  = 0x1.921fb6p0
	halfPiMid = -0x1.777a5cp-25
	halfPiLo  = math.Pi/2 - halfPiHi - halfPiMid
)

// Sin returns the sine of x radians, within 2 ulp for every finite x.
func Sin(x float32) float32 {
	r, quadrant := reduceHalfPi(Abs(x))
	return flipSign(sinQuadrant(r, quadrant), math.Float32bits(x))
}

// Cos returns the cosine of x radians, within 2 ulp for every finite x.
func Cos(x float32) float32 {
	r, quadrant := reduceHalfPi(Abs(x))
	return sinQuadrant(r, quadrant+1)
}

// Sincos returns Sin(x) and Cos(x), each within 2 ulp, for little more than the
// cost of one.
func Sincos(x float32) (sin, cos float32) {
	r, quadrant := reduceHalfPi(Abs(x))
	sin, cos = sincosReduced(r)
	if quadrant&1 != 0 {
		sin, cos = cos, -sin
	}
	return flipSign(sin, quadrant<<30^math.Float32bits(x)), flipSign(cos, quadrant<<30)
}

// Tan returns the tangent of x radians, within 4 ulp for every finite x.
func Tan(x float32) float32 {
	r, quadrant := reduceHalfPi(Abs(x))
	// (tan(r) - r) / r³, with r² in [0, 0.63].
	z := r * r
	p := 0.00275594 + z*0.009602575
	p = 0.02465495 + z*p
	p = 0.053348977 + z*p
	p = 0.13339542 + z*p
	p = 0.3333313 + z*p
	t := r + r*z*p
	if quadrant&1 != 0 {
		t = -1 / t
	}
	return flipSign(t, math.Float32bits(x))
}

// sinQuadrant returns sin(r + quadrant*π/2). Neighbouring items seldom share a
// quadrant, so it costs less to evaluate both polynomials than to branch.
func sinQuadrant(r float32, quadrant uint32) float32 {
	sin, cos := sincosReduced(r)
	if quadrant&1 != 0 {
		sin = cos
	}
	return flipSign(sin, quadrant<<30)
}

// sincosReduced returns the sine and cosine of r, with r² in [0, 0.63].
func sincosReduced(r float32) (sin, cos float32) {
	z := r * r
	sin = r + r*z*(-0.16666654+z*(0.008332107+z*-0.00019508041))
	cos = 1 + z*(-0.5+z*(0.041666646+z*(-0.0013887297+z*2.4429874e-05)))
	return sin, cos
}

// reduceHalfPi splits a >= 0 into r + quadrant*π/2, with |r| at most about π/4.
// Only the low two bits of quadrant count. If a is not finite, r is NaN.
func reduceHalfPi(a float32) (r float32, quadrant uint32) {
	if a > 0x1p16 {
		return reduceHuge(a)
	}
	n, k := nearest(a * (2 / math.Pi))
	r = FMA(n, -halfPiHi, a) // exact
	r = FMA(n, -halfPiMid, r)
	return r - n*halfPiLo, uint32(k)
}

// twoOverPi is 2/π in binary, with the point after the first word.
var twoOverPi = [8]uint32{
	0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
}

// reduceHuge is reduceHalfPi by the method of Payne and Hanek. It multiplies a
// by 96 bits of 2/π: those before them add whole turns, and those after them
// too little to matter.
func reduceHuge(a float32) (r float32, quadrant uint32) {
	if IsInf(a, 1) {
		return NaN(), 0
	}
	m, exponent := unpack(a)
	first := exponent - 120 // the bit that adds half a turn for each unit of m
	turns := uint64(m*twoOverPiAt(first))<<32 +
		uint64(m)*uint64(twoOverPiAt(first+32)) +
		uint64(m)*uint64(twoOverPiAt(first+64))>>32

	// A quadrant is 2**62. Reading the rest as signed picks the nearest one.
	rest := int64(turns<<2) >> 2
	hi := float32(rest)
	lo := float32(rest - int64(hi))
	return FMA(hi, halfPiHi, hi*halfPiMid+lo*halfPiHi) * 0x1p-62, uint32((turns + 1<<61) >> 62)
}

// twoOverPiAt returns the 32 bits of twoOverPi that start at the given one.
func twoOverPiAt(bit uint32) uint32 {
	// The masks change no index; they let compilers drop the range checks.
	word := bit >> 5
	pair := uint64(twoOverPi[word&7])<<32 | uint64(twoOverPi[(word+1)&7])
	return uint32(pair << (bit & 31) >> 32)
}
