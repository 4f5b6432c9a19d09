package randomkernels

import (
	"fmt"
	"slices"
	"strings"
)

// ownValue returns the item's own value of a kernels.ItemVar.
func ownValue(v variable) variable {
	return variable{name: "(*" + v.name + ".Of(it))", typ: v.typ}
}

// newItemVar declares one that is zero.
func (g *generator) newItemVar(t *typ) (declaration string, v variable) {
	v = variable{name: g.fresh("each"), typ: t}
	g.itemVars = append(g.itemVars, v)
	return fmt.Sprintf("%s := kernels.PerItem[%s](g)\n", v.name, t.name), v
}

// itemVarOf declares one whose values are what value returns, inside an item loop.
func (g *generator) itemVarOf(t *typ, value func() string) (declaration string, v variable) {
	if g.chance(20) {
		v = variable{name: g.fresh("each"), typ: t}
		declaration = fmt.Sprintf("%s := lib.Spread(g, func(it kernels.Item) %s {\n%s})\n", v.name, t.name, g.asItem(func() string { return "return " + value() + "\n" }))
		g.itemVars = append(g.itemVars, v)
		return declaration, v
	}
	declaration, v = g.newItemVar(t)
	return declaration + g.items(func() string { return ownValue(v).name + " = " + value() + "\n" + g.mishap() }), v
}

// varied returns a value that differs between items. Its floats are mostly ordinary ones, since one NaN hides all else in a sum.
func (g *generator) varied(t *typ) string {
	var parts []string
	switch {
	case t.kind == float && g.chance(75):
		return t.of(t.of(g.input(tInt16)+"+int16(id)") + " * 0.14285")
	case t.kind == integer && g.chance(50):
		return "(" + g.input(t) + " + " + t.of("id") + ")"
	case t.isScalar():
		return g.input(t)
	case t.kind == array:
		for range t.length {
			parts = append(parts, g.varied(t.elem))
		}
	default:
		for i, field := range t.fields {
			parts = append(parts, fmt.Sprintf("F%d: %s", i, g.varied(field)))
		}
	}
	return "(" + t.name + "{" + strings.Join(parts, ", ") + "})"
}

// someItemVar returns one in scope whose type is wanted, or else declares one of type t.
func (g *generator) someItemVar(wanted func(*typ) bool, t *typ) (declaration string, v variable) {
	fit := slices.DeleteFunc(slices.Clone(g.itemVars), func(v variable) bool { return !wanted(v.typ) })
	if len(fit) > 0 && g.chance(40) {
		return "", pick(g.Rand, fit...)
	}
	return g.itemVarOf(t, func() string { return g.varied(t) })
}

// observeItemVars returns an item loop that mixes in the variables from the first on.
func (g *generator) observeItemVars(first int) string {
	if first == len(g.itemVars) {
		return ""
	}
	return g.items(func() (text string) {
		for _, v := range g.itemVars[first:] {
			text += g.mixWhole(ownValue(v))
		}
		return text
	})
}

// mixWhole mixes in every number of v. Of a long array it may take only some, so that no index is a variable.
func (g *generator) mixWhole(v variable) (text string) {
	element := func(index any) string {
		return g.mixWhole(variable{name: fmt.Sprintf("%s[%v]", v.name, index), typ: v.typ.elem})
	}
	switch {
	case v.typ.isScalar():
		return g.mix(v.name, v.typ)
	case v.typ.kind == structure:
		for i, field := range v.typ.fields {
			text += g.mixWhole(variable{name: fmt.Sprint(v.name, ".F", i), typ: field})
		}
	case v.typ.length <= 4:
		for i := range v.typ.length {
			text += element(i)
		}
	case g.chance(30):
		return element(0) + element(g.IntN(v.typ.length)) + element(v.typ.length-1)
	default:
		i := g.fresh("i")
		return fmt.Sprintf("%sfor %s := range %d {\n%s}\n", g.wholeHint(), i, v.typ.length, element(i))
	}
	return text
}

// perItemPhase declares variables that random item loops then use, with the group's own statements between them.
func (g *generator) perItemPhase() (text string) {
	for range 1 + g.IntN(2) {
		text += g.randomItemVar()
	}
	for range 1 + g.IntN(2) {
		g.budget = 3
		switch g.IntN(4) {
		case 0:
			text += g.groupControl() + "{\n" + g.itemLoop() + "}\n"
		case 1:
			text += g.statements(2)
		case 2:
			text += g.passAround()
		default:
			text += g.itemLoop()
		}
	}
	return text + g.passAround()
}

func (g *generator) randomItemVar() string {
	if g.chance(30) {
		// The lengths lie on both sides of the limits on what stays in registers.
		text, v := g.newItemVar(arrayOf(pick(g.Rand, tUint8, tUint32, tFloat32, g.favourites[0]), pick(g.Rand, 8, 16, 64, 65, 128, 257)))
		return text + g.items(func() string {
			w := words{"own": ownValue(v).name, "T": v.typ.elem.name, "n": v.typ.length - g.IntN(2), "hint": g.wholeHint()}
			return w.fill("${hint}for at := range $n {\n$own[at] += $T(id + at)\n}\n")
		})
	}
	t := g.anyType()
	if g.chance(25) {
		text, _ := g.newItemVar(t)
		return text
	}
	text, _ := g.itemVarOf(t, func() string { return g.varied(t) })
	return text
}

// passAround changes a variable through a copy of it, a helper, a struct, or a choice between it and another.
func (g *generator) passAround() string {
	t := g.integerType()
	text, v := g.someItemVar(t.is, t)
	second, other := g.newItemVar(t)
	w := words{"v": v.name, "other": other.name, "T": t.name, "k": g.expr(t, 1), "cond": g.expr(tBool, 1)}
	return text + second + w.fill(pick(g.Rand,
		"{\nsame := $v\nlib.AddTo(g, same, $v, $k)\n}\n",
		"lib.AddTo(g, $other, lib.Doubled(g, $v), $k)\n",
		"lib.Link[$T]{From: $v, To: $other}.Pass(g)\n",
		"lib.AddTo(g, lib.Pick($cond, $v, $other), $v, $k)\n",
		"for range id + 1 {\nlib.AddTo(g, $other, $v, $k)\n$v, $other = $other, $v\n}\n",
		// The variable must be zero again in each round.
		"for range id + 2 {\nfresh := kernels.PerItem[$T](g)\nlib.AddTo(g, fresh, $v, $k)\nlib.AddTo(g, $other, fresh, 1)\n}\n",
	))
}
