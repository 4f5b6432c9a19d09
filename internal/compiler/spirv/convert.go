package spirv

import (
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// convert defines the result for a float that the integer cannot hold, or else a check of it would be undefined too.
func (w *writer) convert(v *ir.Value, x uint32) uint32 {
	from := v.Args[0].Type
	op, t := conversion(from.IsFloat(), v.Type.IsFloat(), v.Signed), w.typeOf(v.Type)
	switch {
	case !from.IsFloat() || v.Type.IsFloat():
		return w.compute(op, t, x)
	case w.shuffles:
		// Intel's CPU runtime has no saturating conversion for sub-groups of 32.
		return w.compute(op, t, w.expand(v, func(b *ir.Builder) *ir.Value { return inRange(b, v) }))
	}
	result := w.compute(op, t, x)
	w.notes.add(opDecorate, result, decorationSaturated)
	return result
}

// inRange returns the float that v converts, or another that its integer can hold.
func inRange(b *ir.Builder, v *ir.Value) *ir.Value {
	x := v.Args[0]
	least, limit := 0.0, math.Ldexp(1, v.Type.Bits())
	if v.Signed {
		least, limit = -limit/2, limit/2
	}
	low := ir.Float(x.Type, least)
	above := b.Compare(ir.Lt, low, x, false)
	below := b.Compare(ir.Lt, x, ir.Float(x.Type, limit), false)
	return b.Select(b.Binary(ir.And, above, below, false), x, low)
}

func conversion(fromFloat, toFloat, signed bool) uint32 {
	unsignedOp, signedOp := uint32(opUConvert), uint32(opSConvert)
	switch {
	case fromFloat && toFloat:
		return opFConvert
	case fromFloat:
		unsignedOp, signedOp = opConvertFToU, opConvertFToS
	case toFloat:
		unsignedOp, signedOp = opConvertUToF, opConvertSToF
	}
	if signed {
		return signedOp
	}
	return unsignedOp
}

// convertHalf goes through memory, since only that needs no device with arithmetic on halves.
func (w *writer) convertHalf(v *ir.Value, x uint32) uint32 {
	w.need(capFloat16Buffer)
	bits, variable := w.integer(2), w.fresh()
	w.variables.add(opVariable, w.pointer(storageFunction, bits), variable, storageFunction)
	half := w.compute(opBitcast, w.pointer(storageFunction, w.intern(opTypeFloat, 0, 16)), variable)
	first := w.operand(ir.Int(0))
	if v.Op == ir.FromHalf {
		w.code.add(opStore, variable, w.compute(opUConvert, bits, x))
		return w.compute(opExtInst, w.typeOf(ir.F32), w.openCL, loadHalf, first, half)
	}
	w.compute(opExtInst, w.typeOf(ir.Void), w.openCL, storeHalfRounded, x, first, half, toNearestEven)
	return w.compute(opUConvert, w.integer(4), w.compute(opLoad, bits, variable))
}
