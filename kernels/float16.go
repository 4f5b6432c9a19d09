package kernels

import (
	"fmt"
	"math"
)

// Float16 is an IEEE 754 half-precision number: the half of OpenCL C and CUDA.
// It has 11 bits of precision, and its greatest finite value is 65,504.
//
// It is for storage, so compute and compare in float32. The operator ==
// compares bits. The zero value is 0.
type Float16 struct{ bits uint16 }

// BFloat16 is the upper half of a float32. It has that type's range, and 8 bits
// of precision.
//
// It is for storage, so compute and compare in float32. The operator ==
// compares bits. The zero value is 0.
type BFloat16 struct{ bits uint16 }

// These are bits of a float32.
const (
	float32Sign = 1 << 31
	float32Inf  = 0xff << 23
	// float16Rebias is the difference between the exponent biases of float32 and Float16.
	float16Rebias = (127 - 15) << 23
	// float16MinNormal is 2**-14, the least normal Float16.
	float16MinNormal = float16Rebias + 1<<23
	// float16Special is 2**16, which has the exponent that a Float16 keeps for infinity and NaN.
	float16Special = float16Rebias + 31<<23
)

// These are bits of a Float16.
const (
	float16Sign = 1 << 15
	float16Inf  = 0x1f << 10
	float16NaN  = float16Inf | 1<<9
)

// ToFloat16 returns the Float16 nearest to f, and of two the even one. That may
// be subnormal, and from 65,520 on it is infinite. A NaN gives some NaN.
func ToFloat16(f float32) Float16 {
	b := math.Float32bits(f) &^ float32Sign
	switch {
	case b < float16MinNormal:
		// The float32 values above 0.5 are as far apart as the subnormals, so the
		// addition rounds, and leaves the result in the low bits.
		b = math.Float32bits(math.Float32frombits(b) + 0.5)
	case b <= float32Inf:
		// This adds just under half of the last place that is kept, or half if that place is odd.
		b = min((b-float16Rebias+0xfff+b>>13&1)>>13, float16Inf)
	default:
		b = float16NaN
	}
	return Float16{uint16(b | math.Float32bits(f)>>16&float16Sign)}
}

// Float16FromBits returns the Float16 that has the given encoding.
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Float32 returns the value of h. It is exact.
func (h Float16) Float32() float32 {
	b := uint32(h.bits&^float16Sign)<<13 + float16Rebias
	if b < float16MinNormal {
		// A subnormal gets the leading one that it lacks, which is then subtracted.
		b = math.Float32bits(math.Float32frombits(b|float16MinNormal) - 0x1p-14)
	} else if b >= float16Special {
		b |= float32Inf
	}
	return math.Float32frombits(b | uint32(h.bits&float16Sign)<<16)
}

// Bits returns the encoding of h.
func (h Float16) Bits() uint16 { return h.bits }

// String prints h as its float32 value prints. A kernel cannot call it.
func (h Float16) String() string { return fmt.Sprint(h.Float32()) }

// ToBFloat16 returns the BFloat16 nearest to f, and of two the even one. That
// may be subnormal or infinite. A NaN gives some NaN.
func ToBFloat16(f float32) BFloat16 {
	b := math.Float32bits(f)
	// This adds just under half of the last place that is kept, or half if that place is odd.
	rounded := b + 0x7fff + b>>16&1
	if b&^float32Sign > float32Inf {
		// The quiet bit keeps it a NaN even if all of its payload is cut off.
		rounded = b | 1<<22
	}
	return BFloat16{uint16(rounded >> 16)}
}

// BFloat16FromBits returns the BFloat16 that has the given encoding.
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// Float32 returns the value of h. It is exact.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// Bits returns the encoding of h.
func (h BFloat16) Bits() uint16 { return h.bits }

// String prints h as its float32 value prints. A kernel cannot call it.
func (h BFloat16) String() string { return fmt.Sprint(h.Float32()) }
