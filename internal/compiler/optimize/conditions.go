package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxEager bounds the instructions that are run for a condition which may not be needed.
const maxEager = 6

// joinConditions makes one branch of a && b or a || b, where b is quick to compute.
// A GPU would otherwise wait for each part before it starts on the next.
func (g *graph) joinConditions() {
	for _, b := range g.blocks {
		for len(b.to) == 2 && (b.joinCondition(0) || b.joinCondition(1)) {
		}
	}
	g.dropUnlinked()
}

// joinCondition takes in the block on one of b's ways, if its other way leads where b's does.
func (b *block) joinCondition(way int) bool {
	next, other := b.to[way], b.to[1-way]
	if len(next.from) != 1 || len(next.to) != 2 || next.to[1-way] != other || next.to[way] == other || next.fails() || other.fails() {
		return false
	}
	if len(next.phis)+len(other.phis) > 0 || len(next.code) > maxEager || slices.ContainsFunc(next.code, isWorthSkipping) {
		return false
	}
	op := []ir.Op{ir.And, ir.Or}[way]
	both := &ir.Value{Op: op, Type: ir.Bool, Args: []*ir.Value{b.end.Args[0], next.end.Args[0]}, Region: next.end.Region, Max: 1}
	next.code = append(unbounded(next.code...), both)
	next.end.Args[0] = both
	b.takeOnly(way)
	b.absorb(next)
	return true
}

func isWorthSkipping(v *ir.Value) bool {
	return !isHarmless(v) || v.Op == ir.Div || v.Op == ir.Rem || v.Op == ir.Sqrt
}
