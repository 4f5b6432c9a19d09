package philox

import (
	"math"
	"math/bits"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

// The functions of math and math32 may differ between devices in their last bits, so this file has its
// own. They use only operations that are correctly rounded, and each product that is not exact is
// converted before it is added to anything, which forbids fusing.

type float interface{ float32 | float64 }

// Normal returns a seed's draw of the given index from the normal distribution with a mean of 0 and a variance of 1.
// It is never zero. Its magnitude is below 6.8 if it is a float32, and otherwise below 9.5.
//
// Draws are made in pairs, by the method of Box and Muller. [Normal4] wastes none.
func Normal[T float32 | float64](seed, index uint64) T {
	var radius, angle uint64
	if isLong[T]() {
		radius, angle = longWords(seed, index/2, normalWords)
	} else {
		a, b, c, d := words(seed, index/4, normalWords)
		radius, angle = widen(pick(index/2, a, c)), widen(pick(index/2, b, d))
	}
	x, y := boxMuller[T](radius, angle)
	return pick(index, x, y)
}

// Normal4 returns the four draws of [Normal] that start at the index 4*quad.
func Normal4[T float32 | float64](seed, quad uint64) (draws [4]T) {
	index := 4 * quad
	if isLong[T]() {
		draws[0], draws[1] = boxMuller[T](longWords(seed, index/2, normalWords))
		draws[2], draws[3] = boxMuller[T](longWords(seed, index/2+1, normalWords))
		return draws
	}
	a, b, c, d := words(seed, index/4, normalWords)
	draws[0], draws[1] = boxMuller[T](widen(a), widen(b))
	draws[2], draws[3] = boxMuller[T](widen(c), widen(d))
	return draws
}

// widen returns the middle of the range of 64-bit fractions that start with the word.
func widen(word uint32) uint64 { return uint64(word)<<32 | 1<<31 }

// boxMuller takes two fractions of 2**64, and returns two independent normal numbers.
func boxMuller[T float](radius, angle uint64) (x, y T) {
	r := sqrt(minusTwoLog[T](radius | 1))
	sin, cos := sincos[T](angle | 1)
	return T(r * cos), T(r * sin)
}

func sqrt[T float](x T) T {
	if isLong[T]() {
		return T(math.Sqrt(float64(x)))
	}
	return T(math32.Sqrt(float32(x)))
}

// horner is one step of a polynomial in x.
func horner[T float](sum, x, coefficient T) T { return T(sum*x) + coefficient }

// minusTwoLog returns -2*ln(u/2**64), for a u that is not zero.
func minusTwoLog[T float](u uint64) T {
	// The fraction is (1+d) / 2**k, with 1+d in [√½, √2). The shift drops the leading one if 1+d is 1 or more.
	const sqrtHalf = 0xb504f333f9de6484
	k := bits.LeadingZeros64(u)
	_, below := bits.Sub64(u<<(k&63), sqrtHalf, 0)
	k += int(below)
	d := T(int64(u<<uint(k))) * 0x1p-64
	// ln(1+d) is 2*artanh(s), whose series converges quickly.
	s := d / (2 + d)
	z := s * s
	sum := T(1.0 / 9)
	if isLong[T]() {
		sum = horner(horner(horner(1.0/19, z, 1.0/17), z, 1.0/15), z, 1.0/13)
		sum = horner(horner(sum, z, 1.0/11), z, 1.0/9)
	}
	sum = horner(horner(horner(horner(sum, z, 1.0/7), z, 1.0/5), z, 1.0/3), z, 1)
	return T(T(int32(k))*(2*math.Ln2)) - T(4*s*sum)
}

// sincos takes its angle as a fraction of a turn, of which 2**64 is the whole.
func sincos[T float](turn uint64) (sin, cos T) {
	// x is the angle from the nearest axis, which is at most π/4.
	axis := int32((turn + 1<<61) >> 62)
	x := T(T(int64(turn<<2)) * (math.Pi / 2 * 0x1p-64))
	z := x * x
	sin, cos = 1.0/362880, -1.0/3628800
	if isLong[T]() {
		sin = horner(horner(horner(-1.0/1307674368000, z, 1.0/6227020800), z, -1.0/39916800), z, sin)
		cos = horner(horner(horner(1.0/20922789888000, z, -1.0/87178291200), z, 1.0/479001600), z, cos)
	}
	sin = horner(horner(horner(sin, z, -1.0/5040), z, 1.0/120), z, -1.0/6)
	cos = horner(horner(horner(horner(cos, z, 1.0/40320), z, -1.0/720), z, 1.0/24), z, -0.5)
	sin, cos = horner(sin*z, x, x), horner(cos, z, 1)
	// The rotation to that axis is exact, and has no branch for a CPU to mispredict.
	sign := 1 - axis&2
	axisSin, axisCos := T(axis&1*sign), T(^axis&1*sign)
	return sin*axisCos + cos*axisSin, cos*axisCos - sin*axisSin
}
