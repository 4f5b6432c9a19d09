package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// An if statement becomes Selects if it has at most so many instructions, and chooses at most so many numbers.
const (
	maxSpeculated = 3
	maxChosen     = 2
)

// chooseWithoutBranches computes both ways of each short if statement that has no effect.
func (g *graph) chooseWithoutBranches() {
	for _, b := range g.blocks {
		for b.choose() {
		}
	}
	g.dropUnlinked()
}

// arm is one way of a branch, up to where it meets the other.
type arm struct {
	code      []*ir.Value
	last, end *block
}

func (b *block) arm(way int) arm {
	next := b.to[way]
	if len(next.from) == 1 && len(next.to) == 1 && len(next.phis) == 0 && !next.fails() {
		return arm{next.code, next, next.to[0]}
	}
	return arm{nil, b, next}
}

// choose reports whether it removed b's branch.
func (b *block) choose() bool {
	if len(b.to) != 2 || b.fails() {
		return false
	}
	yes, no := b.arm(0), b.arm(1)
	end, code := yes.end, slices.Concat(yes.code, no.code)
	if no.end != end || yes.last == no.last || len(end.from) != 2 || end.fails() || end.isLoopedBy(b) {
		return false
	}
	isOdd := func(phi *ir.Value) bool { return phi.Type == ir.Bool || phi.Type.IsPointer() }
	if len(code) > maxSpeculated || len(end.phis) > maxChosen || slices.ContainsFunc(code, isWorthSkipping) || slices.ContainsFunc(end.phis, isOdd) {
		return false
	}
	b.code = append(b.code, unbounded(code...)...)
	first := slices.Index(end.from, yes.last)
	for _, phi := range end.phis {
		phi.Op, phi.Args = ir.Select, []*ir.Value{b.end.Args[0], phi.Args[first], phi.Args[1-first]}
	}
	b.code = append(b.code, end.phis...)
	for _, way := range b.to {
		if way != end {
			way.from, way.to = nil, nil
		}
	}
	end.phis = nil
	b.absorb(end)
	return true
}

// unbounded is for instructions that move ahead of a condition or a check, which their bounds may have come from.
func unbounded(code ...*ir.Value) []*ir.Value {
	for _, v := range code {
		v.Max = widest(v.Type)
	}
	return code
}
