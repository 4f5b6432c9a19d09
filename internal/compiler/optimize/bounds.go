package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// bounds is checks of indices that differ by constants, against one length.
type bounds struct {
	// form is that of the lowest index, and highest is the constant of the highest.
	form          linear
	highest       int64
	ofLow, ofHigh *ir.Value
}

// maxApart keeps the indices of one bounds from wrapping all the way around.
const maxApart = 1 << 32

// conditions returns some of the series' own, which all hold, with their room, exactly if all of its do.
//
// If the lowest and the highest of some indices are in range, so are those between.
// The lowest need not be checked if it cannot be negative.
func (s *series) conditions(e *expander) (conds []*ir.Value) {
	var all []*bounds
	first := s.blocks[0]
	for _, b := range s.findRoom(e) {
		cond := b.end.Args[0]
		form, ok := indexOf(cond, e, b)
		if !ok || s.room[cond] > 0 {
			conds = append(conds, cond)
			continue
		}
		i := slices.IndexFunc(all, func(known *bounds) bool {
			return known.ofLow.Op == cond.Op && same(known.ofLow.Args[1], cond.Args[1]) && known.form.isParallelTo(form)
		})
		switch {
		case i < 0:
			all = append(all, &bounds{form, form.constant, cond, cond})
		case form.constant < all[i].form.constant:
			all[i].form, all[i].ofLow = form, cond
		case form.constant > all[i].highest:
			all[i].highest, all[i].ofHigh = form.constant, cond
		}
	}
	for _, known := range all {
		if known.ofLow != known.ofHigh && !s.isSmallNatural(known.form, e, first) {
			conds = append(conds, known.ofLow)
		}
		conds = append(conds, known.ofHigh)
	}
	return conds
}

// indexOf returns the left of an unsigned comparison with a length. The length's bound may come from
// checks, but only from those before the first that uses it, which are kept or implied by themselves.
func indexOf(cond *ir.Value, e *expander, b *block) (linear, bool) {
	if cond.Op != ir.Lt && cond.Op != ir.Le || cond.Signed || cond.Args[0].Type != ir.I64 {
		return linear{}, false
	}
	if length := cond.Args[1]; !bounded(length, e.at(length, b)).within(0, 1<<62) {
		return linear{}, false
	}
	form := e.form(cond.Args[0])
	return form, form.constant > -maxApart && form.constant < maxApart
}

// isSmallNatural relies on no value of the series, whose bounds may come from its checks.
func (s *series) isSmallNatural(form linear, e *expander, first *block) bool {
	isInner := func(t term) bool {
		_, inner := s.inner[t.of]
		return inner
	}
	if slices.ContainsFunc(form.terms, isInner) {
		return false
	}
	all, fits := e.spanOf(form, first)
	return fits && all.within(0, 1<<62)
}

// findRoom looks for a check that what is left of x[i:] has some constant length. It adds that
// to the room of the check of x[i:] itself, and returns the blocks of the other checks.
func (s *series) findRoom(e *expander) (others []*block) {
	for _, b := range s.blocks {
		cond := b.end.Args[0]
		_, isBound := indexOf(cond, e, b)
		start := slices.IndexFunc(others, func(earlier *block) bool { return isBound && leaves(earlier, cond.Args[1], e) })
		if start < 0 || !isConstant(cond.Args[0]) || cond.Args[0].SignedBits() < 0 {
			others = append(others, b)
			continue
		}
		slicing := others[start].end.Args[0]
		s.room[slicing] = max(s.room[slicing], cond.Args[0].SignedBits()+relationOf(cond, true).gap())
	}
	return others
}

// leaves reports whether b checks i <= n, and rest is n - i.
func leaves(b *block, rest *ir.Value, e *expander) bool {
	cond := b.end.Args[0]
	_, isBound := indexOf(cond, e, b)
	return isBound && cond.Op == ir.Le && rest.Op == ir.Sub && rest.Args[0] == cond.Args[1] && same(rest.Args[1], cond.Args[0])
}

// withRoom turns i <= n into i + room <= n, as one comparison with what seldom changes.
func withRoom(out *ir.Builder, cond *ir.Value, room int64) *ir.Value {
	if room == 0 {
		return cond
	}
	i, n, spare := cond.Args[0], cond.Args[1], ir.Int(int(room-1))
	limit := out.Select(out.Compare(ir.Lt, n, spare, false), ir.Int(0), out.Binary(ir.Sub, n, spare, false))
	return out.Compare(ir.Lt, i, limit, false)
}
