package optimize

import (
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
)

// variables finds the value that a variable has at the start of a block.
type variables struct {
	*dominators
	// atStart has those that have been found, and atEnd those that a block sets.
	atStart, atEnd map[blockAndVar]*ir.Value
	// setIn has the indices of the blocks that set each variable, in order.
	setIn        map[*ir.Var][]int
	setOnFailure map[*ir.Var]bool
	// reach has, for each block, the last that can run between its dominator and it.
	reach []int
}

type blockAndVar struct {
	*block
	variable *ir.Var
}

// removeVariables replaces every Get and Set with values and phis.
func (g *graph) removeVariables() {
	vs := &variables{
		dominators: g.dominators(), atStart: map[blockAndVar]*ir.Value{}, atEnd: map[blockAndVar]*ir.Value{},
		setIn: map[*ir.Var][]int{}, setOnFailure: map[*ir.Var]bool{}, reach: g.reaches(),
	}
	r, open := replacements{}, make([][]*ir.Value, len(g.blocks))
	for _, b := range g.blocks {
		for _, v := range b.code {
			switch key := (blockAndVar{b, v.Var}); {
			case v.Op == ir.Set:
				vs.set(key, v.Args[0])
			case v.Op == ir.Get && vs.atEnd[key] != nil:
				r[v] = vs.atEnd[key]
			case v.Op == ir.Get:
				open[b.index] = append(open[b.index], v)
			}
		}
		b.code = slices.DeleteFunc(b.code, func(v *ir.Value) bool { return v.Op == ir.Get || v.Op == ir.Set })
	}
	for _, b := range g.blocks {
		for _, get := range open[b.index] {
			r[get] = vs.before(b, get.Var)
		}
	}
	g.replace(r)
}

func (g *graph) reaches() []int {
	reach := make([]int, len(g.blocks))
	for i, b := range slices.Backward(g.blocks) {
		reach[i] = i - 1
		for _, p := range b.from {
			reach[i] = max(reach[i], p.index)
		}
		for inner := i + 1; inner <= reach[i]; inner++ {
			reach[i] = max(reach[i], reach[inner])
		}
	}
	return reach
}

func (vs *variables) set(key blockAndVar, to *ir.Value) {
	if vs.atEnd[key] == nil {
		vs.setIn[key.variable] = append(vs.setIn[key.variable], key.index)
	}
	vs.atEnd[key] = to
	if key.fails() {
		vs.setOnFailure[key.variable] = true
	}
}

func (vs *variables) after(b *block, x *ir.Var) *ir.Value {
	if v := vs.atEnd[blockAndVar{b, x}]; v != nil {
		return v
	}
	return vs.before(b, x)
}

func (vs *variables) before(b *block, x *ir.Var) *ir.Value {
	v := vs.search(b, x)
	vs.atStart[blockAndVar{b, x}] = v
	return v
}

// search goes up the dominators. A variable that nothing has set is zero.
func (vs *variables) search(b *block, x *ir.Var) *ir.Value {
	for {
		parent := vs.parent[b.index]
		switch known := vs.atStart[blockAndVar{b, x}]; {
		case known != nil:
			return known
		case parent == nil:
			return ir.Constant(x.Type, 0)
		case len(b.from) > 1 && vs.isSetWithin(x, parent.index+1, vs.reach[b.index]):
			return vs.newPhi(b, x)
		case vs.atEnd[blockAndVar{parent, x}] != nil:
			return vs.atEnd[blockAndVar{parent, x}]
		}
		b = parent
	}
}

func (vs *variables) isSetWithin(x *ir.Var, first, last int) bool {
	i, _ := slices.BinarySearch(vs.setIn[x], first)
	return i < len(vs.setIn[x]) && vs.setIn[x][i] <= last
}

func (vs *variables) newPhi(b *block, x *ir.Var) *ir.Value {
	phi := newPhi(b, x.Type)
	vs.atStart[blockAndVar{b, x}] = phi
	for i, p := range b.from {
		if b.isRejoinedBy(p) && !vs.setOnFailure[x] {
			// The group is about to end, so no register need keep the item's value for this way.
			phi.Args[i] = ir.Constant(x.Type, 0)
		} else {
			phi.Args[i] = vs.after(p, x)
		}
	}
	return phi
}

// newPhi adds one whose operands are yet to be filled in.
func newPhi(b *block, t ir.Type) *ir.Value {
	phi := &ir.Value{Op: ir.Phi, Type: t, Args: make([]*ir.Value, len(b.from)), Region: b.region, Max: widest(t)}
	b.phis = append(b.phis, phi)
	return phi
}

// widest returns the bound of a value of which nothing is known.
func widest(t ir.Type) uint64 { return ir.Constant(t, ^uint64(0)).Bits }
