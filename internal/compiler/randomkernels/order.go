package randomkernels

import (
	"fmt"
	"strings"
)

// orderState declares variables of type $T, and a closure that changes them all.
// The names are fixed, since no random statement is inside their block.
const orderState = `at, row, cell := 0, [4]$T{n, 2, 3, 4}, lib.Cell[$T]{X: 5, Y: n}
pointer, view, moving := &cell.Y, row[1:], row[:]
step := func() $T {
n = n*5 + 1
row[at] += n
at = (at + 1) & 3
moving = row[at:]
cell.X, cell.Y = cell.Y+7, cell.X^n
return n >> 1
}
_, _, _, _ = pointer, view, moving, step
`

// These read a struct and a number through an interface.
const (
	assertedField  = "any(cell).(lib.Cell[$T]).X"
	assertedNumber = "any(n).($T)"
)

// orderStatement returns a block whose statements read variables beside calls that
// change them. Go leaves the order open, and a kernel follows the gc compiler's.
func (g *generator) orderStatement() string {
	t := g.integerType()
	text := "n := " + g.expr(t, 1) + "\n" + orderState
	for range 1 + g.IntN(2) {
		text += g.orderedUse(t)
	}
	if t == tGeneric {
		// Here the assertion waits for the later calls. What it then sees depends on Go's inlining, so it would be refused.
		text = strings.ReplaceAll(text, assertedField, "lib.Same("+assertedField+")")
		text = strings.ReplaceAll(text, assertedNumber, "lib.Same("+assertedNumber+")")
	}
	text += g.mix("n + cell.X*3 + cell.Y*5", t) + g.mix("lib.Weigh(row[:])", t)
	return "{\n" + strings.ReplaceAll(text, "$T", t.name) + "}\n"
}

func (g *generator) orderedUse(t *typ) string {
	x, y := g.orderedPair(2)
	both := g.mix("x", t) + g.mix("y", t)
	switch g.IntN(13) {
	case 0:
		return fmt.Sprintf("%s = %s - %s\n", g.orderedPlace(), x, y)
	case 1:
		return fmt.Sprintf("%s %s= %s\n", g.orderedPlace(), pick(g.Rand, "+", "-", "^"), g.changing(2))
	case 2:
		return fmt.Sprintf("%s, %s = %s, %s\n", g.orderedPlace(), g.orderedPlace(), x, y)
	case 3:
		return fmt.Sprintf("{\nx, y := %s, %s\n%s}\n", x, y, both)
	case 4:
		return fmt.Sprintf("{\nx, y := func() ($T, $T) { return %s, %s }()\n%s}\n", x, y, both)
	case 5:
		return fmt.Sprintf("cell = lib.Cell[$T]{X: %s, Y: %s}\n", x, y)
	case 6:
		return fmt.Sprintf("row = [4]$T{%s, %s, %s}\n", x, y, g.orderedRead())
	case 7:
		// The variable that is read is an array, which is copied whole.
		return fmt.Sprintf("{\nall, y := row, %s\nx := lib.Weigh(all[:])\n%s}\n", g.changing(1), both)
	case 8:
		return fmt.Sprintf("{\nvar x, y = %s, %s\n%s}\n", x, y, both)
	case 9:
		// The tag is read before the calls in the cases.
		return fmt.Sprintf("switch %s & 1 {\ncase %s & 1:\nn++\n}\n", x, y)
	case 10:
		return fmt.Sprintf("%s, %s = lib.Both(%s, %s)\n", g.orderedPlace(), g.orderedPlace(), x, y)
	case 11:
		return fmt.Sprintf("{\nx, y := func() (x, y $T) {\nx = n\nreturn x + %s, lib.Draw(&x) + %s\n}()\n%s}\n", x, y, both)
	}
	return fmt.Sprintf("if %s < %s {\nn++\n}\n", x, y)
}

// orderedPair returns two operands, of which at least one changes the variables.
func (g *generator) orderedPair(depth int) (x, y string) {
	x, y = g.orderedRead(), g.changing(depth)
	if g.chance(30) {
		x = g.changing(depth)
	}
	if g.chance(25) {
		return y, x
	}
	return x, y
}

func (g *generator) orderedPlace() string {
	if g.chance(20) {
		return "row[" + g.changing(0) + "&3]"
	}
	return pick(g.Rand, "n", "row[at]", "row[at]", "row[1]", "cell.X", "*pointer", "view[at%3]", "moving[0]")
}

func (g *generator) orderedRead() string {
	if g.chance(35) {
		// Some of these count as calls, and so are evaluated in their turn.
		return pick(g.Rand, "lib.Same(n)", "cell.Sum()", "min(n, cell.X)", "$T(len(moving))", "row[at:][0]", "$T(bits.OnesCount64(uint64(n)))",
			"[]$T{n, 1}[0]", "(&lib.Cell[$T]{X: n}).X", assertedNumber, assertedField)
	}
	return pick(g.Rand, "n", "n", "row[at]", "row[1]", "cell.X", "(*pointer)", "view[at%3]", "moving[0]", "$T(at)", "(n + 1)", "(-cell.Y)")
}

// changing returns an operand with a call that changes the variables.
func (g *generator) changing(depth int) string {
	if depth <= 0 || g.chance(35) {
		return pick(g.Rand, "step()", "step()", "step()", "lib.Draw(&n)", "lib.Draw(&row[at])", "cell.Turn()")
	}
	x, y := g.orderedPair(depth - 1)
	switch g.IntN(14) {
	case 0:
		return pick(g.Rand, "lib.Less", "lib.Less", "lib.Total", "max") + "(" + x + ", " + y + ")"
	case 1:
		return fmt.Sprintf("(lib.Cell[$T]{X: %s, Y: %s}).Sum()", x, y)
	case 2:
		return fmt.Sprintf("[2]$T{%s, %s}[%s]", x, y, pick(g.Rand, "0", "1", "at&1"))
	case 3:
		return "row[(" + x + " ^ " + y + ")&3]"
	case 4:
		return fmt.Sprintf("$T(uint64(%s) + uint64(%s))", x, y)
	case 5:
		return "cell.Plus(" + g.changing(depth-1) + ")"
	case 6:
		return fmt.Sprintf("lib.Pick((n&1 == 0) %s (%s&1 == 0), %s, n)", pick(g.Rand, "&&", "||", "=="), x, y)
	case 7:
		return fmt.Sprintf("lib.Weigh(%s[%s&1:])", pick(g.Rand, "row", "view", "moving"), g.changing(depth-1))
	case 8:
		return fmt.Sprintf("lib.Weigh([]$T{%s, %s})", x, y)
	case 9:
		return fmt.Sprintf("lib.Pick[$T](%s == lib.First(cell, %s), 1, 2)", pick(g.Rand, "cell", "(lib.Cell[$T]{X: cell.X, Y: cell.Y})"), g.changing(depth-1))
	}
	return "(" + x + pick(g.Rand, " + ", " - ", " * ", " ^ ") + y + ")"
}
