package fast

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/kernels"
)

// Widen gives the values of the Float16 and the BFloat16 whose bits are the index.
//
//hoist:kernel unchecked
func Widen(g kernels.Group, out [][2]float32) {
	for i := range g.Indices(len(out)) {
		out[i] = [2]float32{kernels.Float16FromBits(uint16(i)).Float32(), kernels.BFloat16FromBits(uint16(i)).Float32()}
	}
}

//hoist:kernel unchecked
func Narrow(g kernels.Group, brain bool, x []float32, out []uint16) {
	for i := range g.Indices(len(x)) {
		if brain {
			out[i] = kernels.ToBFloat16(x[i]).Bits()
		} else {
			out[i] = kernels.ToFloat16(x[i]).Bits()
		}
	}
}

//hoist:kernel unchecked
func Dot(g kernels.Group, in [][3]uint32, out [][2]uint32) {
	for i := range g.Indices(len(in)) {
		a, b, sum := in[i][0], in[i][1], in[i][2]
		out[i] = [2]uint32{uint32(kernels.DotInt8x4(a, b, int32(sum))), kernels.DotUint8x4(a, b, sum)}
	}
}

// carried has the high and low words of a product, of a sum and of a difference.
type carried[T uint32 | uint64] struct{ Product, Sum, Difference [2]T }

// Carry takes two operands and a carry, of which the 32-bit forms get the upper halves.
//
//hoist:kernel unchecked
func Carry(g kernels.Group, in [][3]uint64, wide []carried[uint64], narrow []carried[uint32]) {
	for i := range g.Indices(len(in)) {
		a, b, carry := in[i][0], in[i][1], in[i][2]
		w := &wide[i]
		w.Product[0], w.Product[1] = bits.Mul64(a, b)
		w.Sum[1], w.Sum[0] = bits.Add64(a, b, carry)
		w.Difference[1], w.Difference[0] = bits.Sub64(a, b, carry)

		x, y, n := uint32(a>>32), uint32(b>>32), &narrow[i]
		n.Product[0], n.Product[1] = bits.Mul32(x, y)
		n.Sum[1], n.Sum[0] = bits.Add32(x, y, uint32(carry))
		n.Difference[1], n.Difference[0] = bits.Sub32(x, y, uint32(carry))
	}
}

// Chain adds and subtracts numbers of four words, the lowest first, with the two chains of carries interleaved.
//
//hoist:kernel unchecked
func Chain(g kernels.Group, in [][2][4]uint64, out [][2][5]uint64) {
	for i := range g.Indices(len(in)) {
		a, b := in[i][0], in[i][1]
		var sum, difference [5]uint64
		//hoist:unroll
		for j := range a {
			sum[j], sum[4] = bits.Add64(a[j], b[j], sum[4])
			difference[j], difference[4] = bits.Sub64(a[j], b[j], difference[4])
		}
		out[i] = [2][5]uint64{sum, difference}
	}
}

// DivideFloat32 has divisors whose reciprocals are normal, subnormal, too large, and inexact.
// In the last result, the quotient must be rounded before the sum.
//
//hoist:kernel unchecked
func DivideFloat32(g kernels.Group, x []float32, out [][8]float32) {
	for i := range g.Indices(len(x)) {
		v := x[i]
		out[i] = [8]float32{v / 2, v / -8, v / 0x1p126, v / 0x1p127, v / 0x1p-127, v / 0x1p-149, v / 3, float32(v/2) + v}
	}
}

//hoist:kernel unchecked
func DivideFloat64(g kernels.Group, x []float64, out [][8]float64) {
	for i := range g.Indices(len(x)) {
		v := x[i]
		out[i] = [8]float64{v / 2, v / -8, v / 0x1p1022, v / 0x1p1023, v / 0x1p-1023, v / 0x1p-1074, v / 3, float64(v/2) + v}
	}
}
