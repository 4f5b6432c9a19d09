package randomkernels

import (
	"fmt"
	"slices"
)

func (g *generator) population() int { return g.group[0] * g.group[1] * g.group[2] }

// results declares o as a row of the output, and makes that the sink.
func (g *generator) results(row string) string {
	g.sink = func() string { return fmt.Sprintf("o[%d]", g.IntN(Row)) }
	return fmt.Sprintf("o := (*[%d]uint64)(out[(%s)*%[1]d:])\n", Row, row)
}

// everyone returns the number of items in the grid.
func (g *generator) everyone() int { return Groups * g.population() }

// isFlat reports whether the group has one dimension.
func (g *generator) isFlat() bool { return g.group[0] == g.population() }

// rank returns an operand for the number of the item it in its group.
func (g *generator) rank() string {
	if g.isFlat() && g.chance(60) {
		return "it.Local()"
	}
	return "it.Rank()"
}

// asItem returns statements for the item it, where rank is its number in its group, and id that in the grid.
func (g *generator) asItem(body func() string) string {
	defer g.enter()()
	g.wholeGroup, g.targets, g.closures = false, nil, nil
	text := "rank, id := " + g.rank() + ", it.Global()\n"
	switch {
	case g.isFlat():
	case g.chance(50):
		text = "rank := it.Rank()\nid := g.ID()*g.Len() + rank\n"
	default:
		text = fmt.Sprintf("x, y, z := it.Local3()\nrank := (z*%d+y)*%d + x\nid := g.ID()*%d + rank\n", g.group[1], g.group[0], g.population())
	}
	return text + "_, _ = rank, id\n" + body()
}

// items returns an item loop, whose body is as for asItem, and has a row of results.
func (g *generator) items(body func() string) string { return g.itemsOf("it := range g.Items()", body) }

// itemsOf is items for any clause that declares it.
func (g *generator) itemsOf(clause string, body func() string) string {
	loop := &target{label: g.fresh("Items")}
	text := "for " + clause + " {\n" + g.asItem(func() string {
		g.leave = func() string {
			if len(g.targets) == 0 {
				return "continue\n"
			}
			loop.used = true
			return "continue " + loop.label + "\n"
		}
		return g.results(fmt.Sprint(Groups, "+id")) + "_ = o\n" + body()
	}) + "}\n"
	if loop.used {
		return loop.label + ":\n" + text
	}
	return text
}

func (g *generator) itemLoop() string { return g.items(g.itemWork) }

// itemWork returns the body of an item loop, which has no races. Each of the group's variables is read by all items, or
// written by one, or added to atomically, or else each item has one element of it.
func (g *generator) itemWork() string {
	outer := slices.DeleteFunc(g.vars, func(v variable) bool { return v.alias })
	g.vars = []variable{{name: "rank", typ: tInt, readOnly: true}, {name: "(*record)", typ: tRecord}, {name: "(*text)", typ: tText}}
	var single, counters []variable
	for _, v := range outer {
		switch {
		case v.shared && g.chance(50):
			g.declare(variable{name: v.name + "[rank]", typ: v.typ.elem})
		case v.shared && slices.Contains([]*typ{tInt32, tUint32, tInt64, tUint64}, v.typ.elem) && g.chance(50):
			counters = append(counters, v)
		case !v.readOnly && !v.shared && g.isFlat() && g.chance(10):
			single = append(single, v)
		default:
			v.readOnly = true
			g.declare(v)
		}
	}
	for _, v := range g.itemVars {
		g.declare(ownValue(v))
	}
	first, text := len(g.vars), "record, text := &records[id], &texts[id]\n_, _ = record, text\n"
	for range 2 {
		t := g.scalarType()
		text += g.declare(variable{name: g.fresh("v"), typ: t}) + " := " + g.input(t) + "\n"
	}
	text += g.statements(3 + g.IntN(6))
	for _, v := range counters {
		t := v.typ.elem
		text += fmt.Sprintf("atomic.%s%s%s(&%s[%s], %s)\n", pick(g.Rand, "Add", "And", "Or"), map[bool]string{true: "I", false: "U"}[t.signed], t.name[1:], v.name, g.index(v, 1), g.expr(t, 1))
	}
	if len(single) > 0 {
		text += fmt.Sprintf("if it.Local() == %d {\n%s}\n", g.IntN(g.group[0]), g.block(single...))
	}
	return text + g.observe(first)
}

// maxTileBytes leaves most of the group's memory to phases.
const maxTileBytes = 6 << 10

// groupArrays declares some that have an element for each item.
func (g *generator) groupArrays() (text string) {
	for range g.IntN(3) {
		t := arrayOf(pick(g.Rand, g.scalarType(), g.scalarType(), g.structs[0], tUint32, tInt64), g.population())
		if t.size() > maxTileBytes || g.has(large) && t.size() > 1<<10 {
			continue
		}
		text += "var " + g.declare(variable{name: g.fresh("tile"), typ: t, shared: true}) + " " + t.name + "\n"
	}
	if g.chance(25) {
		g.declare(variable{name: "scratch", typ: sliceOf(tUint32), shared: true})
	}
	return text + g.eachElement(func(element variable) string {
		if element.typ.kind == structure || element.name != "scratch[rank]" && g.chance(30) {
			return "" // it stays zero
		}
		return element.name + " = " + g.input(element.typ) + "\n"
	})
}

// eachElement returns an item loop that visits every element of the group's arrays.
func (g *generator) eachElement(visit func(element variable) string) string {
	if !slices.ContainsFunc(g.vars, func(v variable) bool { return v.shared }) {
		return ""
	}
	return g.items(func() (text string) {
		for _, v := range g.vars {
			if v.shared {
				text += visit(variable{name: v.name + "[rank]", typ: v.typ.elem})
			}
		}
		return text
	})
}
