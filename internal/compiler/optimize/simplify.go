package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// simplify folds constants, shares equal values, and removes the blocks and jumps that are needless then.
func (g *graph) simplify() {
	for again := true; again; {
		s := g.newSharing()
		for _, b := range g.blocks {
			s.simplifyBlock(b)
		}
		g.replace(s.replacements)
		g.dropUnlinked()
		g.removeUnused()
		again = g.joinBlocks() || slices.ContainsFunc(g.blocks, hasNeedlessPhi)
	}
}

func (s *sharing) simplifyBlock(b *block) {
	if b.index > 0 && !slices.ContainsFunc(b.from, func(p *block) bool { return !b.isLoopedBy(p) }) {
		abandon(b)
		return
	}
	b.phis = slices.DeleteFunc(b.phis, func(phi *ir.Value) bool {
		s.applyTo(phi)
		only := onlyOperand(phi)
		if only != nil {
			s.replacements[phi] = only
		}
		return only != nil
	})
	code := b.code
	b.code = nil
	for _, v := range code {
		s.applyTo(v)
		built, result := ir.Expand(v, func(out *ir.Builder) *ir.Value { return fold(out, v) })
		if result == nil {
			s.place(b, v)
			continue
		}
		for _, part := range built {
			s.place(b, part)
		}
		s.replacements[v] = result
	}
	s.applyTo(b.end)
	if b.end.Op == ir.Branch && b.end.Args[0].Op == ir.Const {
		b.takeOnly(1 - int(b.end.Args[0].Bits))
	}
}

// abandon cuts off a block that cannot be reached.
func abandon(b *block) {
	for len(b.to) > 0 {
		unlink(b, 0)
	}
}

func same(a, b *ir.Value) bool {
	return a == b || a.Op == b.Op && (a.Op == ir.Const && a.Bits == b.Bits || a.Op == ir.Address && a.Object == b.Object)
}

// onlyOperand returns the one value that a phi can have, or nil.
func onlyOperand(phi *ir.Value) (only *ir.Value) {
	for _, arg := range phi.Args {
		switch {
		case arg == phi:
		case only == nil:
			only = arg
		case !same(arg, only):
			return nil
		}
	}
	return only
}

func hasNeedlessPhi(b *block) bool {
	return slices.ContainsFunc(b.phis, func(phi *ir.Value) bool { return onlyOperand(phi) != nil })
}

// joinBlocks removes jumps to blocks that have no other way in, and branches
// around nothing. It reports whether it removed a branch.
func (g *graph) joinBlocks() (unbranched bool) {
	for _, b := range g.blocks {
		if len(b.to) == 2 && skipEmpty(b.to[0]) == skipEmpty(b.to[1]) && len(skipEmpty(b.to[0]).phis) == 0 {
			skipped := b.to[1]
			b.takeOnly(0)
			for len(skipped.from) == 0 {
				next := skipped.to[0]
				abandon(skipped)
				skipped = next
			}
			unbranched = true
		}
		for len(b.to) == 1 && len(b.to[0].from) == 1 && len(b.to[0].phis) == 0 && b.to[0].fails() == b.fails() {
			b.absorb(b.to[0])
		}
	}
	g.dropUnlinked()
	return unbranched
}

// skipEmpty returns the first block from b on that does something, or that has another way in.
func skipEmpty(b *block) *block {
	for len(b.from) == 1 && len(b.to) == 1 && len(b.code)+len(b.phis) == 0 && !b.fails() {
		b = b.to[0]
	}
	return b
}
