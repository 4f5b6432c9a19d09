package spirv

import (
	"fmt"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// compute writes an instruction with a new result.
func (w *writer) compute(op, typeID uint32, operands ...uint32) uint32 {
	result := w.fresh()
	w.code.add(op, append([]uint32{typeID, result}, operands...)...)
	return result
}

// expand writes what build makes for the sake of v, and returns its result.
func (w *writer) expand(v *ir.Value, build func(*ir.Builder) *ir.Value) uint32 {
	code, result := ir.Expand(v, build)
	for _, part := range code {
		w.instruction(part)
	}
	return w.operand(result)
}

func (w *writer) instruction(v *ir.Value) {
	if build := w.equivalent(v); build != nil {
		w.ids[v] = w.expand(v, build)
		return
	}
	args := make([]uint32, len(v.Args))
	for i, arg := range v.Args {
		args[i] = w.operand(arg)
	}
	w.source.note(v, args, len(w.code))
	switch {
	case v.Op == ir.Assume:
	case v.Op == ir.View:
		w.ids[v] = args[0]
	case v.Op == ir.CopyWide:
		w.copyWide(args[0], args[1])
	case v.Op == ir.LoadWide, v.Op == ir.StoreWide:
		w.ids[v] = w.wideAccess(v, args)
	case v.Op.Has(ir.Atomic):
		w.ids[v] = w.atomic(v, args)
	case v.Op.Has(ir.Reads | ir.Writes):
		w.ids[v] = w.access(v, args)
	case v.Op.Has(ir.Controls):
		w.control(v, args)
	default:
		w.ids[v] = w.value(v, args)
	}
}

func (w *writer) value(v *ir.Value, args []uint32) uint32 {
	t := w.typeOf(v.Type)
	if codes, ok := opcodes[v.Op]; ok {
		op := codes.unsigned
		switch first := v.Args[0].Type; {
		case first == ir.Bool:
			op = codes.boolean
		case first.IsFloat():
			op = codes.float
		case v.Signed:
			op = codes.signed
		}
		// Drivers want a shift's two operands to be of one type.
		if (v.Op == ir.Shl || v.Op == ir.Shr) && v.Type == ir.I64 {
			args[1] = w.compute(opUConvert, t, args[1])
		}
		return w.compute(op, t, args...)
	}
	if number, ok := extended[v.Op]; ok {
		return w.compute(opExtInst, t, append([]uint32{w.openCL, number}, args...)...)
	}
	switch v.Op {
	case ir.Shuffle:
		w.need(capSubgroupDispatch)
		w.need(capSubgroupShuffle)
		return w.compute(opSubgroupShuffle, t, args...)
	case ir.Part:
		return w.part(v, args[0])
	case ir.FromHalf, ir.ToHalf:
		return w.convertHalf(v, args[0])
	case ir.Below:
		first := w.compute(opConvertPtrToU, w.integer(8), args[0])
		second := w.compute(opConvertPtrToU, w.integer(8), args[1])
		return w.compute(opcodes[ir.Lt].unsigned, t, first, second)
	case ir.Pointer:
		return w.compute(opConvertUToPtr, t, args...)
	case ir.Builtin:
		variable, vector := w.builtin(ir.Position(v.Bits / 3))
		all := w.compute(opLoad, vector, variable)
		return w.compute(opUConvert, t, w.compute(opCompositeExtract, w.integer(8), all, uint32(v.Bits%3)))
	case ir.Get:
		if v.Type == ir.Bool {
			return w.compute(opINotEqual, t, w.compute(opLoad, w.integer(4), w.variable(v.Var)), w.word(0))
		}
		return w.compute(opLoad, t, w.variable(v.Var))
	case ir.Convert:
		return w.convert(v, args[0])
	}
	panic(fmt.Sprint("spirv: unknown operation ", v.Op))
}

// variable keeps a Bool as an integer, since it has no size in memory.
func (w *writer) variable(v *ir.Var) uint32 {
	if w.ids[v] == 0 {
		t := w.integer(4)
		if v.Type != ir.Bool {
			t = w.typeOf(v.Type)
		}
		w.variables.add(opVariable, w.pointer(storageFunction, t), w.id(v), storageFunction)
	}
	return w.ids[v]
}

func (w *writer) control(v *ir.Value, args []uint32) {
	switch v.Op {
	case ir.Set:
		if v.Var.Type == ir.Bool {
			args[0] = w.compute(opSelect, w.integer(4), args[0], w.word(1), w.word(0))
		}
		w.code.add(opStore, w.variable(v.Var), args[0])
	case ir.Barrier:
		group := w.word(scopeWorkgroup)
		if w.code.add(opControlBarrier, group, group, w.word(sequential)); len(args) > 0 {
			w.need(capGroups)
			w.ids[v] = w.compute(opGroupAny, w.typeOf(ir.Bool), group, args[0])
			// Without this, Intel's CPU runtime gives wrong values for local arguments afterwards.
			w.code.add(opControlBarrier, group, group, w.word(sequential))
		}
	case ir.Mark:
		w.code.add(opLabel, w.id(v.Labels[0]))
	case ir.Jump:
		w.code.add(opBranch, w.id(v.Labels[0]))
	case ir.Branch:
		w.code.add(opBranchConditional, args[0], w.id(v.Labels[0]), w.id(v.Labels[1]))
	default:
		w.code.add(opReturn)
	}
}
