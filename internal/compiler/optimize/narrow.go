package optimize

import (
	"math"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// narrower computes in 32 bits what fits them. A GPU needs two registers and
// two to four instructions for each operation on 64.
type narrower struct {
	*ranges
	// lows has the I32 that each narrowed value extends.
	lows map[*ir.Value]*ir.Value
	// scaled has the products that are added to a buffer's address, which is one instruction as it is.
	scaled map[*ir.Value]bool
}

func (s span) isUnsigned32() bool { return s.within(0, math.MaxUint32) }
func (s span) isSigned32() bool   { return s.within(math.MinInt32, math.MaxInt32) }

func (g *graph) narrowIntegers() {
	n := &narrower{g.ranges(true), map[*ir.Value]*ir.Value{}, map[*ir.Value]bool{}}
	wide := make([][]*ir.Value, len(g.blocks))
	for _, b := range g.blocks {
		for _, v := range b.code {
			if v.Op == ir.Offset && v.Type == ir.Global && scaleOf(v.Args[1]) != 0 {
				n.scaled[v.Args[1]] = true
			}
		}
		for _, phi := range b.phis {
			if n.fits(phi) && !b.fails() {
				n.lows[phi] = newPhi(b, ir.I32)
				wide[b.index] = append(wide[b.index], phi)
			}
		}
	}
	g.rewrite(n.narrow)
	r := replacements{}
	for _, b := range g.blocks {
		for _, phi := range wide[b.index] {
			r[phi] = n.narrowPhi(b, phi)
		}
	}
	g.replace(r)
}

func (n *narrower) fits(v *ir.Value) bool {
	return v.Type == ir.I64 && (n.spans[v].isUnsigned32() || n.spans[v].isSigned32())
}

// narrowPhi fills in the I32 phi, and returns its extension.
func (n *narrower) narrowPhi(b *block, phi *ir.Value) *ir.Value {
	for i, from := range b.from {
		built, low := ir.Expand(from.end, func(out *ir.Builder) *ir.Value { return n.low(out, phi.Args[i]) })
		from.code = append(from.code, built...)
		n.lows[phi].Args[i] = low
	}
	built, extended := ir.Expand(phi, func(out *ir.Builder) *ir.Value { return n.extend(out, phi) })
	b.code = append(built, b.code...)
	return extended
}

// low returns the lower half of an I64.
func (n *narrower) low(out *ir.Builder, v *ir.Value) *ir.Value {
	if low := n.lows[v]; low != nil {
		return low
	}
	return out.Convert(v, ir.I32, false)
}

func (n *narrower) extend(out *ir.Builder, v *ir.Value) *ir.Value {
	return out.Emit(&ir.Value{Op: ir.Convert, Type: ir.I64, Args: []*ir.Value{n.lows[v]}, Signed: n.spans[v].low < 0})
}

// signedness reports whether an operation gives the same on its operands' lower halves, and whether it takes them as signed then.
func (n *narrower) signedness(v *ir.Value, b *block, operands ...*ir.Value) (signed, ok bool) {
	all := n.at(operands[0], b)
	for _, x := range operands[1:] {
		all = all.union(n.at(x, b))
	}
	if all.isUnsigned32() {
		return false, true
	}
	// Extending by the sign keeps the order of unsigned numbers too.
	return v.Signed, all.isSigned32() && (v.Signed || isComparison(v))
}

func (n *narrower) narrow(b *block, v *ir.Value, out *ir.Builder) *ir.Value {
	emit := func(t ir.Type, signed bool) *ir.Value {
		narrowed := &ir.Value{Op: v.Op, Type: t, Signed: signed}
		for _, arg := range v.Args {
			if arg.Type == ir.I64 {
				arg = n.low(out, arg)
			}
			narrowed.Args = append(narrowed.Args, arg)
		}
		return out.Emit(narrowed)
	}
	switch {
	case b.fails():
	case isComparison(v) && v.Args[0].Type == ir.I64:
		if signed, ok := n.signedness(v, b, v.Args...); ok {
			return emit(ir.Bool, signed)
		}
	case v.Op == ir.Convert && v.Args[0].Type == ir.I64 && v.Type == ir.I32:
		return n.lows[v.Args[0]]
	case v.Op == ir.Convert && v.Args[0].Type == ir.I64:
		if signed, ok := n.signedness(v, b, v.Args[0]); ok {
			return emit(v.Type, signed)
		}
	case n.fits(v) && !n.scaled[v]:
		if signed, ok := n.canNarrow(v, b); ok {
			n.lows[v] = emit(ir.I32, signed)
			return n.extend(out, v)
		}
	}
	return nil
}

// canNarrow is for an operation whose result fits.
func (n *narrower) canNarrow(v *ir.Value, b *block) (signed, ok bool) {
	switch v.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Select:
		return false, true
	case ir.Shl:
		return false, n.at(v.Args[1], b).within(0, 31)
	case ir.Shr:
		signed, ok = n.signedness(v, b, v.Args[0])
		return signed, ok && n.at(v.Args[1], b).within(0, 31)
	case ir.Div, ir.Rem:
		signed, ok = n.signedness(v, b, v.Args...)
		return signed, ok && n.at(v.Args[1], b).low >= 0
	}
	return false, false
}
