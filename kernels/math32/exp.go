package math32

import "math"

// ln2Hi has 15 bits, so its product with any exponent is exact.
const (
	ln2Hi = 0x1.62e4p-1
	ln2Lo = math.Ln2 - ln2Hi
)

// Exp returns e**x, within 1.5 ulp.
func Exp(x float32) float32 {
	hi, lo, k := reduceLn2(x)
	p := 1 + expm1Reduced(hi+lo)
	switch {
	case Abs(x) < 87:
		return scaleNormal(p, k)
	case x > 89:
		return Inf(1)
	case x < -104:
		return 0
	}
	return scale(p, k)
}

// Exp2 returns 2**x, within 1.5 ulp. It is exact for integers.
func Exp2(x float32) float32 { return exp2Sum(x, 0) }

// Expm1 returns e**x - 1, within 2 ulp, even for x near zero.
func Expm1(x float32) float32 {
	switch {
	case Abs(x) < 0x1p-25:
		return x
	case x > 89:
		return Inf(1)
	case x < -18:
		return -1
	}
	hi, lo, k := reduceLn2(x)
	r := hi + lo
	// Work on half of the result, since 2**k itself may overflow. Where the
	// terms cancel, the inner sum is exact.
	s := pow2(k - 1)
	return 2 * (s*(lo+r*r*expTail(r)) + (s*hi + (s - 0.5)))
}

// exp2Sum returns 2**(hi+lo), for lo no greater than a few ulp of hi.
func exp2Sum(hi, lo float32) float32 {
	n, k := nearest(hi)
	p := exp2Reduced(hi - n + lo)
	switch {
	case Abs(hi) < 125:
		return scaleNormal(p, k)
	case hi > 129:
		return Inf(1)
	case hi < -151:
		return 0
	}
	return scale(p, k)
}

// exp2Reduced returns 2**r on [-1/2, 1/2].
func exp2Reduced(r float32) float32 {
	p := 0.0013390976 + r*0.00015328944
	p = 0.0096185 + r*p
	p = 0.055503596 + r*p
	p = 0.24022648 + r*p
	p = 0.6931472 + r*p
	return 1 + r*p
}

// reduceLn2 splits x, for |x| < 350, into hi + lo + k*ln(2) with |hi+lo| at
// most about ln(2)/2.
func reduceLn2(x float32) (hi, lo float32, k int32) {
	n, k := nearest(x * math.Log2E)
	return x - n*ln2Hi, n * -ln2Lo, k
}

// expm1Reduced returns e**r - 1 on [-ln(2)/2, ln(2)/2].
func expm1Reduced(r float32) float32 { return r + r*r*expTail(r) }

// expTail returns (e**r - 1 - r) / r² on [-ln(2)/2, ln(2)/2].
func expTail(r float32) float32 {
	p := 0.008366417 + r*0.0013869042
	p = 0.041667454 + r*p
	p = 0.16666545 + r*p
	return 0.49999997 + r*p
}
