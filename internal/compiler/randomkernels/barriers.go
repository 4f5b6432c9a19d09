package randomkernels

import "fmt"

// The optimizer removes barriers between accesses that it proves to be apart, or each item's own. It removes zeroing
// that is overwritten, and keeps in registers an array that each item uses only at its own index. This file writes
// item loops that come close to allowing each. They touch nothing else in memory, which would keep a barrier for them.

// exchangeArea is memory that one group has to itself, with two halves of an element for each item, or only one half.
type exchangeArea struct {
	// element returns the text of the one at an index.
	element func(index string) string
	// whole is a slice of all of it.
	whole  string
	halves int
	// usual is the index that most item loops use, so that the others are near misses.
	usual string
}

// exchanger writes the steps of one phase. Each item gathers what it reads in $own, and the group in held.
type exchanger struct {
	*generator
	words
	areas []exchangeArea
	// strayChance is the percentage of indices that are not the usual one.
	strayChance int
}

func (g *generator) barrierPhase() string {
	t := pick(g.Rand, tUint32, tUint32, tUint64, tUint8, tInt16)
	text, own := g.itemVarOf(t, func() string { return t.of("id*7 + 1") })
	e := &exchanger{generator: g, strayChance: pick(g.Rand, 0, 15, 30, 60)}
	e.words = words{"T": t.name, "own": ownValue(own).name, "n": g.population(), "rank": g.rank()}
	var declarations string
	for range 1 + g.IntN(2) {
		declarations += e.declareArea(t)
	}
	steps := e.steps(2 + g.IntN(4))
	rounds := pick(g.Rand, "for round := range 3 {\n", "for round := range id + 2 {\n") + "_ = round\n"
	rounds = g.hint() + rounds
	switch g.IntN(5) {
	case 0:
		// The group's arrays must be zero again in each round.
		steps = rounds + declarations + steps + "}\n"
	case 1, 2:
		steps = declarations + rounds + steps + "}\n"
	default:
		steps = "round := id\n_ = round\n" + declarations + steps
	}
	if g.chance(30) {
		steps += e.ownArray()
	}
	return text + e.fill("held := $T(id)\n"+steps) + g.mix("held", t)
}

func (e *exchanger) declareArea(t *typ) (declaration string) {
	name := e.fresh("area")
	a := exchangeArea{whole: name + "[:]", halves: pick(e.Rand, 1, 1, 2), usual: pick(e.Rand, "$rank", "$rank", "$rank", e.permutation())}
	a.element = func(index string) string { return name + "[" + index + "]" }
	length := a.halves * e.population()
	switch n := e.IntN(10); {
	case n < 5:
		// An element beyond those of the items stays zero.
		declaration = fmt.Sprintf("var %s [%d]$T\n", name, length+pick(e.Rand, 0, 0, 1))
	case n < 6:
		declaration = fmt.Sprintf("var %s [%d]lib.Duo[$T]\n", name, length)
		a.element = func(index string) string { return name + "[" + index + "]" + pick(e.Rand, ".F0", ".F0", ".F1") }
		a.whole = ""
	case n < 8:
		declaration = fmt.Sprintf("%s := (*[%d]$T)(%s[id*%[2]d:])\n", name, length, e.buffer(t, Groups*length))
	default:
		// Two parameters are one buffer.
		memory := e.newBuffer(t, Groups*length, e.randomBits)
		first, second := e.parameter("b", "[]"+t.name, memory), e.parameter("b", "[]"+t.name, memory)
		a.element = func(index string) string {
			if index == "$rank" && a.halves == 1 && e.isFlat() {
				return pick(e.Rand, first, second) + "[it.Global()]"
			}
			return fmt.Sprintf("%s[id*%d+(%s)]", pick(e.Rand, first, second), length, index)
		}
		a.whole = fmt.Sprintf("%s[id*%d:][:%[2]d]", first, length)
	}
	e.areas = append(e.areas, a)
	if declaration == "" {
		return ""
	}
	return declaration + "_ = &" + name + "\n"
}

// permutation returns an index that is another for each item. Those with round are another in each round too.
func (e *exchanger) permutation() string {
	if e.population() == 1 {
		// A remainder by 1 is a constant, which the compiler takes for a race unless it knows the group's size.
		return "$rank"
	}
	choices := []string{"$n-1-$rank", "($rank+1)%$n", "($rank+$n-1)%$n", "($rank+round)%$n", "($rank+round)%$n", "($rank+32)%$n", "int(uint8($rank))"}
	if e.population()%2 == 0 {
		choices = append(choices, "$rank^1", "$rank^round&1", "$rank/2+$rank%2*($n/2)")
	}
	return pick(e.Rand, choices...)
}

// ownIndex returns an index that no two items share.
func (e *exchanger) ownIndex(a exchangeArea) string {
	index := a.usual
	if e.chance(e.strayChance) {
		index = pick(e.Rand, "$rank", e.permutation(), e.permutation())
	}
	if a.halves == 2 {
		return fmt.Sprintf(pick(e.Rand, "%s", "%s", "$n+(%s)", "$n+(%s)", "$n-1+(%s)", "1+(%s)", "2*(%s)", "2*(%s)+1", "round&1*$n+(%s)"), index)
	}
	return index
}

// anyIndex may be one that items share.
func (e *exchanger) anyIndex(a exchangeArea) string {
	if e.chance(e.strayChance / 2) {
		return pick(e.Rand, "0", "$n-1", "$rank/2", "$rank&^1", "it.Local()", "min($rank+1, $n-1)", "max($rank-1, 0)", "int(uint($own)%$n)")
	}
	return e.ownIndex(a)
}

// someItems often leaves a statement to only some of the items.
func (e *exchanger) someItems(statement string) string {
	if e.chance(70) {
		return statement
	}
	condition := pick(e.Rand, "$rank < $n-1", "$rank > 0", "$rank < $n", "$rank&1 == 0", "$own&2 == 0", "round != 1", "$rank < $n/2", "$rank == 0")
	return pick(e.Rand, "if "+condition+" {\n"+statement+"}\n", "if !("+condition+") {\ncontinue\n}\n"+statement)
}

func (e *exchanger) steps(n int) (text string) {
	text = e.write()
	if e.chance(20) {
		text = e.read() + text
	}
	for range n - 1 {
		step := pick(e.Rand, e.write, e.read, e.read, e.update, e.update, e.groupStep)()
		if e.chance(15) {
			step = pick(e.Rand, "if round != 1 {\n", "if held&1 == 0 {\n", "for range round {\n") + step + "}\n"
		}
		text += step
	}
	return text + e.read()
}

func (e *exchanger) loop(body string) string { return "for it := range g.Items() {\n" + body + "}\n" }

func (e *exchanger) write() string {
	a := pick(e.Rand, e.areas...)
	text := e.loop(e.someItems(a.element(e.ownIndex(a)) + " = $own + held\n"))
	if e.chance(20) {
		return pick(e.Rand, "if round != 0 {\n", "if round == 0 {\n") + text + "}\n"
	}
	return text
}

func (e *exchanger) read() string {
	a := pick(e.Rand, e.areas...)
	return e.loop(e.someItems("$own = $own*3 + " + a.element(e.anyIndex(a)) + "\n"))
}

// update reads and writes in one loop: the same element, the two halves of an area, or two areas.
func (e *exchanger) update() string {
	order := e.Perm(len(e.areas))
	a := e.areas[order[0]]
	switch {
	case len(order) > 1 && e.chance(50):
		from := e.areas[order[1]]
		return e.loop(e.someItems(a.element(e.ownIndex(a)) + " = $own + " + from.element(e.anyIndex(from)) + "\n"))
	case a.halves == 2 && e.chance(50):
		return e.loop(a.element("round&1*$n+$rank") + " += $own + " + a.element("(round+1)&1*$n+("+e.permutation()+")") + "\n")
	}
	index := e.ownIndex(a)
	return e.loop(e.someItems("$own += " + a.element(index) + "\n" + a.element(index) + " ^= $own*5 + 1\n"))
}

// ownArray returns an item loop with an array of the item's own. All of that is overwritten before it is read, or nearly all.
func (e *exchanger) ownArray() string {
	length := pick(e.Rand, 2, 4, 5)
	var stores string
	for _, k := range e.Perm(length) {
		store := fmt.Sprintf("row[%d] = $own + %[1]d\n", k)
		if e.chance(25) {
			store = pick(e.Rand, "", "if turn == 0 {\n"+store+"}\n", "if $own&2 == 0 {\n"+store+"}\n", fmt.Sprintf("row[%d] += 9\n", k), "row[turn] = 9\n")
		}
		stores += store
	}
	head := pick(e.Rand, "for turn := range 2 {\n", "for turn := range min(id+1, 2) {\n")
	return e.loop(fmt.Sprintf("%svar row [%d]$T\n%s$own = $own*3 + row[(int(uint8($own))+turn)%%%[2]d]\n}\n", head, length, stores))
}

// groupStep is an access outside item loops. Every item may make a read for itself, so no write may overtake it.
func (e *exchanger) groupStep() string {
	a := pick(e.Rand, e.areas...)
	place := func() string { return a.element(pick(e.Rand, "0", "0", "$n-1", "round%$n", "int(uint(held)%$n)")) }
	switch n := e.IntN(10); {
	case n < 4:
		return "held = held*3 + " + place() + "\n"
	case n < 6:
		return place() + pick(e.Rand, " = ", " += ") + "held + 1\n"
	case n < 7:
		return "held, " + a.element("0") + " = " + a.element("0") + ", held\n"
	case n < 8:
		return "if " + place() + "&1 == 0 {\n" + e.write() + "}\n"
	case a.whole == "":
		return "held ^= " + place() + "\n"
	}
	return fmt.Sprintf(pick(e.Rand, "clear(%s)\n", "clear(%s[1:])\n", "copy(%s, %[1]s[1:])\n"), a.whole)
}
