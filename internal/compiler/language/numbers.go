package language

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/kernels"
)

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~uintptr
}

type float interface{ ~float32 | ~float64 }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func comparisons[T integer | float](x, y T) uint64 {
	return bit(x < y) | bit(x <= y)<<1 | bit(x > y)<<2 | bit(x >= y)<<3 | bit(x == y)<<4 | bit(x != y)<<5
}

// integerResults holds each result widened, which shows any stray high bit.
type integerResults [32]uint64

func integerOperators[T integer](x, y T, count uint64) (r integerResults) {
	r = integerResults{
		uint64(x + y), uint64(x - y), uint64(x * y), uint64(x & y), uint64(x | y), uint64(x ^ y), uint64(x &^ y), uint64(-x), uint64(^x),
		uint64(x << count), uint64(x >> count), uint64(x << uint8(count)), uint64(x >> (int16(count) & 127)), uint64(x<<7) ^ uint64(x>>7),
		uint64(x / 8), uint64(x % 8), uint64(x / 7), uint64(x % 7), uint64(min(x, y)), uint64(max(x, y, 5)), comparisons(x, y),
		uint64(int8(x)), uint64(uint8(x)), uint64(int16(x)), uint64(uint16(x)), uint64(int32(x)), uint64(uint32(x)), uint64(T(1) << count),
	}
	if y != 0 {
		r[28], r[29] = uint64(x/y), uint64(x%y)
	}
	x++
	y--
	r[30], r[31] = uint64(x), uint64(y)
	return r
}

// Integers applies every operator to each pair of values, in each type.
//
//hoist:kernel
func Integers(g kernels.Group, values []uint64, out [][11]integerResults) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			x, y, r := values[i/len(values)], values[i%len(values)], &out[i]
			r[0], r[1] = integerOperators(int8(x), int8(y), y), integerOperators(uint8(x), uint8(y), y)
			r[2], r[3] = integerOperators(int16(x), int16(y), y), integerOperators(uint16(x), uint16(y), y)
			r[4], r[5] = integerOperators(int32(x), int32(y), y), integerOperators(uint32(x), uint32(y), y)
			r[6], r[7] = integerOperators(int64(x), int64(y), y), integerOperators(x, y, y)
			r[8], r[9] = integerOperators(int(x), int(y), y), integerOperators(uint(x), uint(y), y)
			r[10] = integerOperators(uintptr(x), uintptr(y), y)
		}
	}
}

// Bits calls math/bits on each pair of values.
//
//hoist:kernel
func Bits(g kernels.Group, values []uint64, out [][40]uint64) {
	for it := range g.Items() {
		i := it.Global()
		if i >= len(out) {
			continue
		}
		x, y, r := values[i/len(values)], values[i%len(values)], &out[i]
		a, b, c, k := uint8(x), uint16(x), uint32(x), int(y)
		for j, n := range [...]int{
			bits.Len8(a), bits.Len16(b), bits.Len32(c), bits.Len(uint(x)),
			bits.LeadingZeros8(a), bits.LeadingZeros16(b), bits.LeadingZeros32(c), bits.LeadingZeros64(x),
			bits.TrailingZeros8(a), bits.TrailingZeros16(b), bits.TrailingZeros32(c), bits.TrailingZeros(uint(x)),
			bits.OnesCount8(a), bits.OnesCount16(b), bits.OnesCount32(c), bits.OnesCount(uint(x)),
		} {
			r[j] = uint64(n)
		}
		r[16], r[17], r[18], r[19] = uint64(bits.RotateLeft8(a, k)), uint64(bits.RotateLeft16(b, k)), uint64(bits.RotateLeft32(c, k)), bits.RotateLeft64(x, k)
		r[20], r[21], r[22], r[23] = uint64(bits.Reverse8(a)), uint64(bits.Reverse16(b)), uint64(bits.Reverse32(c)), bits.Reverse64(x)
		r[24], r[25], r[26] = uint64(bits.ReverseBytes16(b)), uint64(bits.ReverseBytes32(c)), bits.ReverseBytes64(x)
		r[27], r[28] = bits.Add64(x, y, x&1)
		r[29], r[30] = bits.Sub64(x, y, x&1)
		r[31], r[32] = bits.Mul64(x, y)
		high, low := bits.Mul32(c, uint32(y))
		r[33], r[34] = uint64(high), uint64(low)
		if d := uint32(y); d != 0 {
			r[35], r[36] = bits.Div64(x%y, x, y)
			quotient, rest := bits.Div32(c%d, c, d)
			r[37], r[38], r[39] = uint64(quotient), uint64(rest), bits.Rem64(x, x, y)
		}
	}
}

type floatResults[T float] struct {
	Values   [18]T
	Integers [9]uint64
}

func floatOperators[T float](x, y T, n uint64) (r floatResults[T]) {
	r.Values = [...]T{
		x + y, x - y, x * y, x / y, -x, x * 0.1, x + 0, min(x, y), max(x, y), min(x, 0), max(0, x), min(x, 1, y),
		T(n), T(int64(n)), T(uint32(n)), T(int32(n)), T(int8(n)), T(float32(x)),
	}
	r.Values[0]++
	r.Integers[0] = comparisons(x, y)
	// Go leaves the conversion of a value that does not fit to the platform.
	if x > -128 && x < 128 {
		r.Integers[1], r.Integers[2] = uint64(int8(x)), uint64(int16(x))
	}
	if x > -1<<31 && x < 1<<31 {
		r.Integers[3] = uint64(int32(x))
	}
	if x > -1<<63 && x < 1<<63 {
		r.Integers[4] = uint64(int64(x))
	}
	if x >= 0 && x < 256 {
		r.Integers[5] = uint64(uint8(x))
	}
	if x >= 0 && x < 1<<32 {
		r.Integers[6] = uint64(uint32(x))
	}
	if x >= 0 && x < 1<<64 {
		r.Integers[7] = uint64(x)
	}
	r.Integers[8] = bit([2]T{x, 1} == [2]T{y, 1})
	return r
}

func floats[T float](g kernels.Group, values []T, integers []uint64, out []floatResults[T]) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			out[i] = floatOperators(values[i/len(values)], values[i%len(values)], integers[i%len(integers)])
		}
	}
}

// Floats32 applies every operator to each pair of values.
//
//hoist:kernel
func Floats32(g kernels.Group, values []float32, integers []uint64, out []floatResults[float32]) {
	floats(g, values, integers, out)
}

// Floats64 is Floats32 for float64.
//
//hoist:kernel
func Floats64(g kernels.Group, values []float64, integers []uint64, out []floatResults[float64]) {
	floats(g, values, integers, out)
}

// Unfused computes x*x - y in ways that must round the product.
//
//hoist:kernel
func Unfused(g kernels.Group, x, y float32, out []float32) {
	for it := range g.Items() {
		i := it.Global()
		var kept [2]float32
		kept[i&1] = x * x
		product := x
		product *= x
		out[4*i], out[4*i+1] = float32(x*x)-y, float32(product)-y
		out[4*i+2], out[4*i+3] = float32(kept[i&1])-y, -float32(-(x*x))-y
	}
}

// UnfusedByWidening is apart from Unfused, because SPIR-V forbids fusing for a whole kernel.
//
//hoist:kernel
func UnfusedByWidening(_ kernels.Group, x, y float32, out []float32) {
	out[0] = float32(float64(x*x)) - y
}

// UnreadFloat64 runs on a device that lacks the type.
//
//hoist:kernel
func UnreadFloat64(_ kernels.Group, _ float64, out []int32) { out[0] = 1 }
