package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// maxRepeated bounds the instructions between the first and the last of the checks that become one.
const maxRepeated = 600

// series is blocks that follow one another, each of which ends in a check.
type series struct {
	blocks []*block
	// inner has the values of all but the first block, and whether each could be computed before them.
	inner map[*ir.Value]bool
	// room has, for a condition i <= n, the elements after i that later checks need.
	room map[*ir.Value]int64
}

// mergeChecks makes one check of each series, where the first one was. If that
// fails, a copy of the series finds out why, and makes the stores before that.
func (g *graph) mergeChecks() {
	e := g.ranges(false).expander(true)
	var order []*block
	done := map[*block]bool{}
	for _, b := range g.blocks {
		if done[b] {
			continue
		}
		order = append(order, b)
		s := seriesFrom(b)
		if len(s.blocks) < 2 {
			continue
		}
		for _, member := range s.blocks {
			done[member], done[member.to[1]] = true, true
		}
		order = append(order, s.merge(e)...)
	}
	g.blocks = order
	g.number()
	g.removeUnused()
}

// reporterOf returns where the failure of b's check is reported, or nil if b does not end in a check that shares its reporter.
func reporterOf(b *block) *block {
	if len(b.to) != 2 || b.fails() || b.to[0].fails() {
		return nil
	}
	failure := b.to[1]
	if !failure.fails() || len(failure.from) != 1 || len(failure.to) != 1 || !failure.to[0].fails() {
		return nil
	}
	return failure.to[0]
}

func seriesFrom(first *block) *series {
	s := &series{blocks: []*block{first}, inner: map[*ir.Value]bool{}, room: map[*ir.Value]int64{}}
	reporter := reporterOf(first)
	for b := first; reporter != nil; {
		b = b.to[0]
		if len(b.from) != 1 || reporterOf(b) != reporter || !s.admits(b) {
			break
		}
		s.blocks = append(s.blocks, b)
	}
	return s
}

// admits reports whether b can be repeated, and its check made ahead of the series.
func (s *series) admits(b *block) bool {
	for _, v := range b.code {
		if !v.Op.Has(ir.Pure) && v.Op != ir.Load && v.Op != ir.Store || v.Region.In(ir.Print) {
			return false
		}
		s.inner[v] = isHarmless(v) && !slices.ContainsFunc(v.Args, s.isPinned)
	}
	return len(s.inner) <= maxRepeated && !s.isPinned(b.end.Args[0])
}

func (s *series) isPinned(v *ir.Value) bool {
	movable, inner := s.inner[v]
	return inner && !movable
}

// isHarmless reports whether v is defined for all operands, even those that an earlier check would have refused.
func isHarmless(v *ir.Value) bool {
	switch v.Op {
	case ir.Div, ir.Rem, ir.Shl, ir.Shr:
		return isConstant(v.Args[1]) && !v.Args[1].Is(0)
	}
	return v.Op.Has(ir.Pure)
}

// merge returns the blocks that follow the first.
func (s *series) merge(e *expander) []*block {
	first, last := s.blocks[0], s.blocks[len(s.blocks)-1]
	conds := s.conditions(e)
	copies := s.repeat()
	early := map[*ir.Value]bool{}
	for _, cond := range conds {
		s.markEarly(cond, early)
	}
	rest := &block{region: last.region, end: &ir.Value{Op: ir.Jump, Region: last.end.Region}, from: []*block{first}, to: last.to[:1]}
	for _, b := range s.blocks[1:] {
		for _, v := range b.code {
			if early[v] {
				first.code = append(first.code, unbounded(v)...)
			} else {
				rest.code = append(rest.code, v)
			}
		}
	}
	built, all := ir.Expand(first.end, func(out *ir.Builder) *ir.Value {
		all := ir.Truth(true)
		for _, cond := range conds {
			all = out.Binary(ir.And, all, withRoom(out, cond, s.room[cond]), false)
		}
		return all
	})
	first.code = append(first.code, built...)
	first.end.Args[0] = all
	first.to = []*block{rest, copies[0]}
	copies[0].from = []*block{first}
	next := rest.to[0]
	next.from[slices.Index(next.from, last)] = rest
	return append(copies, rest)
}

func (s *series) markEarly(v *ir.Value, early map[*ir.Value]bool) {
	if s.inner[v] && !early[v] {
		early[v] = true
		for _, arg := range v.Args {
			s.markEarly(arg, early)
		}
	}
}

// repeat returns a copy of each check and of what comes between them, each followed by the
// block for its failure. It runs only if some check fails, so the last need not be made.
func (s *series) repeat() (copies []*block) {
	r := replacements{}
	duplicate := func(v *ir.Value) *ir.Value {
		twin := *v
		twin.Args = slices.Clone(v.Args)
		r.applyTo(&twin)
		r[v] = &twin
		return &twin
	}
	var previous *block
	for i, b := range s.blocks {
		failure := b.to[1]
		c := &block{region: failure.region}
		for j := 0; i > 0 && j < len(b.code); j++ {
			c.code = append(c.code, duplicate(b.code[j]))
		}
		c.end, c.to = duplicate(b.end), []*block{nil, failure}
		if i == len(s.blocks)-1 {
			c.end, c.to = &ir.Value{Op: ir.Jump, Region: failure.region}, c.to[1:]
		}
		if previous != nil {
			previous.to[0], c.from = c, []*block{previous}
		}
		failure.from = []*block{c}
		failure.each(r.applyTo)
		reporter := failure.to[0]
		way := slices.Index(reporter.from, failure)
		for _, phi := range reporter.phis {
			phi.Args[way] = r.of(phi.Args[way])
		}
		copies, previous = append(copies, c, failure), c
	}
	return copies
}
