package math32

import "math"

// Pow returns x**y, within 2 ulp.
func Pow(x, y float32) float32 {
	switch {
	case y == 0 || x == 1:
		return 1
	case y == 1:
		return x
	}
	var p float32
	f, e, ok := reduceLog(Abs(x))
	if ok && Abs(y) <= math.MaxFloat32 {
		hi, lo := log2Extended(f, e)
		t, rest := exactProduct(y, hi)
		p = exp2Sum(t, rest+y*lo)
	} else {
		p = powSpecial(Abs(x), y)
	}
	if !Signbit(x) {
		return p
	}
	switch {
	case Trunc(y) == y:
		if half := y * 0.5; Trunc(half) != half {
			return -p
		}
	case ok: // a finite negative number to a fractional power
		return NaN()
	}
	return p
}

// powSpecial returns a**y where a is 0, +Inf or NaN, or y is not finite.
func powSpecial(a, y float32) float32 {
	switch {
	case IsNaN(a) || IsNaN(y):
		return NaN()
	case a == 1:
		return 1
	case (a > 1) == (y > 0):
		return Inf(1)
	}
	return 0
}

// log2Extended returns log2((1+f) * 2**e) as hi+lo, to about 32 bits: Pow
// magnifies its error by up to 2**7.
func log2Extended(f, e float32) (hi, lo float32) {
	const (
		thirdHi = 0x1.555556p-2
		thirdLo = 1.0/3 - thirdHi
	)
	// ln(1+f) = 2*atanh(s), with s = f/(2+f).
	r := roughReciprocal(2 + f)
	s := FMA(f, r, 0)
	sLo := r * FMA(-s, f, f-2*s)

	// atanh(s) = s + s³/3 + s⁵*p, with s² in [0, 0.0295].
	z, zLo := exactProduct(s, s)
	cube, cubeLo := exactProduct(z, s)
	p := 0.20000076 + z*(0.14273548+z*0.11709695)
	head := FMA(cube, thirdHi, s)
	tail := FMA(cube, thirdHi, s-head) + (sLo + sLo*z) + (cubeLo+zLo*s)*thirdHi + cube*(thirdLo+z*p)
	t := head + tail
	tLo := head - t + tail

	l, lLo := exactProduct(t, 2*log2eHi)
	hi = e + l
	return hi, (e - hi + l) + (lLo + tLo*(2*log2eHi) + t*(2*log2eLo))
}

// Cbrt returns the cube root of x, within 1 ulp.
func Cbrt(x float32) float32 {
	a, unit := Abs(x), float32(1)
	if a < 0x1p-90 { // the residual below would underflow
		a, unit = a*0x1p60, 0x1p-20
	}
	if !positiveNormal(a) {
		return x
	}
	// The bits of a float are nearly linear in its logarithm, so this is
	// a**(-1/3) within 4%. Newton's method for that power needs no division.
	r := math.Float32frombits(0x54a23000 - math.Float32bits(a)/3)
	r += r * (1.0 / 3) * (1 - a*r*r*r)
	r += r * (1.0 / 3) * (1 - a*r*r*r)
	y := a * r * r
	y = FMA(FMA(-y*y, y, a), r*r*(1.0/3), y)
	return Copysign(y*unit, x)
}

// Hypot returns Sqrt(x*x + y*y), within 1.5 ulp, without needless overflow or
// underflow.
func Hypot(x, y float32) float32 {
	x, y = Abs(x), Abs(y)
	if IsInf(x, 1) || IsInf(y, 1) {
		return Inf(1)
	}
	if x < y {
		x, y = y, x
	}
	in, out := float32(1), float32(1)
	switch {
	case x > 0x1p60:
		in, out = 0x1p-70, 0x1p70
	case x < 0x1p-60:
		in, out = 0x1p90, 0x1p-90
	}
	x, y = x*in, y*in
	return Sqrt(FMA(x, x, y*y)) * out
}
