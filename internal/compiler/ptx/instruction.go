package ptx

import (
	"fmt"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// arithmetic has the operations that take a number's own type. A float sum or
// product with no rounding mode may be fused, as in Go.
var arithmetic = map[ir.Op]struct{ integer, float string }{
	ir.Add: {"add", "add"}, ir.Sub: {"sub", "sub"}, ir.Mul: {"mul.lo", "mul"}, ir.Div: {"div", "div.rn"},
	ir.Rem: {integer: "rem"}, ir.Shr: {integer: "shr"}, ir.Offset: {integer: "add"},
	ir.Neg: {float: "neg"}, ir.Abs: {float: "abs"}, ir.Sqrt: {float: "sqrt.rn"}, ir.Rsqrt: {float: "rsqrt.approx"}, ir.FMA: {float: "fma.rn"},
	ir.MulHigh: {integer: "mul.hi"}, ir.QuickDiv: {float: "div.full.ftz"}, ir.QuickSqrt: {float: "sqrt.approx.ftz"},
	ir.QuickExp2: {float: "ex2.approx.ftz"}, ir.QuickLog2: {float: "lg2.approx.ftz"},
	ir.QuickSin: {float: "sin.approx.ftz"}, ir.QuickCos: {float: "cos.approx.ftz"}, ir.Reciprocal: {float: "rcp.approx.ftz"},
}

var (
	bitwise     = map[ir.Op]string{ir.And: "and", ir.Or: "or", ir.Xor: "xor", ir.Shl: "shl", ir.Bitcast: "mov"}
	comparisons = map[ir.Op]string{ir.Eq: "eq", ir.Ne: "ne", ir.Lt: "lt", ir.Le: "le"}
	roundings   = map[ir.Op]string{ir.Floor: "rmi", ir.Ceil: "rpi", ir.Trunc: "rzi", ir.RoundEven: "rni"}
	positions   = [...]string{ir.LocalID: "tid", ir.GroupID: "ctaid", ir.GroupSize: "ntid", ir.GroupCount: "nctaid"}
)

func numberType(t ir.Type, signed bool) string {
	switch {
	case t.IsFloat():
		return registerTypes[t]
	case signed:
		return fmt.Sprint("s", t.Bits())
	}
	return fmt.Sprint("u", t.Bits())
}

// plain writes "name result, operands".
func (w *writer) plain(v *ir.Value, name string, args ...*ir.Value) {
	operands := []string{w.operand(v)}
	for _, arg := range args {
		operands = append(operands, w.operand(arg))
	}
	w.line("%s %s", name, strings.Join(operands, ", "))
}

func (w *writer) instruction(v *ir.Value) {
	own := numberType(v.Type, v.Signed)
	switch names, ok := arithmetic[v.Op]; {
	case v.Rounded:
		w.plain(v, names.float+".rn."+own, v.Args...)
	case v.Op == ir.Div && v.Type.IsFloat() && exactReciprocal(v.Args[1]) != nil:
		w.plain(v, "mul.rn."+own, v.Args[0], exactReciprocal(v.Args[1]))
	case v.Op == ir.Mul && v.Type == ir.I64:
		w.multiply(v)
	case ok && v.Type.IsFloat():
		w.plain(v, names.float+"."+own, v.Args...)
	case ok:
		w.plain(v, names.integer+"."+own, v.Args...)
	case bitwise[v.Op] != "" && v.Type == ir.Bool:
		w.plain(v, bitwise[v.Op]+".pred", v.Args...)
	case bitwise[v.Op] != "":
		w.plain(v, fmt.Sprint(bitwise[v.Op], ".b", v.Type.Bits()), v.Args...)
	case comparisons[v.Op] != "":
		w.compare(v)
	case roundings[v.Op] != "":
		w.plain(v, "cvt."+roundings[v.Op]+"."+own+"."+own, v.Args...)
	case v.Op.Has(ir.Exchanges):
		w.exchange(v)
	case v.Op.Has(ir.Atomic):
		w.atomic(v)
	case v.Op.Has(ir.Reads | ir.Writes):
		w.access(v)
	case v.Op.Has(ir.Controls):
		w.control(v)
	default:
		w.other(v)
	}
}

func (w *writer) compare(v *ir.Value) {
	name, t := comparisons[v.Op], v.Args[0].Type
	if t == ir.Bool {
		if w.plain(v, "xor.pred", v.Args...); v.Op == ir.Eq {
			w.plain(v, "not.pred", v)
		}
		return
	}
	if t.IsFloat() && v.Op == ir.Ne {
		name = "neu"
	}
	w.plain(v, "setp."+name+"."+numberType(t, v.Signed), v.Args...)
}

func (w *writer) other(v *ir.Value) {
	switch v.Op {
	case ir.Below:
		w.plain(v, "setp.lt.u64", v.Args...)
	case ir.View:
		w.plain(v, "mov.b64", v.Args...)
	case ir.Builtin:
		w.line("mov.u32 %s, %%%s.%c", w.operand(v), positions[v.Bits/3], "xyz"[v.Bits%3])
	case ir.Pointer:
		w.plain(v, "cvta.to.global.u64", v.Args...)
	case ir.Get:
		w.line("mov.%s %s, %s", registerTypes[v.Type], w.operand(v), w.register(v.Var, v.Type))
	case ir.Select:
		w.plain(v, "selp."+registerTypes[v.Type], v.Args[1], v.Args[2], v.Args[0])
	case ir.Convert:
		from, rounding := v.Args[0].Type, ""
		if from.IsFloat() && !v.Type.IsFloat() {
			rounding = "rzi."
		} else if v.Type.IsFloat() && from != ir.F32 {
			rounding = "rn."
		}
		w.plain(v, "cvt."+rounding+numberType(v.Type, v.Signed)+"."+numberType(from, v.Signed), v.Args...)
	case ir.LeadingZeros, ir.OnesCount:
		name, count := "clz", w.fresh(ir.I32)
		if v.Op == ir.OnesCount {
			name = "popc"
		}
		w.line("%s.b%d %s, %s", name, v.Type.Bits(), count, w.operand(v.Args[0]))
		w.line("cvt.u%d.u32 %s, %s", v.Type.Bits(), w.operand(v), count)
	case ir.AddCarry, ir.SubBorrow:
		w.withCarry(v)
	case ir.Carry:
		w.line("cvt.u%d.u32 %s, %s", v.Type.Bits(), w.operand(v), w.register(carryOf{v.Args[0]}, ir.I32))
	case ir.Part:
		w.line("mov.b%d %s, %s", v.Type.Bits(), w.operand(v), w.part(v.Args[0], int(v.Bits)))
		if v.Signed && v.Args[0].Size < 4 {
			w.line("cvt.s32.s%d %s, %[2]s", 8*v.Args[0].Size, w.operand(v))
		}
	case ir.Dot4:
		w.plain(v, fmt.Sprintf("dp4a.%s.%[1]s", numberType(v.Type, v.Signed)), v.Args...)
	case ir.FromHalf:
		w.line("cvt.u16.u32 %s, %s", w.half(), w.operand(v.Args[0]))
		w.line("cvt.f32.f16 %s, %s", w.operand(v), w.half())
	case ir.ToHalf:
		w.line("cvt.rn.f16.f32 %s, %s", w.half(), w.operand(v.Args[0]))
		w.line("cvt.u32.u16 %s, %s", w.operand(v), w.half())
	default:
		panic(fmt.Sprint("ptx: unknown operation ", v.Op))
	}
}

// exchange names every lane, which includes those that a group's last run lacks.
func (w *writer) exchange(v *ir.Value) {
	const everyLane = "0xffffffff"
	result, own := w.operand(v), w.operand(v.Args[0])
	switch v.Op {
	case ir.Shuffle:
		w.line("shfl.sync.idx.b32 %s, %s, %s, %d, %s", result, own, w.operand(v.Args[1]), ir.Lanes-1, everyLane)
	case ir.Ballot:
		w.line("vote.sync.ballot.b32 %s, %s, %s", result, own, everyLane)
	default:
		w.line("match.any.sync.b%d %s, %s, %s", v.Args[0].Type.Bits(), result, own, everyLane)
	}
}

func (w *writer) control(v *ir.Value) {
	switch v.Op {
	case ir.Set:
		w.line("mov.%s %s, %s", registerTypes[v.Var.Type], w.register(v.Var, v.Var.Type), w.operand(v.Args[0]))
	case ir.Barrier:
		if len(v.Args) == 0 {
			w.line("bar.sync 0")
		} else {
			w.line("bar.red.or.pred %s, 0, %s", w.operand(v), w.operand(v.Args[0]))
		}
	case ir.Mark:
		w.mark(v.Labels[0])
	case ir.Jump:
		w.line("bra %s", w.label(v.Labels[0]))
	case ir.Branch:
		w.line("@!%s bra %s", w.operand(v.Args[0]), w.label(v.Labels[1]))
		w.line("bra %s", w.label(v.Labels[0]))
	default:
		w.line("ret")
	}
}
