package spirv

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// equivalent returns what builds other instructions in the place of v, or nil if
// every device has v itself. Intel's compilers know these forms of carries and dot products.
func (w *writer) equivalent(v *ir.Value) func(*ir.Builder) *ir.Value {
	switch {
	case v.Op == ir.AtomicAdd && v.Type.IsFloat():
		return func(b *ir.Builder) *ir.Value { return b.RetryAdd(v.Args[0], v.Args[1], v.Origin) }
	case v.Op == ir.AddCarry, v.Op == ir.SubBorrow:
		return func(b *ir.Builder) *ir.Value { return b.Binary(plainOf(v), withoutCarry(b, v), v.Args[2], false) }
	case v.Op == ir.Carry:
		return func(b *ir.Builder) *ir.Value { return carry(b, v.Args[0]) }
	case v.Op == ir.Reciprocal:
		// OpenCL bounds the error of this instruction, and not that of its own for reciprocals.
		return func(b *ir.Builder) *ir.Value {
			return b.Op(ir.Rsqrt, v.Type, b.Op(ir.Mul, v.Type, v.Args[0], v.Args[0]))
		}
	case v.Op == ir.Dot4:
		return func(b *ir.Builder) *ir.Value { return dot(b, v) }
	case v.Op.Has(ir.Exchanges) && (v.Op != ir.Shuffle || !w.hasLanes()):
		return func(b *ir.Builder) *ir.Value { return w.newExchange(b).result(v) }
	}
	return nil
}

func plainOf(v *ir.Value) ir.Op {
	if v.Op == ir.AddCarry {
		return ir.Add
	}
	return ir.Sub
}

func withoutCarry(b *ir.Builder, v *ir.Value) *ir.Value {
	return b.Binary(plainOf(v), v.Args[0], v.Args[1], false)
}

// carry returns whether either of the two steps of v wrapped around.
func carry(b *ir.Builder, v *ir.Value) *ir.Value {
	wrapped := func(before, after *ir.Value) *ir.Value {
		if v.Op == ir.AddCarry {
			return b.Compare(ir.Lt, after, before, false)
		}
		return b.Compare(ir.Lt, before, after, false)
	}
	between := withoutCarry(b, v)
	either := wrapped(v.Args[0], between)
	if !v.Args[2].Is(0) {
		either = b.Binary(ir.Or, either, wrapped(between, v), false)
	}
	return b.Select(either, ir.Constant(v.Type, 1), ir.Constant(v.Type, 0))
}

func dot(b *ir.Builder, v *ir.Value) *ir.Value {
	sum := v.Args[2]
	for i := range 4 {
		byteOf := func(x *ir.Value) *ir.Value {
			return b.Binary(ir.Shr, b.Binary(ir.Shl, x, ir.Word(24-8*i), false), ir.Word(24), v.Signed)
		}
		x, y := byteOf(v.Args[0]), byteOf(v.Args[1])
		sum = b.Binary(ir.Add, sum, b.Binary(ir.Mul, x, y, false), false)
	}
	return sum
}
