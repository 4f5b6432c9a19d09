package randomkernels

import (
	"fmt"
	"strings"
)

// indicesPhase ranges over Group.Indices, for a count that gives an item no index, one or several.
func (g *generator) indicesPhase() string {
	across := Groups * g.group[0]
	n := pick(g.Rand, g.IntN(across)+1, across-1, across, across+1, 2*across+g.IntN(across))
	x := g.buffer(tUint32, n)
	count := pick(g.Rand, "len("+x+")", "len("+x+")", fmt.Sprint(n), "min(len("+x+"), "+g.input(tInt)+")", "len("+x+") - id&1<<32")
	if g.mayTry() && g.chance(50) {
		count = fmt.Sprintf("len(%s) + lib.Pick(%s, 1, 0)", x, g.newTrial())
	}
	i := g.fresh("i")
	return g.itemsOf(fmt.Sprintf("%s, it := range g.Indices(%s)", i, count), func() string {
		text := g.mix(x+"["+i+"]", tUint32)
		// In a group of several dimensions, each row gets the same indices.
		if g.isFlat() {
			text += fmt.Sprintf("%s[%s] += uint32(id)\n", x, i)
		}
		g.declare(variable{name: i, typ: tInt, readOnly: true})
		return text + g.itemWork()
	})
}

// sizesPhase calls a helper that requires the group's size.
func (g *generator) sizesPhase() string {
	w := words{"name": g.fresh(strings.ToLower(g.name) + "r"), "n": g.population()}
	w["require"] = fmt.Sprintf("RequireSize3(%d, %d, %d)", g.group[0], g.group[1], g.group[2])
	if g.isFlat() && g.chance(70) {
		w["require"] = fmt.Sprintf("RequireSize(%d)", g.group[0])
	}
	g.decls += w.fill(`func $name(g kernels.Group, step int) int {
g.$require
var ranks [$n]int
for it := range g.Items() {
ranks[it.Rank()] = it.Rank()*step + it.Global()
}
x, y, z := g.Size3()
return ranks[g.Len()-1] + ranks[uint(step)%$n]*3 + x*5 + y*7 + z*11
}

`)
	return g.define(tInt, fmt.Sprintf("%s(g, %s)", w["name"], g.expr(tInt, 1)))
}
