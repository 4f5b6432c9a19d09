package randomkernels

import "fmt"

// guardedDivision divides in a branch that rules out a zero divisor, which some items or all of them skip.
func (g *generator) guardedDivision() string {
	t := g.integerType()
	x, y, op := g.expr(t, 1), g.oftenZero(t, 1), pick(g.Rand, "/", "%")
	text := g.define(t, x)
	v := g.last().name
	switch g.IntN(5) {
	case 0:
		return text + fmt.Sprintf("for d := %[2]s; d != 0; {\n%[1]s, d = d, %[1]s%%d\n}\n", v, y)
	case 1:
		// The low half of a divisor that fails the test may be zero.
		return text + fmt.Sprintf("if d := uint64(%[2]s); d != 0 && d < 1<<32 {\n%[1]s = %[4]s(uint32(%[1]s) %[3]s uint32(d))\n}\n", v, y, op, t.name)
	case 2:
		return text + fmt.Sprintf("switch d := %[2]s; d {\ncase 0, ^%[4]s(0):\ndefault:\n%[1]s %[3]s= d\n}\n", v, y, op, t.name)
	}
	return text + fmt.Sprintf("if d := %[2]s; d %[4]s 0 {\n%[1]s %[3]s= d\n}\n", v, y, op, pick(g.Rand, "!=", "!=", ">"))
}

func (g *generator) divisionCondition(depth int) string {
	t := g.integerType()
	x, y, op := g.expr(t, depth), g.oftenZero(t, 0), pick(g.Rand, "/", "%")
	return fmt.Sprintf(pick(g.Rand, "(%[2]s != 0 && %[1]s%[3]s%[2]s&1 == 0)", "(%[2]s == 0 || %[1]s%[3]s%[2]s > 1)"), x, y, op)
}

// oftenZero returns an operand that is likely to be 0 or -1, or to have a low half of zeros.
func (g *generator) oftenZero(t *typ, depth int) string {
	return fmt.Sprintf(pick(g.Rand, "%s", "%s", "(%s & 3)", "(%s&3 - 1)", "(%s << 32)"), g.expr(t, depth))
}

// halvingStatement divides a float by a power of two. A product gives the same only if the reciprocal is a float too.
func (g *generator) halvingStatement() string {
	t := g.floatType()
	exponent := pick(g.Rand, g.IntN(9)-4, g.IntN(277)-149, pick(g.Rand, -149, -128, -127, -126, 126, 127))
	if t == tFloat64 && g.chance(50) {
		exponent = pick(g.Rand, -1074, -1024, -1023, -1022, 1022, 1023)
	}
	divisor := fmt.Sprintf("%s%sp%d", pick(g.Rand, "", "", "-"), pick(g.Rand, "0x1", "0x1", "0x1", "0x1", "0x1.8"), exponent)
	return g.define(t, t.of(g.expr(t, 1)+" / "+divisor)+pick(g.Rand, "", " + "+g.expr(t, 0)))
}
