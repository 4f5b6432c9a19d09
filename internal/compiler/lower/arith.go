package lower

import (
	"go/constant"
	"go/token"
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func (l *lowerer) constant(c constant.Value, s slot) *ir.Value {
	switch t := s.irType(); t {
	case ir.Bool:
		return ir.Truth(constant.BoolVal(c))
	case ir.F32:
		f, _ := constant.Float32Val(constant.ToFloat(c))
		return ir.Float(t, float64(f)+0) // a constant that underflows is not -0
	case ir.F64:
		f, _ := constant.Float64Val(constant.ToFloat(c))
		return ir.Float(t, f+0)
	default:
		if n, exact := constant.Int64Val(constant.ToInt(c)); exact {
			return ir.Constant(t, uint64(n))
		}
		n, _ := constant.Uint64Val(constant.ToInt(c))
		return ir.Constant(t, n)
	}
}

// wrap cuts v to an integer narrower than 32 bits, and extends it again.
func (l *lowerer) wrap(v *ir.Value, s slot) *ir.Value {
	bits := 8 * s.size
	switch {
	case s.size >= 4 || v.Max < 1<<(bits-1):
		return v
	case s.signed:
		return l.Binary(ir.Shr, l.Binary(ir.Shl, v, word(32-bits), false), word(32-bits), true)
	}
	return l.Binary(ir.And, v, word(1<<bits-1), false)
}

var operations = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.AND_NOT: ir.And,
}

// arithmetic does a binary operator that is no shift, comparison or logic.
func (l *lowerer) arithmetic(op token.Token, x, y *ir.Value, s slot) *ir.Value {
	if op == token.AND_NOT {
		y = l.complement(y, s)
	}
	if s.kind == integer && (op == token.QUO || op == token.REM) {
		return l.wrap(l.divide(operations[op], x, y, s), s)
	}
	if op == token.QUO && x.Type == ir.F32 && l.isFast() && (x.Op != ir.Const || y.Op != ir.Const) {
		return l.Op(ir.QuickDiv, ir.F32, x, y)
	}
	v := l.Binary(operations[op], x, y, s.signed)
	if s.kind == float && op == token.MUL && l.isNeverFused() {
		v.Rounded = v.Op == ir.Mul
	}
	if s.kind == float && op == token.ADD && l.IsSupport(l.frame.pkg) {
		// If an item fused its own product into a collective's sum, the items would get different results.
		v.Rounded = v.Op == ir.Add
	}
	return l.wrap(v, s)
}

// isNeverFused reports code that cancels badly, so that fusing would change many bits from device to device.
func (l *lowerer) isNeverFused() bool {
	pkg := l.frame.pkg
	return pkg.PkgPath == "math" || pkg.PkgPath == "math/cmplx" || l.IsSupport(pkg)
}

func (l *lowerer) complement(x *ir.Value, s slot) *ir.Value {
	return l.wrap(l.Binary(ir.Xor, x, ir.Constant(x.Type, math.MaxUint64), false), s)
}

func (l *lowerer) negate(x *ir.Value, s slot) *ir.Value {
	if s.kind == float {
		return l.Op(ir.Neg, x.Type, x)
	}
	return l.wrap(l.Binary(ir.Sub, ir.Constant(x.Type, 0), x, s.signed), s)
}

// either computes only one of two values.
func (l *lowerer) either(cond *ir.Value, t ir.Type, yes, no func() *ir.Value) *ir.Value {
	result, first, second, end := l.NewVar(t), new(ir.Label), new(ir.Label), new(ir.Label)
	l.Branch(cond, first, second)
	l.Mark(first)
	l.Set(result, yes())
	l.Jump(end)
	l.Mark(second)
	l.Set(result, no())
	l.Mark(end)
	return l.Get(result)
}

// shift takes a count of any integer type, and of any size.
func (l *lowerer) shift(op token.Token, x *ir.Value, s slot, count *ir.Value, signedCount bool) *ir.Value {
	if signedCount {
		l.check(l.Compare(ir.Le, ir.Constant(count.Type, 0), count, true), "negative shift amount")
	}
	width := x.Type.Bits()
	small := l.Compare(ir.Lt, count, ir.Constant(count.Type, uint64(width)), false)
	by := l.Select(small, l.Convert(count, ir.I32, false), word(width-1))
	if op == token.SHR && s.signed {
		return l.Binary(ir.Shr, x, by, true)
	}
	operation := ir.Shl
	if op == token.SHR {
		operation = ir.Shr
	}
	return l.wrap(l.Select(small, l.Binary(operation, x, by, false), ir.Constant(x.Type, 0)), s)
}

func (l *lowerer) order(op token.Token, x, y *ir.Value, s slot) *ir.Value {
	if op == token.GTR || op == token.GEQ {
		x, y = y, x
	}
	if op == token.LSS || op == token.GTR {
		return l.Compare(ir.Lt, x, y, s.signed)
	}
	return l.Compare(ir.Le, x, y, s.signed)
}

// extreme is min or max. Of floats, a NaN wins, and -0 is below 0.
func (l *lowerer) extreme(least bool, x, y *ir.Value, s slot) *ir.Value {
	if x.Op == ir.Const {
		x, y = y, x
	}
	op, merge := token.GTR, ir.And
	if least {
		op, merge = token.LSS, ir.Or
	}
	v := l.Select(l.order(op, y, x, s), y, x)
	if s.kind != float {
		if least && v.Op == ir.Select && v != x && v != y && (!s.signed || v.NonNegative()) {
			v.Max = min(x.Max, y.Max)
		}
		return v
	}
	bits := integerOf(s.size)
	if y.Op != ir.Const || y.Is(0) || y.Is(1<<(8*s.size-1)) {
		zero := l.Bitcast(l.Binary(merge, l.Bitcast(x, bits), l.Bitcast(y, bits), false), x.Type)
		v = l.Select(l.Compare(ir.Eq, x, y, false), zero, v)
	}
	return l.Select(l.Compare(ir.Ne, y, y, false), y, v)
}

func (l *lowerer) convert(x *ir.Value, from, to slot) *ir.Value {
	switch {
	case from.kind == float && to.kind == float:
		// The conversion forbids fusing. A register may hold a product too, and
		// arrays may be kept in registers.
		x = l.Convert(x, to.irType(), false)
		if x.Op == ir.Get || x.Op == ir.Neg || x.Op == ir.Select || x.Op == ir.Load && x.Args[0].Type != ir.Global {
			x = l.Binary(ir.Mul, x, ir.Float(x.Type, 1), false)
		}
		x.Rounded = x.Rounded || x.Op == ir.Mul
		return x
	case from.kind == float:
		return l.wrap(l.Convert(x, to.irType(), to.signed), to)
	case from.kind == boolean:
		return x
	}
	return l.wrap(l.Convert(x, to.irType(), from.signed), to)
}
