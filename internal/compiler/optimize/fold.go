package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

func isConstant(v *ir.Value) bool { return v.Op == ir.Const }

func isInteger(t ir.Type) bool { return t == ir.I32 || t == ir.I64 }

// fold builds something simpler than v and returns it, or returns nil.
func fold(out *ir.Builder, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.Barrier:
		if len(v.Args) > 0 && isConstant(v.Args[0]) {
			out.Op(ir.Barrier, ir.Void)
			return v.Args[0]
		}
	case ir.Assume:
		if v.Args[0].Is(1) {
			return gone
		}
	case ir.Offset:
		if v.Args[1].Is(0) {
			return v.Args[0]
		}
	case ir.Select:
		if same(v.Args[1], v.Args[2]) {
			return v.Args[1]
		}
		if isConstant(v.Args[0]) {
			return out.Select(v.Args[0], v.Args[1], v.Args[2])
		}
	case ir.Bitcast:
		if x := v.Args[0]; x.Op == ir.Bitcast {
			return x.Args[0]
		} else if isConstant(x) {
			return out.Bitcast(x, v.Type)
		}
	case ir.Convert:
		if x := v.Args[0]; v.Type == ir.I32 && x.Type == ir.I64 && x.Op == ir.Convert && x.Args[0].Type == ir.I32 {
			return x.Args[0]
		}
		return foldConstants(v)
	case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr:
		return foldBinary(out, v)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.LeadingZeros, ir.OnesCount:
		return foldConstants(v)
	}
	return nil
}

func foldConstants(v *ir.Value) *ir.Value {
	if slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !isConstant(arg) }) {
		return nil
	}
	return v.With(v.Args)
}

func foldBinary(out *ir.Builder, v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	switch {
	case v.Type.IsFloat():
		// A product by one stands for a conversion, which must round its operand.
		if v.Op == ir.Mul && v.Rounded && same(y, ir.Float(v.Type, 1)) && isRounded(x) {
			return x
		}
		return foldConstants(v)
	case v.Type == ir.Bool && v.Op == ir.Or && (x.Is(1) || y.Is(1)):
		return ir.Truth(true)
	case !isConstant(x) && !isConstant(y):
		return nil
	}
	result := out.Binary(v.Op, x, y, v.Signed)
	if len(out.Code) == 1 {
		result.Max = min(result.Max, v.Max)
	}
	return result
}

// isRounded reports whether no driver could take x for a product that is yet to be rounded.
func isRounded(x *ir.Value) bool {
	switch x.Op {
	case ir.Const, ir.Param, ir.Add, ir.Sub, ir.FMA, ir.Sqrt:
		return true
	}
	return x.Rounded
}
