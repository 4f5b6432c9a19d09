package optimize

import "github.com/hoist-gpu/hoist/internal/compiler/ir"

// prover decides comparisons, from spans and from the comparisons that led to them.
type prover struct {
	*expander
	// facts has the latest for each block.
	facts []*fact
	// steps counts down those that one proof may take.
	steps int
}

// fact is a form that is not negative.
type fact struct {
	linear
	earlier *fact
}

const (
	// A proof combines up to maxDepth facts, of the latest maxFacts, and takes at most maxSteps.
	maxDepth = 3
	maxFacts = 48
	maxSteps = 40
)

// prover returns one that has yet to learn each block, in order.
func (g *graph) prover() *prover {
	return &prover{expander: g.ranges(true).expander(false), facts: make([]*fact, len(g.blocks))}
}

// prove replaces what can have only one value with a constant. It reports whether it found any.
func (g *graph) prove() bool {
	p := g.prover()
	decided := false
	for _, b := range g.blocks {
		p.learn(b)
		// A condition may have been computed in an earlier block, where less was known.
		if b.end.Op == ir.Branch {
			if outcome := p.decide(b.end.Args[0], b); outcome != nil {
				b.end.Args[0] = outcome
				decided = true
			}
		}
	}
	return g.rewrite(p.improve) || decided
}

func (p *prover) improve(b *block, v *ir.Value, out *ir.Builder) *ir.Value {
	if !v.Op.Has(ir.Pure) || !isInteger(v.Type) {
		return p.decide(v, b)
	}
	natural := func(i int) bool { return p.at(v.Args[i], b).low >= 0 }
	switch s := p.spans[v]; {
	case s.low == s.high:
		return ir.Constant(v.Type, uint64(s.low))
	case v.Op == ir.Div || v.Op == ir.Rem:
		v.Signed = v.Signed && (!natural(0) || !natural(1))
	case v.Op == ir.Shr, v.Op == ir.Convert && v.Args[0].Type == ir.I32:
		v.Signed = v.Signed && !natural(0)
	}
	return nil
}

func (p *prover) learn(b *block) {
	if parent := p.parent[b.index]; parent != nil {
		p.facts[b.index] = p.facts[parent.index]
	}
	note := func(x, y *ir.Value, gap int64) {
		// Spans have all that there is to know about one value.
		if form, ok := p.difference(x, y, gap); ok && len(form.terms) > 1 {
			p.facts[b.index] = &fact{form, p.facts[b.index]}
		}
	}
	for _, known := range p.conditions(b) {
		if known.orders(p.at(known.y, b)) {
			note(known.x, known.y, known.gap())
		}
		if known.op == ir.Eq {
			note(known.y, known.x, 0)
		}
	}
}

// decide returns the outcome of a comparison, or nil.
func (p *prover) decide(v *ir.Value, b *block) *ir.Value {
	if !isComparison(v) {
		return nil
	}
	for _, outcome := range [2]bool{true, false} {
		if p.holds(relationOf(v, outcome), b) {
			return ir.Truth(outcome)
		}
	}
	return nil
}

func (p *prover) holds(r relation, b *block) bool {
	switch {
	case r.op == ir.Eq:
		return p.isBelow(r.x, r.y, 0, b) && p.isBelow(r.y, r.x, 0, b)
	case r.op == ir.Ne:
		return p.isBelow(r.x, r.y, 1, b) || p.isBelow(r.y, r.x, 1, b)
	}
	return p.isBelow(r.x, r.y, r.gap(), b) && (r.signed || p.isBelow(ir.Int(0), r.x, 0, b))
}

// isBelow reports whether x + gap is at most y, as signed numbers.
func (p *prover) isBelow(x, y *ir.Value, gap int64, b *block) bool {
	if high, ok := add(p.at(x, b).high, gap); ok && high <= p.at(y, b).low {
		return true
	}
	form, ok := p.difference(x, y, gap)
	p.steps = maxSteps
	return ok && p.isNatural(form, b, maxDepth)
}

// isNatural reports whether a form is not negative. It is if that holds of the form less a multiple of a fact.
func (p *prover) isNatural(form linear, b *block, depth int) bool {
	if s, ok := p.spanOf(form, b); ok && s.low >= 0 {
		return true
	}
	p.steps--
	if depth == 0 || len(form.terms) == 0 {
		return false
	}
	follows := func(known linear) bool {
		rest, ok := cancel(form, known)
		return ok && p.steps > 0 && p.isNatural(rest, b, depth-1)
	}
	for _, t := range form.terms {
		for _, known := range p.byDefinition(t.of, b) {
			if follows(known) {
				return true
			}
		}
	}
	for f, n := p.facts[b.index], 0; f != nil && n < maxFacts; f, n = f.earlier, n+1 {
		if follows(f.linear) {
			return true
		}
	}
	return false
}

// cancel takes from a form the positive multiple of another that removes one of its terms.
func cancel(form, known linear) (linear, bool) {
	for _, t := range known.terms {
		if own := form.factorOf(t.of); own%t.factor == 0 && own/t.factor > 0 {
			return form.plus(-(own / t.factor), known)
		}
	}
	return linear{}, false
}

// byDefinition returns forms that v's own operation keeps from being negative.
func (p *prover) byDefinition(v *ir.Value, b *block) (forms []linear) {
	note := func(form linear, ok bool) {
		if ok {
			forms = append(forms, form)
		}
	}
	natural := func(i int) bool { return p.at(v.Args[i], b).low >= 0 }
	switch {
	case v.Op == ir.Shr && natural(0) && isConstant(v.Args[1]) && v.Args[1].Bits < 31:
		note(p.form(v.Args[0]).plus(-1<<v.Args[1].Bits, p.form(v)))
	case v.Op == ir.Div && natural(0) && isConstant(v.Args[1]) && v.Args[1].SignedBits() > 0:
		note(p.form(v.Args[0]).plus(-v.Args[1].SignedBits(), p.form(v)))
	case v.Op == ir.Rem && p.at(v.Args[1], b).low > 0:
		note(p.difference(v, v.Args[1], 1))
	case v.Op == ir.And && natural(0):
		note(p.difference(v, v.Args[0], 0))
	case v.Op == ir.Select && isLeast(v) && (v.Args[0].Signed || natural(1) && natural(2)):
		note(p.difference(v, v.Args[1], 0))
		note(p.difference(v, v.Args[2], 0))
	}
	return forms
}

// isLeast reports whether a Select is the minimum of its two choices.
func isLeast(v *ir.Value) bool {
	cond := v.Args[0]
	return (cond.Op == ir.Lt || cond.Op == ir.Le) && cond.Args[0].Type == v.Type && same(cond.Args[0], v.Args[1]) && same(cond.Args[1], v.Args[2])
}
