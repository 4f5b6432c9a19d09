package lib

import "math"

// Tiny32 returns a small multiple of the least subnormal. Sums of these are exact in any order.
func Tiny32(n int8) float32 { return math.Float32frombits(uint32(n&7) | uint32(n>>7)<<31) }

// Tiny64 is [Tiny32] for a float64.
func Tiny64(n int8) float64 { return math.Float64frombits(uint64(n&7) | uint64(n>>7)<<63) }

// Special returns a zero of either sign, and for a few n a NaN of either sign.
func Special[T Float](n int) T {
	bits := uint32(n) << 31
	if n%61 == 0 {
		bits |= 0x7fc00000
	}
	return T(math.Float32frombits(bits))
}

// NearTie sets one bit of x, and then moves it by up to one unit in its last place.
func NearTie(x float32, bit int, move uint8) float32 {
	return math.Float32frombits(math.Float32bits(NotNaN(x)) | 1<<bit + uint32(move%3) - 1)
}

// Half is a float of 16 bits.
type Half interface {
	Float32() float32
	Bits() uint16
}

// HalfBits returns the same for every NaN, whose sign and payload are unspecified.
func HalfBits[H Half](h H) uint16 {
	x := h.Float32()
	return Pick(x != x, math.MaxUint16, h.Bits())
}
