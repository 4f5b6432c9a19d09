package math32

// Sinh returns the hyperbolic sine of x, within 2 ulp.
func Sinh(x float32) float32 {
	a := Abs(x)
	if a < 1 {
		// (sinh(x) - x) / x³, with x² in [0, 1].
		z := x * x
		return x + x*z*(0.16666667+z*(0.008333311+z*(0.00019842635+z*2.783925e-06)))
	}
	h := halfExp(a)
	return Copysign(h-0.25/h, x)
}

// Cosh returns the hyperbolic cosine of x, within 2 ulp.
func Cosh(x float32) float32 {
	h := halfExp(Abs(x))
	return h + 0.25/h
}

// Tanh returns the hyperbolic tangent of x, within 1.5 ulp.
func Tanh(x float32) float32 {
	a := Abs(x)
	y := float32(1)
	switch {
	case a > 10:
	case a > 0.625:
		hi, lo, k := reduceLn2(2 * a)
		s := pow2(k)
		y = 1 - 2/(s*expm1Reduced(hi+lo)+(s+1))
	default:
		// (tanh(a) - a) / a³, with a in [0, 0.625].
		z := a * a
		p := 0.020649709 + z*-0.005716203
		p = -0.053743172 + z*p
		p = 0.13331486 + z*p
		p = -0.33333284 + z*p
		y = a + a*z*p
	}
	return Copysign(y, x)
}

// halfExp returns e**a / 2 for a >= 0, even where e**a overflows.
func halfExp(a float32) float32 {
	if a > 90 {
		return Inf(1)
	}
	hi, lo, k := reduceLn2(a)
	return (8 + 8*expm1Reduced(hi+lo)) * pow2(k-4)
}
