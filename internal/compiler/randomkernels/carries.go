package randomkernels

import "fmt"

// carryStatement returns chains of math/bits' sums, differences and products. A device has one
// carry flag, so what matters is a carry that is used late, twice, by the other operation or never.
func (g *generator) carryStatement() string {
	t := pick(g.Rand, tUint64, tUint64, tUint32)
	limbs, carries := []string{g.fresh("limb"), g.fresh("limb")}, []string{pick(g.Rand, "0", "0", "1", g.expr(t, 0)+"&1")}
	text := fmt.Sprintf("%s, %s := %s, %s\n", limbs[0], limbs[1], g.expr(t, 1), g.expr(t, 1))
	operand := func() string {
		return pick(g.Rand, pick(g.Rand, limbs...), pick(g.Rand, limbs...), g.operand(t, 0), "^"+pick(g.Rand, limbs...), "0")
	}
	name := pick(g.Rand, "Add", "Sub")
	for range 3 + g.IntN(6) {
		limb, carry := g.fresh("limb"), g.fresh("carry")
		switch g.IntN(10) {
		case 0, 1:
			high := g.fresh("limb")
			text += fmt.Sprintf("%s, %s := bits.Mul%d(%s, %s)\n", high, limb, t.bits, operand(), operand())
			limbs = append(limbs, high, limb)
			continue
		case 2:
			name = pick(g.Rand, "Add", "Sub")
		case 3:
			text += fmt.Sprintf("if %s&1 == 0 {\n%s += %s\n}\n", pick(g.Rand, limbs...), pick(g.Rand, limbs...), pick(g.Rand, carries...))
		}
		latest := len(carries) - 1
		in := carries[pick(g.Rand, latest, latest, latest, max(latest-1, 0), g.IntN(len(carries)))]
		text += fmt.Sprintf("%s, %s := bits.%s%d(%s, %s, %s)\n_ = %[2]s\n", limb, carry, name, t.bits, operand(), operand(), in)
		limbs, carries = append(limbs, limb), append(carries, carry)
	}
	for _, limb := range limbs {
		if g.chance(80) {
			text += g.mix(limb, t)
		} else {
			text += "_ = " + limb + "\n"
		}
	}
	return "{\n" + text + g.mix(pick(g.Rand, carries...), t) + "}\n"
}
