package call

import (
	"math/bits"
	"reflect"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// A compiled kernel serves every type that it can treat alike, which keeps the
// images small. One that only moves or compares elements takes their bits, and has
// types=uint8,uint16,uint32,uint64. One that adds also has float32 and float64.

// Bits is the types as which kernels move and compare elements.
type Bits interface {
	uint8 | uint16 | uint32 | uint64
}

// Addend is the types as which kernels add numbers. Signed and unsigned sums have the same bits.
type Addend interface{ Bits | float32 | float64 }

// Size returns the bytes of a T. Kernels use [BitsOf].
func Size[T any]() int { return int(reflect.TypeFor[T]().Size()) }

// BitsOf returns the number of bits in a U, which is a constant in a kernel.
func BitsOf[U Bits]() int { return bits.Len64(uint64(^U(0))) }

// IsFloat reports whether T is a float.
func IsFloat[T kernels.Number]() bool { return T(1)/2 != 0 }

// IsSigned reports whether T has negative values.
func IsSigned[T kernels.Number]() bool {
	var zero T
	return zero-1 < 0
}

// BitsName is the ending of the name of the kernel that takes the bits of a T.
func BitsName[T any]() string {
	switch Size[T]() {
	case 1:
		return "Uint8"
	case 2:
		return "Uint16"
	case 4:
		return "Uint32"
	}
	return "Uint64"
}

// AsBits returns b as the argument of that kernel.
func AsBits[T any](c *Call, b memory.Buffer[T]) any {
	switch Size[T]() {
	case 1:
		return Cast[uint8](c, b)
	case 2:
		return Cast[uint16](c, b)
	case 4:
		return Cast[uint32](c, b)
	}
	return Cast[uint64](c, b)
}

// AddendName is the ending of the name of the kernel that adds Ts.
func AddendName[T kernels.Number]() string {
	switch {
	case !IsFloat[T]():
		return BitsName[T]()
	case Size[T]() == 4:
		return "Float32"
	}
	return "Float64"
}

// AsAddends returns b as the argument of that kernel.
func AsAddends[T kernels.Number](c *Call, b memory.Buffer[T]) any {
	switch {
	case !IsFloat[T]():
		return AsBits(c, b)
	case Size[T]() == 4:
		return Cast[float32](c, b)
	}
	return Cast[float64](c, b)
}
