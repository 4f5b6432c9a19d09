package randomkernels

import "fmt"

// wordType returns a kernels.Word.
func (g *generator) wordType() *typ {
	for {
		if t := g.numberType(); t.bits >= 32 {
			return t
		}
	}
}

// atomicPhase has updates whose outcome is the same in any order.
func (g *generator) atomicPhase() (text string) {
	for range 1 + g.IntN(3) {
		text += pick(g.Rand, g.bufferAtomics, g.bufferAtomics, g.groupAtomics, g.groupAtomics, g.ownAtomics, g.tickets)()
	}
	return text
}

// atomicUpdate returns a function that writes calls which commute with each other.
func (g *generator) atomicUpdate(t *typ) func(place string) string {
	name, subnormal := pick(g.Rand, "Add", "Add", "Min", "Max"), g.chance(40)
	return func(place string) string {
		value := g.varied(t)
		switch {
		case t.kind == float && name == "Add" && subnormal:
			value = fmt.Sprintf("lib.Tiny%d(%s)", t.bits, g.input(tInt8))
		case t.kind == float && name == "Add":
			// Sums of such small integers are exact.
			value = t.of(g.input(tInt8) + " % 8")
		case t.kind == float && g.chance(50):
			value = fmt.Sprintf("lib.Special[%s](id + %d)", t.name, g.IntN(64))
		}
		return fmt.Sprintf("kernels.Atomic%s(&%s, %s)\n", name, place, value)
	}
}

// bin returns an index below n, which several items share.
func (g *generator) bin(n int) string {
	return pick(g.Rand, fmt.Sprint(g.IntN(n)), fmt.Sprint("id%", n), fmt.Sprint(g.input(tUint32), "%", n))
}

func (g *generator) bufferAtomics() string {
	t, n := g.wordType(), pick(g.Rand, 1, 5, 40)
	x, update := g.zeroBuffer(t, n), g.atomicUpdate(t)
	text := g.items(func() string { return update(x + "[" + g.bin(n) + "]") })
	if g.chance(40) {
		text += update(x + "[" + g.bin(n) + "]")
	}
	return text
}

func (g *generator) groupAtomics() string {
	t, n := g.wordType(), pick(g.Rand, 1, 4, 19)
	bins, update := variable{name: g.fresh("bins"), typ: arrayOf(t, n)}, g.atomicUpdate(t)
	text := "var " + bins.name + " " + bins.typ.name + "\n"
	text += g.items(func() string { return update(bins.name + "[" + g.bin(n) + "]") })
	if g.chance(30) {
		text += update(bins.name + "[" + g.bin(n) + "]")
	}
	return text + g.mixWhole(bins)
}

// ownAtomics works on memory that one item alone uses, so that any values will do, and the results count too.
func (g *generator) ownAtomics() string {
	t := g.wordType()
	var text, declaration, place string
	switch g.IntN(4) {
	case 0:
		declaration, place = "var own "+t.name+"\n", "own"
	case 1:
		var v variable
		text, v = g.newItemVar(t)
		place = ownValue(v).name
	case 2:
		tile := g.fresh("bins")
		text, place = fmt.Sprintf("var %s [%d]%s\n", tile, g.population(), t.name), tile+"[rank]"
	default:
		place = g.buffer(t, g.everyone()) + "[id]"
	}
	return text + g.items(func() string {
		text := declaration
		for range 2 + g.IntN(3) {
			name := pick(g.Rand, "AtomicAdd", "AtomicAdd", "AtomicMin", "AtomicMax", "StoreRelease")
			call := fmt.Sprintf("kernels.%s(&%s, %s)", name, place, g.operand(t, 1))
			if name == "StoreRelease" {
				text += call + "\n"
			} else {
				text += g.mix(call, t)
			}
		}
		return text + g.mix(pick(g.Rand, place, "kernels.LoadAcquire(&"+place+")"), t)
	})
}

// tickets has some items draw from a counter. Whichever item draws it, each number marks its own place once.
func (g *generator) tickets() string {
	w := words{"T": g.wordType().name, "n": g.population(), "count": g.fresh("count"), "marks": g.fresh("marks")}
	text := w.fill("var $count $T\nvar $marks [$n]uint8\n")
	text += g.items(func() string {
		w["draws"] = pick(g.Rand, "rank >= 0", g.input(tBool))
		return w.fill("if $draws {\n$marks[int(kernels.AtomicAdd(&$count, 1))]++\n}\n")
	})
	return text + g.items(func() string { return g.mix(w.fill("int($count)*2 + int($marks[rank])"), tInt) })
}
