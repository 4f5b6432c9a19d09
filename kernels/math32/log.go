package math32

import "math"

// Each Hi is a float32, and each Lo what it leaves out. log10of2Hi is short, so
// its product with any exponent is exact.
const (
	log2eHi    = 0x1.715476p0
	log2eLo    = math.Log2E - log2eHi
	log10eHi   = 0x1.bcb7b2p-2
	log10eLo   = math.Log10E - log10eHi
	log10of2Hi = 0x1.344p-2
	log10of2Lo = math.Ln2/math.Ln10 - log10of2Hi
)

const sqrtHalfBits = 0x3f3504f3

// Log returns the natural logarithm of x, within 1.5 ulp.
func Log(x float32) float32 {
	f, e, ok := reduceLog(x)
	if !ok {
		return logSpecial(x)
	}
	return logReduced(f, e)
}

// Log2 returns the binary logarithm of x, within 1.5 ulp. It is exact for
// powers of two.
func Log2(x float32) float32 {
	f, e, ok := reduceLog(x)
	if !ok {
		return logSpecial(x)
	}
	return e + FMA(f, log2eHi, f*(log2eLo+f*logTail(f)*log2eHi))
}

// Log10 returns the decimal logarithm of x, within 1.5 ulp.
func Log10(x float32) float32 {
	f, e, ok := reduceLog(x)
	if !ok {
		return logSpecial(x)
	}
	return e*log10of2Hi + FMA(f, log10eHi, e*log10of2Lo+f*(log10eLo+f*logTail(f)*log10eHi))
}

// Log1p returns the natural logarithm of 1+x, within 2 ulp, even for x near
// zero.
func Log1p(x float32) float32 {
	u := 1 + x
	switch {
	case u == 1:
		return x
	case !positiveNormal(u):
		return logSpecial(u)
	}
	// u has lost the low bits of x, so it supplies only the exponent. Past
	// 2**64, the 1 no longer counts.
	k := logExponent(u)
	f := scaleNormal(x, -k) + (pow2(-min(k, 64)) - 1)
	return logReduced(f, float32(k))
}

// reduceLog splits x into (1+f) * 2**e, with 1+f in [√½, √2). It reports false
// unless x is positive and finite.
func reduceLog(x float32) (f, e float32, ok bool) {
	if x < 0x1p-126 {
		x, e = x*0x1p23, -23
	}
	k := logExponent(x)
	return scaleNormal(x, -k) - 1, e + float32(k), positiveNormal(x)
}

func positiveNormal(x float32) bool {
	return math.Float32bits(x)-minNormalBits < infBits-minNormalBits
}

// logExponent returns the k that puts x / 2**k in [√½, √2).
func logExponent(x float32) int32 {
	return int32(math.Float32bits(x)-sqrtHalfBits) >> fractionBits
}

// logSpecial returns the logarithm of zero, a negative number, +Inf or NaN.
func logSpecial(x float32) float32 {
	switch {
	case x == 0:
		return Inf(-1)
	case x < 0:
		return NaN()
	}
	return x
}

// logReduced returns ln((1+f) * 2**e).
func logReduced(f, e float32) float32 {
	return e*ln2Hi + (f + (f*f*logTail(f) + e*ln2Lo))
}

// logTail returns (ln(1+f) - f) / f² for 1+f in [√½, √2].
func logTail(f float32) float32 {
	p := -0.1430985 + f*0.087404974
	p = 0.14916766 + f*p
	p = -0.16570032 + f*p
	p = 0.19962157 + f*p
	p = -0.25001785 + f*p
	p = 0.33333948 + f*p
	return -0.4999999 + f*p
}
