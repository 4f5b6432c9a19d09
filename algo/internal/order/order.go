// Package order turns the bits of any number into an unsigned key that compares
// as the number does, so that one kernel serves all types of a size.
package order

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// Order is that of cmp.Compare for one type, or its reverse. It is a kernel's argument.
type Order struct {
	// Sign is the type's sign bit, or zero if it has none.
	Sign uint64
	// Infinity is the bits of +Inf, or zero for an integer.
	Infinity uint64
	// Flip is all ones for the reverse order, and otherwise zero.
	Flip uint64
}

// Of returns the order of cmp.Compare for T: NaNs are equal and come first, and -0 equals +0.
func Of[T kernels.Number]() (o Order) {
	if call.IsSigned[T]() {
		o.Sign = 1 << (8*call.Size[T]() - 1)
	}
	switch {
	case !call.IsFloat[T]():
	case call.Size[T]() == 4:
		o.Infinity = uint64(math.Float32bits(float32(math.Inf(1))))
	default:
		o.Infinity = math.Float64bits(math.Inf(1))
	}
	return o
}

// Reversed returns the opposite order.
func (o Order) Reversed() Order {
	o.Flip = ^o.Flip
	return o
}

// IsFloat reports whether the order is that of a float of U's size.
func IsFloat[U call.Bits](o Order) bool { return call.BitsOf[U]() >= 32 && o.Infinity != 0 }

// Key returns the key of a number's bits. Numbers that compare as equal have one key.
func Key[U call.Bits](o Order, bits U) U {
	if IsFloat[U](o) {
		return FloatKey(o, bits)
	}
	return IntegerKey(o, bits)
}

// IntegerKey is [Key] for an order that is known to be an integer's.
func IntegerKey[U call.Bits](o Order, bits U) U { return bits ^ U(o.Sign^o.Flip) }

// FloatKey is [Key] for an order that is known to be a float's. A NaN's key is zero, before any reversal.
func FloatKey[U call.Bits](o Order, bits U) U {
	sign := ^(^U(0) >> 1)
	magnitude := bits &^ sign
	key := sign + magnitude
	if bits >= sign {
		key = sign - magnitude
	}
	if magnitude > U(o.Infinity) {
		key = 0
	}
	return key ^ U(o.Flip)
}

// Differ is cmp.Compare(a, b) != 0, for the CPU.
func Differ[K kernels.Number](a, b K) bool { return a != b && (a == a || b == b) }
