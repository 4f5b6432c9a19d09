package optimize

import (
	"math/bits"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// widenAccesses makes one access of each run that is still whole.
func (g *graph) widenAccesses() {
	r, runs := g.ranges(true), map[*ir.Run][]*ir.Value{}
	for _, b := range g.blocks {
		for _, v := range b.code {
			if v.Run != nil && !b.fails() && v.Args[0].Type != ir.Private {
				runs[v.Run] = append(runs[v.Run], v)
			}
		}
	}
	loads := map[*ir.Run]*ir.Value{}
	g.rewrite(func(b *block, v *ir.Value, out *ir.Builder) *ir.Value {
		run := runs[v.Run]
		if v.Run == nil || b.fails() || len(run) != v.Run.Count {
			return nil
		}
		p := run[0].Args[0]
		witness := r.witness(p, len(run)*v.Size, b)
		if witness == nil {
			return nil
		}
		wide := &ir.Value{Args: []*ir.Value{p, witness}, Bits: uint64(len(run)), Size: v.Size, Constant: v.Constant, Origin: v.Origin}
		if v.Op == ir.Store {
			if v == run[len(run)-1] {
				wide.Op = ir.StoreWide
				for _, store := range run {
					wide.Args = append(wide.Args, store.Args[1])
				}
				out.Emit(wide)
			}
			return gone
		}
		if v == run[0] {
			wide.Op = ir.LoadWide
			loads[v.Run] = out.Emit(wide)
		}
		index := slices.Index(run, v)
		return out.Emit(&ir.Value{Op: ir.Part, Type: v.Type, Args: []*ir.Value{loads[v.Run]}, Bits: uint64(index), Signed: v.Signed, Max: v.Max})
	})
}

// witness returns the earliest pointer on the way to p that is aligned if p is, or a null
// one if p is known to be. It returns nil if p is known not to be.
func (r *ranges) witness(p *ir.Value, width int, b *block) *ir.Value {
	zeros := bits.TrailingZeros(uint(width))
	for p.Op == ir.Offset && r.at(p.Args[1], b).zeros >= zeros {
		p = p.Args[0]
	}
	isAligned := func(p *ir.Value) bool { return p.Op == ir.Address && p.Object.Align >= width }
	switch {
	case isAligned(p):
		return ir.Constant(p.Type, 0)
	case p.Op == ir.Offset && isConstant(p.Args[1]) && isAligned(p.Args[0]), isConstant(p):
		return nil
	}
	return p
}
