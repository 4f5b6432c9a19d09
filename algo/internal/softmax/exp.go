package softmax

import "math"

// exp returns e**x for an x that is not positive. Results well below the least normal number are zero.
// It has none of the branches that the general functions need, with which arithmetic would limit a GPU before its memory does.
func exp[T float](x T) T {
	if x, ok := any(x).(float32); ok {
		return T(exp32(x))
	}
	return T(exp64(float64(x)))
}

func exp32(x float32) float32 {
	if x < -88 {
		x = -88
	}
	// The sum rounds x/ln(2) to an integer k, and its low bits are the biased exponent of 2**k.
	const rounder = 0x1.8p23 + 127
	k := x*math.Log2E + rounder
	r := x - (k-rounder)*math.Ln2
	series := 1 + r*(1+r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))))
	return series * math.Float32frombits(math.Float32bits(k)<<23)
}

func exp64(x float64) float64 {
	if x < -709 {
		x = -709
	}
	const rounder = 0x1.8p52 + 1023
	k := x*math.Log2E + rounder
	r := x - (k-rounder)*math.Ln2
	// The even and odd terms are summed apart, so that a CPU can work on both at once.
	s := r * r
	even := 1.0/2 + s*(1.0/24+s*(1.0/720+s*(1.0/40320+s*(1.0/3628800+s*(1.0/479001600)))))
	odd := 1.0/6 + s*(1.0/120+s*(1.0/5040+s*(1.0/362880+s*(1.0/39916800))))
	return (1 + (r + s*(even+r*odd))) * math.Float64frombits(math.Float64bits(k)<<52)
}
