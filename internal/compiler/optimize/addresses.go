package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// splitAddresses adds the constant of each address last, where an access can absorb
// it. The accesses of an unrolled loop then share the rest.
func (g *graph) splitAddresses() {
	s := &splitter{expander: g.ranges(true).expander(true), constants: map[*ir.Value]int64{}}
	g.rewrite(func(b *block, v *ir.Value, out *ir.Builder) *ir.Value {
		if v.Op != ir.Offset || b.fails() {
			return nil
		}
		s.out, s.rests = out, map[*ir.Value]*ir.Value{}
		base := s.base(v)
		if base == v {
			return nil
		}
		return out.Op(ir.Offset, v.Type, base, ir.Int(int(s.constantOf(v))))
	})
}

// splitter takes values apart into a constant and a rest, whose sum is the value modulo 2⁶⁴.
type splitter struct {
	*expander
	out       *ir.Builder
	constants map[*ir.Value]int64
	rests     map[*ir.Value]*ir.Value
}

func (s *splitter) constantOf(v *ir.Value) int64 {
	c, known := s.constants[v]
	if known {
		return c
	}
	switch {
	case isConstant(v):
		c = v.SignedBits()
	case v.Op == ir.Offset, v.Type == ir.I64 && v.Op == ir.Add:
		c = s.constantOf(v.Args[0]) + s.constantOf(v.Args[1])
	case v.Type != ir.I64:
	case v.Op == ir.Sub:
		c = s.constantOf(v.Args[0]) - s.constantOf(v.Args[1])
	case scaleOf(v) != 0:
		c = s.constantOf(v.Args[0]) * scaleOf(v)
	case s.isExtendedSum(v):
		c = v.Args[0].Args[1].SignedBits()
	}
	s.constants[v] = c
	return c
}

// isExtendedSum reports whether v widens an I32 plus a constant, which does not wrap around.
func (s *splitter) isExtendedSum(v *ir.Value) bool {
	if v.Op != ir.Convert || !s.exact[v] {
		return false
	}
	sum := v.Args[0]
	return sum.Op == ir.Add && s.exact[sum] && isConstant(sum.Args[1])
}

// base returns the rest of a pointer.
func (s *splitter) base(p *ir.Value) *ir.Value {
	if p.Op != ir.Offset {
		return p
	}
	base, rest := s.base(p.Args[0]), s.rest(p.Args[1])
	switch {
	case base == p.Args[0] && rest == p.Args[1]:
		return p
	case rest.Is(0):
		return base
	}
	return s.out.Op(ir.Offset, p.Type, base, rest)
}

// rest returns that of an I64.
func (s *splitter) rest(v *ir.Value) *ir.Value {
	switch {
	case s.constantOf(v) == 0:
		return v
	case isConstant(v):
		return ir.Int(0)
	case s.rests[v] != nil:
	case v.Op == ir.Convert:
		s.rests[v] = s.out.Emit(&ir.Value{Op: ir.Convert, Type: ir.I64, Args: []*ir.Value{v.Args[0].Args[0]}, Signed: true})
	case scaleOf(v) != 0:
		s.rests[v] = s.out.Binary(ir.Mul, s.rest(v.Args[0]), ir.Int(int(scaleOf(v))), false)
	default:
		x := s.rest(v.Args[0])
		s.rests[v] = s.out.Binary(v.Op, x, s.rest(v.Args[1]), false)
	}
	return s.rests[v]
}
