package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// sharing replaces each pure value with an equal one that has been computed before it.
type sharing struct {
	*dominators
	replacements
	known map[formula][]placed
}

type placed struct {
	*ir.Value
	in *block
}

// operand stands for a value. Constants and addresses are equal by their contents.
type operand struct {
	value  *ir.Value
	object *ir.Object
	bits   uint64
	typ    ir.Type
}

type formula struct {
	op              ir.Op
	typ             ir.Type
	signed, rounded bool
	// onFailure keeps the usual path from holding a register for the sake of a failure.
	onFailure bool
	bits      uint64
	args      [3]operand
}

// maxCandidates bounds the search among equal values in other branches.
const maxCandidates = 8

func (g *graph) newSharing() *sharing {
	return &sharing{dominators: g.dominators(), replacements: replacements{}, known: map[formula][]placed{}}
}

// shareValues folds nothing, so that it undoes no other pass's work.
func (g *graph) shareValues() {
	s := g.newSharing()
	for _, b := range g.blocks {
		code := b.code
		b.code = nil
		for _, v := range code {
			s.place(b, v)
		}
	}
	g.replace(s.replacements)
	g.removeUnused()
}

// place appends v to b, unless an equal value stands in for it.
func (s *sharing) place(b *block, v *ir.Value) {
	s.applyTo(v)
	if v.Op.Has(ir.Pure) {
		f := formulaOf(v)
		f.onFailure = b.fails()
		candidates := s.known[f]
		for _, c := range candidates[max(0, len(candidates)-maxCandidates):] {
			if s.dominates(c.in, b) {
				s.replacements[v] = c.Value
				return
			}
		}
		s.known[f] = append(candidates, placed{v, b})
	}
	b.code = append(b.code, v)
}

func formulaOf(v *ir.Value) formula {
	f := formula{op: v.Op, typ: v.Type, signed: v.Signed, rounded: v.Rounded, bits: v.Bits}
	if v.Op == ir.Sub || v.Op.Has(ir.Commutes) {
		f.signed = false // These are the same either way.
	}
	for i, arg := range v.Args {
		f.args[i] = operand{value: arg}
		if arg.Op == ir.Const || arg.Op == ir.Address {
			f.args[i] = operand{object: arg.Object, bits: arg.Bits, typ: arg.Type}
		}
	}
	return f
}
