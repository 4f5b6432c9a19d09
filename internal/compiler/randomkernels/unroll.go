package randomkernels

import "fmt"

// hint sometimes returns a directive that suits any ordinary loop, in a kernel that has the feature.
func (g *generator) hint() string {
	if !g.unrolls || g.chance(40) {
		return ""
	}
	return fmt.Sprintf("//hoist:unroll %d\n", pick(g.Rand, 1, 2, 2, 3, 4))
}

// wholeHint is hint for a loop whose number of rounds is a constant.
func (g *generator) wholeHint() string {
	if g.unrolls && g.chance(60) {
		return "//hoist:unroll\n"
	}
	return g.hint()
}

// unrolledLoop has a directive. Its body may leave it early, as that of any loop does.
func (g *generator) unrolledLoop() string {
	return g.labelled(true, func() string {
		i := variable{name: g.fresh("i"), typ: pick(g.Rand, tInt, tInt, g.integerType()), readOnly: true}
		if i.typ == tGeneric {
			i.typ = tInt
		}
		w := words{"i": i.name, "T": i.typ.name, "n": g.IntN(5), "by": 2 + g.IntN(3), "some": g.expr(i.typ, 1)}
		return w.fill(pick(g.Rand,
			"//hoist:unroll\nfor $i := range $T($n) {\n",
			"//hoist:unroll\nfor $i := $T(1); $i <= $n*$by; $i += $by {\n",
			"//hoist:unroll\nfor $i := $T($n); $i > 0; $i-- {\n",
			"//hoist:unroll\nfor $i := $T(8); $i > 0; $i /= $by {\n",
			"//hoist:unroll $by\nfor $i := range $some & 7 {\n",
			"//hoist:unroll $by\nfor $i := range $T($n + 1) {\n",
			"//hoist:unroll $by\nfor $i := $some & 15; $i < 13; $i += 2 {\n",
		)) + g.block(i) + "}\n"
	})
}
