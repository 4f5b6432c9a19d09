package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// ranges knows the span of every integer, where it is computed and behind each condition.
type ranges struct {
	*dominators
	spans map[*ir.Value]span
	// exact has the operations that give the same number as they would with no limit on bits.
	exact map[*ir.Value]bool
	// refined has each value's tighter spans, in the order of their blocks.
	refined map[*ir.Value][]refinement
	// assumed has what earlier passes found a loop to bring back to each of its phis.
	assumed map[*ir.Value]span
	// trustsChecks is false for what must hold whether or not checks pass.
	trustsChecks bool
}

type refinement struct {
	span
	from *block
}

const (
	// maxPasses is when the search for the spans in loops gives up.
	maxPasses = 12
	// maxRefinements bounds the search among those of one value.
	maxRefinements = 64
)

// ranges starts by assuming that loops change nothing, and assumes more until that is true.
func (g *graph) ranges(trustsChecks bool) *ranges {
	r := &ranges{dominators: g.dominators(), assumed: map[*ir.Value]span{}, trustsChecks: trustsChecks}
	for pass := 0; ; pass++ {
		r.spans, r.exact, r.refined = map[*ir.Value]span{}, map[*ir.Value]bool{}, map[*ir.Value][]refinement{}
		for _, b := range g.blocks {
			r.visit(b)
		}
		settled := true
		for _, b := range g.blocks {
			settled = r.closeLoops(b, pass >= maxPasses) && settled
		}
		if settled {
			return r
		}
	}
}

// closeLoops reports whether all that comes back to b was assumed.
func (r *ranges) closeLoops(b *block, givingUp bool) (settled bool) {
	if !slices.ContainsFunc(b.from, b.isLoopedBy) {
		return true
	}
	settled = true
	for _, phi := range b.phis {
		if !isInteger(phi.Type) {
			continue
		}
		before := r.spans[phi]
		now := before.union(r.arriving(b, phi, true))
		_, again := r.assumed[phi]
		switch {
		case givingUp:
			r.assumed[phi] = anything(phi.Type)
		case now == before:
		case again:
			r.assumed[phi] = now.widened(before, phi.Type)
		default:
			r.assumed[phi] = now
		}
		settled = settled && now == before
	}
	return settled
}

// conditions returns what is known at the start of b, and not at the end of its dominator.
func (r *ranges) conditions(b *block) []relation {
	var entry *block
	for _, p := range b.from {
		if b.isLoopedBy(p) {
			continue
		}
		if entry != nil {
			return nil
		}
		entry = p
	}
	if entry == nil {
		return nil
	}
	return r.onWay(entry, b)
}

func (r *ranges) onWay(from, to *block) []relation {
	if !r.trustsChecks && slices.ContainsFunc(from.to, (*block).fails) {
		return nil
	}
	return onWay(from, to)
}

func (r *ranges) visit(b *block) {
	for _, known := range r.conditions(b) {
		x, y := known.refine(r.at(known.x, b), r.at(known.y, b))
		r.tighten(known.x, b, x)
		r.tighten(known.y, b, y)
	}
	for _, phi := range b.phis {
		if !isInteger(phi.Type) {
			continue
		}
		s := r.arriving(b, phi, false)
		if assumed, ok := r.assumed[phi]; ok {
			s = s.union(assumed)
		}
		r.spans[phi] = s
	}
	for _, v := range b.code {
		if !isInteger(v.Type) {
			continue
		}
		r.spans[v] = r.evaluate(v, b)
		// The bound of a computed value may have come from a check.
		if r.trustsChecks || !v.Op.Has(ir.Pure) {
			r.spans[v] = bounded(v, r.spans[v])
		}
	}
}

func (r *ranges) tighten(v *ir.Value, b *block, s span) {
	if !isConstant(v) && s != r.at(v, b) {
		r.refined[v] = append(r.refined[v], refinement{s, b})
	}
}

// arriving returns the span of a phi's operands, of either the ways that loop back or the others.
func (r *ranges) arriving(b *block, phi *ir.Value, looped bool) (all span) {
	found := false
	for i, p := range b.from {
		if b.isLoopedBy(p) != looped {
			continue
		}
		s := r.given(phi.Args[i], p, r.onWay(p, b))
		if found {
			s = s.union(all)
		}
		all, found = s, true
	}
	return all
}

// given returns the span of v in b, if some more is known.
func (r *ranges) given(v *ir.Value, b *block, known []relation) span {
	s := r.at(v, b)
	for _, k := range known {
		if k.x == v {
			s, _ = k.refine(s, r.at(k.y, b))
		} else if k.y == v {
			_, s = k.refine(r.at(k.x, b), s)
		}
	}
	return s
}

// bounded adds the bound that v was built with.
func bounded(v *ir.Value, s span) span {
	if v.NonNegative() {
		return s.limit(0, int64(v.Max))
	}
	return s
}

// at returns the span of v in a block where it can be used.
func (r *ranges) at(v *ir.Value, b *block) span {
	if isConstant(v) {
		return exactly(v.SignedBits())
	}
	refined := r.refined[v]
	for _, tighter := range slices.Backward(refined[max(0, len(refined)-maxRefinements):]) {
		if r.dominates(tighter.from, b) {
			return tighter.span
		}
	}
	if s, ok := r.spans[v]; ok {
		return s
	}
	return bounded(v, anything(v.Type))
}

func (r *ranges) evaluate(v *ir.Value, b *block) (s span) {
	switch v.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.Shl:
		s, r.exact[v] = ring(v.Op, v.Type, r.at(v.Args[0], b), r.at(v.Args[1], b))
		return s
	case ir.And, ir.Or, ir.Xor, ir.Shr, ir.Div, ir.Rem:
		return binary(v, r.at(v.Args[0], b), r.at(v.Args[1], b))
	case ir.Select:
		yes := r.given(v.Args[1], b, appendRelations(nil, v.Args[0], true))
		return yes.union(r.given(v.Args[2], b, appendRelations(nil, v.Args[0], false)))
	case ir.Convert:
		if isInteger(v.Args[0].Type) {
			s, r.exact[v] = converted(v, r.at(v.Args[0], b))
			return s
		}
	}
	return anything(v.Type)
}
