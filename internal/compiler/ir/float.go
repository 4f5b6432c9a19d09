package ir

import "math"

// Float returns the F32 or F64 that is nearest to f.
func Float(t Type, f float64) *Value {
	if t == F32 {
		return Constant(t, uint64(math.Float32bits(float32(f))))
	}
	return Constant(t, math.Float64bits(f))
}

// Float returns a constant F32 or F64.
func (v *Value) Float() float64 {
	if v.Type == F32 {
		return float64(math.Float32frombits(uint32(v.Bits)))
	}
	return math.Float64frombits(v.Bits)
}

// floatBinary folds constants, since the compiler in NVIDIA's driver 580 rounds
// some of their sums wrongly. For these four operations, rounding first to 64
// bits and then to 32 is the same as rounding once.
func (b *Builder) floatBinary(op Op, x, y *Value) *Value {
	if x.Op == Const && y.Op == Const {
		p, q := x.Float(), y.Float()
		// A NaN's bits would depend on the machine that compiles.
		if f := map[Op]float64{Add: p + q, Sub: p - q, Mul: p * q, Div: p / q}[op]; !math.IsNaN(f) {
			return Float(x.Type, f)
		}
	}
	return b.Op(op, x.Type, x, y)
}
