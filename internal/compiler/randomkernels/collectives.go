package randomkernels

import "fmt"

// numberType returns any integer or float that the kernel may use.
func (g *generator) numberType() *typ {
	if g.chance(35) {
		return g.floatType()
	}
	return pick(g.Rand, integers...)
}

func (g *generator) floatType() *typ { return pick(g.Rand, append([]*typ{tFloat32}, g.floats...)...) }

func isOrdered(t *typ) bool { return t.kind == integer || t.kind == float }

// isSmall reports whether t suits an exchange between items, which may take group memory for each.
func isSmall(t *typ) bool { return t.size() <= 32 }

// numbers returns a variable for a collective of numbers.
func (g *generator) numbers() (declaration string, v variable) {
	return g.someItemVar(isOrdered, g.numberType())
}

// anything returns a variable for a collective that only moves values.
func (g *generator) anything() (declaration string, v variable) {
	t := g.anyType()
	if !isSmall(t) || g.chance(40) {
		t = pick(g.Rand, tRecord, g.numberType(), g.numberType())
	}
	return g.someItemVar(isSmall, t)
}

// votes declares a variable of bools, in which one item often differs from all the rest.
func (g *generator) votes() (declaration string, v variable) {
	return g.itemVarOf(tBool, func() string {
		lone := pick(g.Rand, g.IntN(g.everyone()), g.population()-1, g.population())
		return pick(g.Rand, fmt.Sprint("id == ", lone), fmt.Sprint("id != ", lone), g.input(tBool), "rank >= 0", "rank < 0")
	})
}

// collectivePhase calls a few, with or without item loops between them.
func (g *generator) collectivePhase() (text string) {
	for range 2 + g.IntN(3) {
		text += g.collective() + g.between()
	}
	return text
}

// between sometimes returns an item loop that reads the latest variable, and may fail.
func (g *generator) between() string {
	if g.chance(60) {
		return ""
	}
	return g.items(func() string { return g.mishap() + g.mixWhole(ownValue(g.itemVars[len(g.itemVars)-1])) })
}

func (g *generator) collective() string {
	switch n := g.IntN(12); {
	case n < 6:
		text, v := g.numbers()
		name := pick(g.Rand, "Sum", "Sum", "Min", "Max", "ExclusiveScan", "InclusiveScan")
		return text + g.result(v.typ, fmt.Sprintf("kernels.%s(g, %s)", name, v.name))
	case n < 7:
		text, v := g.votes()
		return text + g.result(tBool, fmt.Sprintf("kernels.%s(g, %s)", pick(g.Rand, "Any", "All"), v.name))
	case n < 8:
		return g.broadcast()
	}
	c := g.combination()
	if g.chance(50) {
		return c.declaration + g.result(c.values.typ, fmt.Sprintf("kernels.Reduce(g, %s, %s)", c.values.name, c.function))
	}
	return c.declaration + g.result(c.values.typ, fmt.Sprintf("kernels.ExclusiveScanFunc(g, %s, %s, %s)", c.values.name, c.first, c.function))
}

// result takes that of a collective. Every item must see it, and not only the one that acts for the group.
func (g *generator) result(t *typ, call string) string {
	text := g.define(t, call)
	if v := g.last(); g.chance(50) {
		text += g.items(func() string { return g.mixWhole(v) })
	}
	return text
}

func (g *generator) broadcast() string {
	text, v := g.anything()
	rank := pick(g.Rand, "0", "g.Len()-1", fmt.Sprint(g.IntN(g.population())), fmt.Sprintf("int(%s%%%d)", g.expr(tUint32, 1), g.population()))
	if g.mayTry() && g.chance(30) {
		rank = fmt.Sprintf("lib.Pick(%s, %s, %s)", g.newTrial(), pick(g.Rand, "-1", "g.Len()", "1<<32"), rank)
	}
	return text + g.result(v.typ, fmt.Sprintf("kernels.Broadcast(g, %s, %s)", v.name, rank))
}
