package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// register is the variable that takes the place of some bytes, for each item.
type register struct {
	*ir.Var
	start int64
	size  int
}

// An item's registers take at most so many numbers of one of its own variables, and of one of the group's.
const (
	maxOwnNumbers   = 256
	maxGroupNumbers = 64
)

// promoteMemory moves to registers each variable of which every item uses only
// its own parts, at places that are known. It reports whether there was any.
func (g *graph) promoteMemory() bool {
	byAccess, byObject := map[*ir.Value]*register{}, map[*ir.Object][]*register{}
	for _, x := range g.variables(g.locator()) {
		registers := x.registers()
		if registers == nil {
			continue
		}
		byObject[x.Object] = registers
		for _, a := range x.zeroing {
			byAccess[a.Value] = nil
		}
		for _, a := range x.uses {
			byAccess[a.Value] = registers[slices.IndexFunc(registers, a.isAt)]
		}
	}
	return g.rewrite(func(_ *block, v *ir.Value, out *ir.Builder) *ir.Value {
		r, promoted := byAccess[v]
		switch {
		case v.Op == ir.Declare && byObject[v.Args[0].Object] != nil:
			for _, r := range byObject[v.Args[0].Object] {
				out.Set(r.Var, ir.Constant(r.Type, 0))
			}
		case !promoted:
			return nil
		case v.Op == ir.Load:
			return extend(out, out.Bitcast(out.Get(r.Var), v.Type), v)
		case r != nil:
			out.Set(r.Var, out.Bitcast(v.Args[1], r.Type))
		}
		return gone
	})
}

// extend does to x what a load of fewer than 4 bytes does.
func extend(out *ir.Builder, x, load *ir.Value) *ir.Value {
	spare := 32 - 8*load.Size
	switch {
	case spare <= 0:
		return x
	case load.Signed:
		return out.Binary(ir.Shr, out.Binary(ir.Shl, x, ir.Word(spare), false), ir.Word(spare), true)
	}
	return out.Binary(ir.And, x, ir.Word(1<<(32-spare)-1), false)
}

// first returns where an access starts for the first item, and whether that is known for all.
func (a *access) first() (int64, bool) {
	if a.root.Type == ir.Local {
		return a.start, a.pattern != nil
	}
	_, offsets := split(a.Args[0])
	var sum int64
	for _, offset := range offsets {
		if !isConstant(offset) {
			return 0, false
		}
		sum += offset.SignedBits()
	}
	return sum, sum >= 0 && sum <= int64(a.root.Object.Size-a.Size)
}

func (a *access) isAt(r *register) bool {
	start, _ := a.first()
	return start == r.start && a.Size == r.size
}

// registers returns nil if x must stay in memory.
func (x *variable) registers() (all []*register) {
	most := maxOwnNumbers
	if x.Space == ir.Local {
		most = maxGroupNumbers
	}
	for _, a := range x.uses {
		start, known := a.first()
		if !known || a.Op != ir.Load && a.Op != ir.Store || a.pattern != x.uses[0].pattern || len(all) > most {
			return nil
		}
		if !slices.ContainsFunc(all, a.isAt) {
			t := a.Type
			if a.Op == ir.Store {
				t = a.Args[1].Type
			}
			all = append(all, &register{&ir.Var{Type: t}, start, a.Size})
		}
	}
	if all == nil || x.overlaps(all) {
		return nil
	}
	return all
}

// overlaps reports whether two registers, of one item or of two, would stand for one byte.
func (x *variable) overlaps(registers []*register) bool {
	offsets := []int64{0}
	if p := x.uses[0].pattern; p != nil {
		offsets = p.offsets
	}
	taken := make([]bool, x.Size)
	for _, r := range registers {
		for _, offset := range offsets {
			for at := max(0, r.start+offset); at < min(r.start+offset+int64(r.size), int64(x.Size)); at++ {
				if taken[at] {
					return true
				}
				taken[at] = true
			}
		}
	}
	return false
}
