package ptx

import (
	"math"
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// multiply writes a product of 64 bits, which is one instruction if both factors have only 32.
func (w *writer) multiply(v *ir.Value) {
	for _, signed := range []bool{false, true} {
		if x, y := narrow(v.Args[0], signed), narrow(v.Args[1], signed); x != nil && y != nil {
			w.plain(v, "mul.wide."+numberType(ir.I32, signed), x, y)
			return
		}
	}
	if factor := v.Args[1]; factor.Op == ir.Const && bits.OnesCount64(factor.Bits) == 1 {
		// ptxas folds a shift into an address, and not a product.
		w.plain(v, "shl.b64", v.Args[0], ir.Word(bits.TrailingZeros64(factor.Bits)))
		return
	}
	w.plain(v, "mul.lo.u64", v.Args...)
}

// narrow returns the I32 that v is an extension of, or nil.
func narrow(v *ir.Value, signed bool) *ir.Value {
	switch {
	case v.Op == ir.Const && v.Bits <= math.MaxInt32:
		return ir.Constant(ir.I32, v.Bits)
	case v.Op == ir.Convert && v.Args[0].Type == ir.I32 && v.Signed == signed:
		return v.Args[0]
	}
	return nil
}

// carryOf names the register that has what an AddCarry or a SubBorrow passes on.
type carryOf struct{ *ir.Value }

// withCarry takes the carry from the hardware's flag, if that still has it.
// It always copies the new flag to a register, which ptxas drops if nothing reads it.
func (w *writer) withCarry(v *ir.Value) {
	name, in := "add", v.Args[2]
	if v.Op == ir.SubBorrow {
		name = "sub"
	}
	own := numberType(v.Type, false)
	if inFlag := in.Op == ir.Carry && in.Args[0] == w.flag && w.flag.Op == v.Op; !inFlag && !in.Is(0) {
		w.setFlag(v.Op, in)
	}
	if in.Is(0) {
		w.plain(v, name+".cc."+own, v.Args[:2]...)
	} else {
		w.plain(v, name+"c.cc."+own, v.Args[:2]...)
	}
	w.flag = v
	out := w.register(carryOf{v}, ir.I32)
	w.line("%sc.u32 %s, 0, 0", name, out)
	if v.Op == ir.SubBorrow {
		w.line("neg.s32 %s, %[1]s", out)
	}
}

func (w *writer) setFlag(op ir.Op, to *ir.Value) {
	bit := w.fresh(ir.I32)
	w.line("cvt.u32.u%d %s, %s", to.Type.Bits(), bit, w.operand(to))
	if op == ir.SubBorrow {
		w.line("sub.cc.u32 %s, 0, %[1]s", bit)
	} else {
		w.line("add.cc.u32 %s, %[1]s, 0xffffffff", bit)
	}
}
