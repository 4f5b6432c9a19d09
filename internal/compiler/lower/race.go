package lower

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// races finds the commonest loop that works only because the CPU runs items one
// after another: that in which they all read and write one location.
type races struct {
	// region is the item loop, whose code starts at start.
	region *ir.Region
	start  int
	// numbers gives equal numbers to values that are equal for all items, and 0 to the others.
	numbers  map[*ir.Value]int
	formulas map[formula]int
	accesses []sharedAccess
}

type formula struct {
	op   ir.Op
	typ  ir.Type
	bits uint64
	reg  *ir.Var
	of   *ir.Object
	args [3]int
}

// sharedAccess is one whose address is the same for all items.
type sharedAccess struct {
	location location
	how      access
	// at counts instructions from the start of the loop.
	at   int
	site site
}

type location struct{ base, offset int }

type access uint8

const (
	reads access = 1 << iota
	writes
	bySeveral
)

func newRaces(region *ir.Region, start int) races {
	return races{region: region, start: start, numbers: map[*ir.Value]int{}, formulas: map[formula]int{}}
}

func (r *races) number(v *ir.Value) int {
	n, known := r.numbers[v]
	if known {
		return n
	}
	f := formula{op: v.Op, typ: v.Type, bits: v.Bits, reg: v.Var, of: v.Object}
	varies := v.Op == ir.Builtin && ir.Position(v.Bits/3) == ir.LocalID || v.Op == ir.Get && (v.Var.PerItem || r.region.Contains(v.Var.Region)) ||
		v.Type == ir.Private || v.Op.Has(ir.Atomic|ir.Exchanges)
	for i, arg := range v.Args {
		f.args[i] = r.number(arg)
		varies = varies || f.args[i] == 0
	}
	if !varies {
		if r.formulas[f] == 0 {
			r.formulas[f] = len(r.formulas) + 1
		}
		n = r.formulas[f]
	}
	r.numbers[v] = n
	return n
}

func (l *lowerer) noteAccess(addr *ir.Value, slots []slot, how access) {
	r, base := &l.items.races, 0
	if addr.Op == ir.Offset && addr.Args[1].Op == ir.Const {
		addr, base = addr.Args[0], int(addr.Args[1].Bits)
	}
	if l.stale || !l.Reachable() || r.number(addr) == 0 {
		return
	}
	for _, s := range slots {
		r.accesses = append(r.accesses, sharedAccess{location{r.number(addr), base + s.offset}, how, len(l.Code) - r.start, l.here()})
	}
}

// findRace looks at the item loop that has just been lowered.
func (l *lowerer) findRace() {
	if l.stale || l.race != nil {
		return
	}
	r := &l.items.races
	all := map[location]access{}
	for _, a := range r.accesses {
		all[a.location] |= a.how
	}
	suspects := slices.DeleteFunc(r.accesses, func(a sharedAccess) bool { return all[a.location] != reads|writes })
	if len(suspects) == 0 || l.population.Is(1) {
		return
	}
	crowded := l.crowded(l.Code[r.start:][:suspects[len(suspects)-1].at+1])
	clear(all)
	for _, a := range suspects {
		all[a.location] |= a.how
		if crowded[a.at] {
			all[a.location] |= bySeveral
		}
		if all[a.location] == reads|writes|bySeveral {
			l.race = l.errorAt(a.site, "items run at the same time, and here they read and write one location: "+
				"give each item its own element and combine them afterwards, as kernels.PerItem and Sum do, use an atomic, or do it under if it.Local() == 0")
			return
		}
	}
}
