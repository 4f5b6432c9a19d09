package math32

import "math"

// Asin returns the arcsine of x in radians, within 1.5 ulp.
func Asin(x float32) float32 {
	s, tail, folded := reduceAsin(Abs(x))
	y := s + tail
	if folded {
		// π/2 is split so that the first difference is exact where it matters.
		y = (1.5 - 2*s) + (math.Pi/2 - 1.5 - 2*tail)
	}
	return Copysign(y, x)
}

// Acos returns the arccosine of x in radians, within 1.5 ulp.
func Acos(x float32) float32 {
	s, tail, folded := reduceAsin(Abs(x))
	y := Copysign(s+tail, x)
	switch {
	case !folded:
		return halfPiHi + (halfPiMid - y)
	case x < 0:
		return 2 * (halfPiHi + (halfPiMid + y))
	}
	return 2 * y
}

// reduceAsin returns an angle as s+tail. It is asin(a) for a up to 1/2. Above
// that, folded is true and the angle is acos(a)/2.
func reduceAsin(a float32) (s, tail float32, folded bool) {
	s, z := a, a*a
	if folded = a > 0.5; folded {
		z = 0.5 - 0.5*a
		s = Sqrt(z)
	}
	// (asin(s) - s) / s³, with s² in [0, 1/4].
	p := 0.024152815 + z*0.042210512
	p = 0.04547591 + z*p
	p = 0.07495253 + z*p
	p = 0.16666754 + z*p
	return s, s * z * p, folded
}

// Atan returns the arctangent of x in radians, within 2 ulp.
func Atan(x float32) float32 {
	t := Abs(x)
	steep := t > 1
	if steep {
		t = 1 / t
	}
	return Copysign(atanOctant(t, steep), x)
}

// Atan2 returns the angle of the point (x, y) in radians, in [-π, π], within
// 2 ulp.
func Atan2(y, x float32) float32 {
	rise, run := Abs(y), Abs(x)
	steep := rise > run
	if steep {
		rise, run = run, rise
	}
	t := rise / run
	if rise == run { // also two zeros or two infinities, whose quotient is NaN
		t = 1
		if run == 0 {
			t = 0
		}
	}
	angle := atanOctant(Copysign(t, x), steep)
	if Signbit(x) && !steep {
		angle = 2*halfPiHi + (2*halfPiMid + angle)
	}
	return Copysign(angle, y)
}

// atanOctant returns atan(t), or π/2 - atan(t) if steep, for t in [-1, 1].
func atanOctant(t float32, steep bool) float32 {
	// (atan(t) - t) / t³.
	z := t * t
	p := -0.016366132 + z*0.00292025
	p = 0.043208886 + z*p
	p = -0.07551957 + z*p
	p = 0.10665881 + z*p
	p = -0.14211023 + z*p
	p = 0.19993769 + z*p
	p = -0.33333153 + z*p
	if steep {
		return halfPiHi - (t + (t*z*p - halfPiMid))
	}
	return t + t*z*p
}
