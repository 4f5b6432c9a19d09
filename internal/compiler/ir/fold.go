package ir

import (
	"math"
	"math/bits"
)

// NonNegative reports whether the sign bit of the integer v is known to be clear.
func (v *Value) NonNegative() bool { return v.Max <= v.Type.mask()>>1 }

// SignedBits returns a constant as a signed number.
func (v *Value) SignedBits() int64 {
	unused := 64 - v.Type.Bits()
	return int64(v.Bits) << unused >> unused
}

// Binary builds arithmetic, logic or a shift.
func (b *Builder) Binary(op Op, x, y *Value, signed bool) *Value {
	t := x.Type
	if t.IsFloat() {
		return b.floatBinary(op, x, y)
	}
	signed = signed && (!x.NonNegative() || op != Shr && !y.NonNegative())
	if x.Op == Const && y.Op == Const {
		return Constant(t, evaluate(op, x, y, signed))
	}
	if x.Op == Const && op.Has(Commutes) {
		x, y = y, x
	}
	if y.Op == Const {
		if v := b.withConstant(op, x, y, signed); v != nil {
			return v
		}
	}
	v := b.Emit(&Value{Op: op, Type: t, Args: []*Value{x, y}, Signed: signed})
	if !signed || op != Div && op != Rem && op != Shr {
		v.Max = min(t.mask(), b.bound(op, x, y))
	}
	return v
}

// evaluate gives 0 for a division by zero, which only unreachable or unchecked code has.
func evaluate(op Op, x, y *Value, signed bool) uint64 {
	switch a, c := x.Bits, y.Bits; {
	case op == Add:
		return a + c
	case op == Sub:
		return a - c
	case op == Mul:
		return a * c
	case op == And:
		return a & c
	case op == Or:
		return a | c
	case op == Xor:
		return a ^ c
	case op == Shl:
		return a << c
	case op == Shr && signed:
		return uint64(x.SignedBits() >> c)
	case op == Shr:
		return a >> c
	case c == 0:
		return 0
	case op == Div && signed:
		return uint64(x.SignedBits() / y.SignedBits())
	case op == Div:
		return a / c
	case signed:
		return uint64(x.SignedBits() % y.SignedBits())
	default:
		return a % c
	}
}

// withConstant returns nil if it has nothing better than the operation itself.
func (b *Builder) withConstant(op Op, x, y *Value, signed bool) *Value {
	t, power := x.Type, Constant(I32, uint64(bits.TrailingZeros64(y.Bits)))
	powerOfTwo := bits.OnesCount64(y.Bits) == 1 && (!signed || y.NonNegative())
	switch {
	case y.Is(0) && (op == Mul || op == And || op == Div || op == Rem):
		return y
	case y.Is(0), y.Is(1) && (op == Mul || op == Div || op == And && t == Bool):
		return x
	case y.Is(1) && op == Rem:
		return Constant(t, 0)
	case op == And && y.Bits&(y.Bits+1) == 0 && x.Max <= y.Bits:
		return x
	case op == Div && powerOfTwo && signed:
		// Division rounds towards zero, and a shift down.
		bias := b.Binary(And, b.Binary(Shr, x, Constant(I32, uint64(t.Bits()-1)), true), Constant(t, y.Bits-1), false)
		return b.Binary(Shr, b.Binary(Add, x, bias, true), power, true)
	case op == Div && powerOfTwo:
		return b.Binary(Shr, x, power, false)
	case op == Rem && powerOfTwo && signed:
		return b.Binary(Sub, x, b.Binary(Shl, b.Binary(Div, x, y, true), power, false), true)
	case op == Rem && powerOfTwo:
		return b.Binary(And, x, Constant(t, y.Bits-1), false)
	}
	return nil
}

// bound returns the most that an unsigned operation gives, before wrapping around.
func (b *Builder) bound(op Op, x, y *Value) uint64 {
	const unknown = ^uint64(0)
	xLeast, xMost := b.known.bounds(x)
	yLeast, yMost := b.known.bounds(y)
	switch op {
	case Sub:
		if xLeast >= yMost && xMost >= yLeast {
			return xMost - yLeast
		}
	case Add:
		if sum, carry := bits.Add64(xMost, yMost, 0); carry == 0 {
			return sum
		}
	case Mul:
		if high, product := bits.Mul64(xMost, yMost); high == 0 {
			return product
		}
	case Shl:
		if y.Max <= uint64(bits.LeadingZeros64(x.Max)) {
			return x.Max << y.Max
		}
	case And:
		return min(x.Max, y.Max)
	case Or, Xor:
		return 1<<bits.Len64(x.Max|y.Max) - 1
	case Rem:
		return min(x.Max, y.Max-1)
	case Div:
		return x.Max / max(1, y.constantOr(1))
	case Shr:
		return x.Max >> y.constantOr(0)
	}
	return unknown
}

func (v *Value) constantOr(otherwise uint64) uint64 {
	if v.Op == Const {
		return v.Bits
	}
	return otherwise
}

// Compare builds Eq, Ne, Lt or Le.
func (b *Builder) Compare(op Op, x, y *Value, signed bool) *Value {
	if !x.Type.IsFloat() {
		signed = signed && (!x.NonNegative() || !y.NonNegative())
		if x.Op == Const && y.Op == Const && signed {
			flip := uint64(1) << (x.Type.Bits() - 1)
			x, y, signed = Constant(x.Type, x.Bits^flip), Constant(x.Type, y.Bits^flip), false
		}
		xLeast, xMost := b.known.bounds(x)
		yLeast, yMost := b.known.bounds(y)
		below, above := xMost < yLeast, yMost < xLeast
		switch {
		case x.Op == Const && y.Is(x.Bits):
			return Truth(op == Eq || op == Le)
		case (op == Eq || op == Ne) && (below || above):
			return Truth(op == Ne)
		case signed || op == Eq || op == Ne:
		case below, op == Le && xMost <= yLeast:
			return Truth(true)
		case above, op == Lt && yMost <= xLeast:
			return Truth(false)
		}
	}
	return b.Emit(&Value{Op: op, Type: Bool, Args: []*Value{x, y}, Signed: signed, Max: 1})
}

// Not negates a Bool.
func (b *Builder) Not(x *Value) *Value { return b.Binary(Xor, x, Truth(true), false) }

// Select returns yes or no, both of which have been computed.
func (b *Builder) Select(cond, yes, no *Value) *Value {
	switch {
	case cond.Is(1):
		return yes
	case cond.Is(0):
		return no
	}
	return b.Emit(&Value{Op: Select, Type: yes.Type, Args: []*Value{cond, yes, no}, Max: max(yes.Max, no.Max)})
}

// Convert builds a conversion between numbers.
func (b *Builder) Convert(x *Value, to Type, signed bool) *Value {
	if x.Type == to {
		return x
	}
	if to == F32 {
		if v := b.narrowed(x); v != nil {
			return v
		}
	}
	v := &Value{Op: Convert, Type: to, Args: []*Value{x}, Signed: signed}
	if x.Type.IsFloat() || to.IsFloat() {
		return b.Emit(v)
	}
	v.Signed = signed && !x.NonNegative()
	switch {
	case x.Op == Const && v.Signed:
		return Constant(to, uint64(x.SignedBits()))
	case x.Op == Const:
		return Constant(to, x.Bits)
	case x.Op == Convert && x.Args[0].Type == I32 && to == I32:
		return x.Args[0]
	case to == I64 && x.Op == Add && x.Args[1].Op == Const && x.Args[0].Max+x.Args[1].Bits <= math.MaxInt32:
		// An address can then absorb the constant.
		return b.Binary(Add, b.Convert(x.Args[0], to, false), Constant(to, x.Args[1].Bits), false)
	case !v.Signed:
		v.Max = min(x.Max, to.mask())
	}
	return b.Emit(v)
}

// narrowed does float32(math.Sqrt(float64(x))) and its like with no F64. Each gives the same result.
func (b *Builder) narrowed(x *Value) *Value {
	if x.Type != F64 {
		return nil
	}
	if x.Op == Convert && x.Args[0].Type == F32 {
		return x.Args[0]
	}
	if x.Op.Has(Narrows) {
		if wide := x.Args[0]; wide.Op == Convert && wide.Args[0].Type == F32 {
			return b.Op(x.Op, F32, wide.Args[0])
		}
	}
	return nil
}

// Bitcast reads x's bits as another type of the same width.
func (b *Builder) Bitcast(x *Value, to Type) *Value {
	switch {
	case x.Type == to:
		return x
	case x.Op == Const:
		return Constant(to, x.Bits)
	}
	return b.Op(Bitcast, to, x)
}

// CountBits builds LeadingZeros or OnesCount.
func (b *Builder) CountBits(op Op, x *Value) *Value {
	switch {
	case x.Op != Const:
		return b.Emit(&Value{Op: op, Type: x.Type, Args: []*Value{x}, Max: uint64(x.Type.Bits())})
	case op == OnesCount:
		return Constant(x.Type, uint64(bits.OnesCount64(x.Bits)))
	}
	return Constant(x.Type, uint64(x.Type.Bits()-bits.Len64(x.Bits)))
}

// Element returns p plus index times size, with any constant added last, where
// a load or store can absorb it.
func (b *Builder) Element(p, index *Value, size int) *Value {
	if index.Op == Add && index.Args[1].Op == Const {
		return b.Element(b.Element(p, index.Args[0], size), index.Args[1], size)
	}
	offset := b.Binary(Mul, index, Int(size), false)
	if p.Op == Offset && p.Args[1].Op == Const {
		if offset.Op != Const {
			return b.Element(b.Op(Offset, p.Type, p.Args[0], offset), p.Args[1], 1)
		}
		p, offset = p.Args[0], Constant(I64, p.Args[1].Bits+offset.Bits)
	}
	if offset.Is(0) {
		return p
	}
	return b.Op(Offset, p.Type, p, offset)
}

// With returns the constant that v is if its operands are those constants, or
// nil if v is no operation on integers or bools.
func (v *Value) With(args []*Value) *Value {
	var b Builder
	var result *Value
	switch v.Op {
	case Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr:
		result = b.Binary(v.Op, args[0], args[1], v.Signed)
	case Eq, Ne, Lt, Le:
		result = b.Compare(v.Op, args[0], args[1], v.Signed)
	case Select:
		result = b.Select(args[0], args[1], args[2])
	case Convert:
		result = b.Convert(args[0], v.Type, v.Signed)
	case LeadingZeros, OnesCount:
		result = b.CountBits(v.Op, args[0])
	}
	if result == nil || result.Op != Const {
		return nil
	}
	return result
}
