package randomkernels

import "fmt"

func (g *generator) dotStatement() string {
	t := pick(g.Rand, tInt32, tUint32)
	return g.define(t, g.dotProduct(t, 1))
}

// dotProduct has bytes of both signs, and a sum that may wrap around.
func (g *generator) dotProduct(t *typ, depth int) string {
	x, y := g.pair(tUint32, depth)
	x = pick(g.Rand, x, "lib.Same("+x+")*0x9e3779b1", "lib.Same("+x+")^0x80808080")
	if g.chance(50) {
		return t.of(fmt.Sprintf("kernels.DotInt8x4(%s, %s, %s)", x, y, g.operand(tInt32, depth)))
	}
	return t.of(fmt.Sprintf("kernels.DotUint8x4(%s, %s, %s)", x, y, g.operand(tUint32, depth)))
}
