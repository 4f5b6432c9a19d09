package randomkernels

import "fmt"

// subgroupPhase divides the group, and calls a few functions of package subgroup.
func (g *generator) subgroupPhase() string {
	s, size := g.fresh("split"), 1<<g.IntN(6)
	split := fmt.Sprintf("subgroup.OfSize(g, %d)", size)
	switch {
	case g.chance(30):
		split, size = "subgroup.Of(g)", 32
	case g.chance(15):
		split = fmt.Sprintf("subgroup.OfSize(g, lib.Same(%d))", size)
	}
	text := s + " := " + split + "\n"
	for range 2 + g.IntN(3) {
		text += g.subgroupCall(s, size) + g.between()
	}
	return text + g.items(func() string {
		return g.mix(words{"s": s}.fill("(($s.Count()*64+$s.Size())*256+$s.ID(it))*64 + $s.Lane(it)"), tInt)
	})
}

func (g *generator) subgroupCall(s string, size int) string {
	switch n := g.IntN(15); {
	case n < 5:
		text, v := g.numbers()
		return text + fmt.Sprintf("subgroup.%s(%s, %s)\n", pick(g.Rand, "Sum", "Min", "Max", "ExclusiveScan", "InclusiveScan"), s, v.name)
	case n < 6:
		text, v := g.votes()
		return text + fmt.Sprintf("subgroup.%s(%s, %s)\n", pick(g.Rand, "Any", "All"), s, v.name)
	case n < 7:
		text, v := g.votes()
		second, masks := g.newItemVar(tUint32)
		return text + second + fmt.Sprintf("subgroup.Ballot(%s, %s, %s)\n", s, masks.name, v.name)
	case n < 8:
		return g.match(s)
	case n < 9:
		text, v := g.anything()
		lane := pick(g.Rand, fmt.Sprint(g.IntN(size)), fmt.Sprint(pick(g.Rand, -1, size-1, size, g.population()%size, 1<<32)), g.anyLane(size))
		return text + fmt.Sprintf("subgroup.Broadcast(%s, %s, %s)\n", s, v.name, lane)
	case n < 11:
		return g.shuffle(s, size)
	}
	c := g.combination()
	if g.chance(50) {
		return c.declaration + fmt.Sprintf("subgroup.Reduce(%s, %s, %s)\n", s, c.values.name, c.function)
	}
	return c.declaration + fmt.Sprintf("subgroup.ExclusiveScanFunc(%s, %s, %s, %s)\n", s, c.values.name, c.first, c.function)
}

// anyLane returns one that may not exist, even if its low 32 bits name one that does.
func (g *generator) anyLane(size int) string {
	return fmt.Sprintf("(int(%s%%%d) - 1%s)", g.input(tUint32), size+2, pick(g.Rand, "", "", " + id&1<<32"))
}

func (g *generator) shuffle(s string, size int) string {
	text, v := g.anything()
	second, from := g.itemVarOf(tInt, func() string {
		lane, by := s+".Lane(it)", 1<<g.IntN(5)
		return pick(g.Rand, fmt.Sprint(lane, " ^ ", by), fmt.Sprint(lane, " + ", by), fmt.Sprint(lane, " - ", by), fmt.Sprint(size-1, " - ", lane), g.anyLane(size), g.anyLane(size))
	})
	if g.chance(10) {
		v = from
	}
	return text + second + fmt.Sprintf("subgroup.Shuffle(%s, %s, %s)\n", s, v.name, from.name)
}

// match has keys that are often equal, or differ only in their highest bit.
func (g *generator) match(s string) string {
	t := pick(g.Rand, append([]*typ{tUint32, tUint32}, integers...)...)
	text, keys := g.itemVarOf(t, func() string { return fmt.Sprintf("%s&3 | %s<<%d", g.varied(t), g.input(t), t.bits-1) })
	masks := keys
	if t != tUint32 || g.chance(50) {
		var second string
		second, masks = g.newItemVar(tUint32)
		text += second
	}
	return text + fmt.Sprintf("subgroup.Match(%s, %s, %s)\n", s, masks.name, keys.name)
}
