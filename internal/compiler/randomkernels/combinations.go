package randomkernels

import "fmt"

// combination is what Reduce and ExclusiveScanFunc take.
type combination struct {
	// declaration declares and fills values, unless they were in scope.
	declaration string
	values      variable
	// function is associative, or else a sum or product of floats, whose order is the same on every device.
	function string
	first    string
}

// duoOf returns the type lib.Duo of t.
func duoOf(t *typ) *typ {
	return &typ{name: "lib.Duo[" + t.name + "]", kind: structure, fields: []*typ{t, t}}
}

// quadOf returns the type lib.Quad of t.
func quadOf(t *typ) *typ {
	return &typ{name: "lib.Quad[" + t.name + "]", kind: structure, fields: []*typ{t, t, t, t}}
}

func (g *generator) combination() (c combination) {
	t := pick(g.Rand, integers...)
	switch g.IntN(7) {
	case 0:
		// An odd factor loses nothing of what came before it.
		c.declaration, c.values = g.itemVarOf(duoOf(t), func() string { return fmt.Sprintf("%s{F0: %s | 1, F1: %s}", duoOf(t).name, g.varied(t), g.varied(t)) })
		c.function = "lib.Compose[" + t.name + "]"
	case 1:
		c.declaration, c.values = g.itemVarOf(quadOf(t), func() string { return fmt.Sprintf("lib.Invertible(%s, %s)", g.varied(t), g.varied(t)) })
		c.function = "lib.Multiply[" + t.name + "]"
	case 2:
		c.declaration, c.values = g.anything()
		c.function = fmt.Sprintf("func(a, b %s) %[1]s { return %s }", c.values.typ.name, pick(g.Rand, "a", "b"))
	case 3:
		c.declaration, c.values = g.someItemVar(tRecord.is, tRecord)
		c.function = "lib.Earliest"
	case 4:
		return g.checkedCombination()
	default:
		c.declaration, c.values = g.numbers()
		c.function = g.numberFunction(c.values.typ)
	}
	c.first = g.operand(c.values.typ, 1)
	return c
}

// numberFunction returns a closure. What it takes from its surroundings is the same for all items.
func (g *generator) numberFunction(t *typ) string {
	w := words{"T": t.name, "k": g.expr(t, 0)}
	result := pick(g.Rand, "a + b", "a + b", "$T(a * b)", "max(a, b)", "lib.Pick(b != 0, b, a)")
	if t.kind == integer {
		result = pick(g.Rand, result, "a + b + $k", "a ^ b ^ $k", "a + b + a*b*2")
	}
	return w.fill("func(a, b $T) $T { return " + result + " }")
}

// checkedCombination has a function that fails a check for any value but those from 1 to 7. So a
// device must not call it for an item that does not exist. In a trial, one item has another value.
func (g *generator) checkedCombination() (c combination) {
	t := pick(g.Rand, tInt32, tUint8, tInt)
	c.declaration, c.values = g.itemVarOf(t, func() string {
		value := t.of(g.input(tUint32) + "%7 + 1")
		if g.mayTry() && g.chance(70) {
			who := pick(g.Rand, g.IntN(g.everyone()), g.population()-1, 0)
			return fmt.Sprintf("lib.Pick(%s && id == %d, %d, %s)", g.newTrial(), who, pick(g.Rand, 0, 8), value)
		}
		return value
	})
	c.function, c.first = "lib.Checked["+t.name+"]", "1"
	return c
}
