package optimize

import (
	"math"
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// span is what an integer may be, taken as signed: from low to high, with at least so many trailing zeros.
type span struct {
	low, high int64
	zeros     int
}

func anything(t ir.Type) span {
	if t == ir.I32 {
		return span{low: math.MinInt32, high: math.MaxInt32}
	}
	return span{low: math.MinInt64, high: math.MaxInt64}
}

func exactly(n int64) span { return span{n, n, bits.TrailingZeros64(uint64(n))} }

func (s span) within(low, high int64) bool { return s.low >= low && s.high <= high }

func (s span) union(t span) span {
	return span{min(s.low, t.low), max(s.high, t.high), min(s.zeros, t.zeros)}
}

// limit returns the part of s from low to high. There is none only in code that cannot run, where s is as good.
func (s span) limit(low, high int64) span {
	if low, high = max(s.low, low), min(s.high, high); low <= high {
		s.low, s.high = low, high
	}
	return s
}

func add(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (sum > a) == (b > 0)
}

func multiply(a, b int64) (product int64, ok bool) {
	product = a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

// sum, difference and product report false if the true result may not fit 64 bits.
func (s span) sum(t span) (span, bool) {
	low, lowFits := add(s.low, t.low)
	high, highFits := add(s.high, t.high)
	return span{low, high, min(s.zeros, t.zeros)}, lowFits && highFits
}

func (s span) difference(t span) (span, bool) {
	result, fits := s.sum(span{-t.high, -t.low, t.zeros})
	return result, fits && t.low != math.MinInt64
}

func (s span) product(t span) (span, bool) {
	result, fits := span{math.MaxInt64, math.MinInt64, min(64, s.zeros+t.zeros)}, true
	for _, a := range [2]int64{s.low, s.high} {
		for _, b := range [2]int64{t.low, t.high} {
			corner, ok := multiply(a, b)
			result.low, result.high = min(result.low, corner), max(result.high, corner)
			fits = fits && ok
		}
	}
	return result, fits
}

// ring returns the span of an Add, Sub, Mul or Shl, and whether it cannot wrap around.
func ring(op ir.Op, t ir.Type, x, y span) (result span, exact bool) {
	switch op {
	case ir.Add:
		result, exact = x.sum(y)
	case ir.Sub:
		result, exact = x.difference(y)
	case ir.Mul:
		result, exact = x.product(y)
	default:
		result.zeros = x.zeros
		if y.within(0, int64(t.Bits())-2) {
			result, exact = x.product(span{1 << y.low, 1 << y.high, int(y.low)})
		}
	}
	all := anything(t)
	if exact && result.within(all.low, all.high) {
		return result, true
	}
	all.zeros = min(result.zeros, t.Bits())
	return all, false
}

// binary returns the span of the other operations on two integers.
func binary(v *ir.Value, x, y span) span {
	result := anything(v.Type)
	switch natural := x.low >= 0 && y.low >= 0; {
	case v.Op == ir.And:
		result.zeros = max(x.zeros, y.zeros)
		for _, s := range [2]span{x, y} {
			if s.low >= 0 {
				result = result.limit(0, s.high)
			}
		}
	case v.Op == ir.Or, v.Op == ir.Xor:
		result.zeros = min(x.zeros, y.zeros)
		if natural {
			result = result.limit(0, 1<<bits.Len64(uint64(x.high|y.high))-1)
		}
	case v.Op == ir.Shr && !y.within(0, int64(v.Type.Bits())-1):
	case v.Op == ir.Shr && (v.Signed || x.low >= 0):
		result = result.limit(min(x.low>>y.low, x.low>>y.high), max(x.high>>y.low, x.high>>y.high))
	case v.Op == ir.Shr && y.low > 0:
		result = result.limit(0, result.high>>(y.low-1))
	case v.Op == ir.Shr, y.low < 1:
	case v.Op == ir.Div && (v.Signed || natural):
		result = result.limit(min(x.low/y.low, x.low/y.high), max(x.high/y.low, x.high/y.high))
	case v.Op == ir.Rem && natural:
		result = result.limit(0, min(x.high, y.high-1))
	case v.Op == ir.Rem && v.Signed:
		result = result.limit(1-y.high, y.high-1)
	case v.Op == ir.Rem:
		result = result.limit(0, y.high-1)
	}
	return result
}

// converted returns the span of a conversion between integers, and whether it keeps the number.
func converted(v *ir.Value, x span) (result span, exact bool) {
	all := anything(v.Type)
	if v.Type == ir.I64 && !v.Signed && x.low < 0 {
		return span{0, math.MaxUint32, x.zeros}, false
	}
	if x.within(all.low, all.high) {
		return x, true
	}
	all.zeros = min(x.zeros, 32)
	return all, false
}

// widened returns a span around s whose ends are among a few, where they differ from before. So a loop's spans settle soon.
func (s span) widened(before span, t ir.Type) span {
	all := anything(t)
	if s.high > before.high {
		s.high = min(all.high, roundUp(s.high))
	}
	switch {
	case s.low >= before.low:
	case s.low >= 0:
		s.low = 0
	default:
		s.low = max(all.low, -1-roundUp(-1-s.low))
	}
	return s
}

func roundUp(n int64) int64 {
	for _, limit := range [2]int64{math.MaxInt32, 1 << 56} {
		if n <= limit {
			return limit
		}
	}
	return math.MaxInt64
}
