package optimize

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// stretch is instructions with no barrier among them.
type stretch struct {
	// barrier is the one at its end, or nil.
	barrier        *ir.Value
	next, previous []*stretch
	// own is the set of its accesses' classes. before has those since the last barrier, up to
	// its end, and after has those from its start up to the next barrier.
	own, before, after big.Int
}

// dropBarriers removes each barrier that has no result, unless an access before
// it conflicts with one after it. Where there is a choice, those in loops go.
func (g *graph) dropBarriers() {
	classes := &classes{numbers: map[class]int{}}
	stretches := g.stretches(classes)
	for _, s := range stretches {
		s.spreadForward(&s.own)
		s.spreadBack(&s.own)
	}
	stretches = slices.DeleteFunc(stretches, func(s *stretch) bool { return s.barrier == nil || len(s.barrier.Args) > 0 })
	slices.SortStableFunc(stretches, func(a, b *stretch) int { return cmp.Compare(loopsAround(b.barrier), loopsAround(a.barrier)) })
	dropped := map[*ir.Value]bool{}
	for _, s := range stretches {
		next := s.next[0]
		if !classes.conflict(&s.before, &next.after) {
			dropped[s.barrier] = true
			s.barrier = nil
			next.spreadForward(&s.before)
			s.spreadBack(&next.after)
		}
	}
	for _, b := range g.blocks {
		b.code = slices.DeleteFunc(b.code, func(v *ir.Value) bool { return dropped[v] })
	}
}

func loopsAround(v *ir.Value) (n int) {
	for r := v.Region.Around(ir.Loop); r != nil; r = r.Parent.Around(ir.Loop) {
		n++
	}
	return n
}

func (g *graph) stretches(classes *classes) (all []*stretch) {
	l := g.locator()
	first, last := make([]*stretch, len(g.blocks)), make([]*stretch, len(g.blocks))
	for i, b := range g.blocks {
		s := new(stretch)
		first[i], all = s, append(all, s)
		for _, v := range b.code {
			if v.Op == ir.Barrier {
				s.barrier = v
				all = append(all, new(stretch))
				s.leadTo(all[len(all)-1])
				s = all[len(all)-1]
			} else if isShared(v) {
				s.own.SetBit(&s.own, classes.number(l.classify(v, b)), 1)
			}
		}
		last[i] = s
	}
	for i, b := range g.blocks {
		for _, next := range b.to {
			last[i].leadTo(first[next.index])
		}
	}
	return all
}

func (s *stretch) leadTo(next *stretch) {
	s.next = append(s.next, next)
	next.previous = append(next.previous, s)
}

// include adds more to a set, and reports whether that grew.
func include(set, more *big.Int) bool {
	var union big.Int
	if union.Or(set, more).Cmp(set) == 0 {
		return false
	}
	set.Set(&union)
	return true
}

func (s *stretch) spreadForward(classes *big.Int) {
	if include(&s.before, classes) && s.barrier == nil {
		for _, next := range s.next {
			next.spreadForward(classes)
		}
	}
}

func (s *stretch) spreadBack(classes *big.Int) {
	if !include(&s.after, classes) {
		return
	}
	for _, previous := range s.previous {
		if previous.barrier == nil {
			previous.spreadBack(classes)
		}
	}
}
