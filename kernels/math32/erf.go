package math32

// Erf returns the error function of x, within 2 ulp.
func Erf(x float32) float32 {
	a := Abs(x)
	switch {
	case a > 4:
		return Copysign(1, x)
	case a > 1:
		// log2(erfc(1+t)) on [0, 3], weighted by its effect on erf.
		t := a - 1
		p := 0.013059165 + t*-0.0016717318
		p = -0.059227146 + t*p
		p = -1.2165028 + t*p
		p = -3.807215 + t*p
		p = -2.6684167 + t*p
		n, k := nearest(p)
		return Copysign(1-exp2Reduced(p-n)*pow2(k), x)
	}
	// erf(x)/x - 1, with x² in [0, 1].
	z := x * x
	p := -0.0007997865 + z*7.8069745e-05
	p = 0.0051871627 + z*p
	p = -0.026853347 + z*p
	p = 0.11283579 + z*p
	p = -0.37612626 + z*p
	p = 0.12837917 + z*p
	return x + x*p
}

// Erfc returns 1 - Erf(x), within 4 ulp, even where that is tiny.
func Erfc(x float32) float32 {
	a := Abs(x)
	if a > 10.25 { // the result has underflowed
		a = 10.25
	}
	// erfc(a) = e**(-a²) * p(u) / (a+2), with u = (a-2)/(a+2).
	t := roughReciprocal(a + 2)
	miss := FMA(-a, t, 1-2*t) // 1/(a+2) = t * (1+miss)
	u := (1 - 4*t) - 4*t*miss
	// p on [-1, 0.674].
	p := -0.00052652246 + u*-4.34326e-05
	p = -0.0007314558 + u*p
	p = 0.0030399098 + u*p
	p = 0.00643837 + u*p
	p = -0.021501618 + u*p
	p = -0.036436755 + u*p
	p = 0.27947134 + u*p
	p = -0.68716085 + u*p
	p = FMA(u, p, 1.0215827)

	// The exponent takes the exact square, and the factor 1+miss as e**miss.
	n, k := nearest(a * a * -log2eHi)
	r := FMA(-a, a, n*-ln2Hi) + (miss - n*ln2Lo)
	// 2**k may be subnormal, so 2**-32 of it is applied last.
	g := p * t
	y := FMA(g, expm1Reduced(r), g) * pow2(k+32) * 0x1p-32
	if x < 0 {
		return 2 - y
	}
	return y
}
