package randomkernels

// halfStatement converts to or from a float of 16 bits.
func (g *generator) halfStatement() string {
	w := words{"H": pick(g.Rand, "Float16", "BFloat16"), "bits": g.expr(tUint16, 1), "at": g.expr(tUint8, 0)}
	// The last two are near a tie between two neighbours, from which only the lowest bits may part them.
	w["x"] = pick(g.Rand, g.expr(tFloat32, 2), w.fill("float32($bits) * 0x1p-12"),
		w.fill("lib.NearTie(kernels.Float16FromBits($bits).Float32(), 12, $at)"), w.fill("lib.NearTie(kernels.BFloat16FromBits($bits).Float32(), 15, $at)"))
	switch g.IntN(5) {
	case 0:
		return g.define(tFloat32, w.fill("kernels.${H}FromBits($bits).Float32()"))
	case 1:
		return g.define(tUint16, w.fill("kernels.${H}FromBits($bits).Bits()"))
	case 2:
		return g.define(tUint16, w.fill("lib.HalfBits(kernels.To$H($x))"))
	case 3:
		return g.define(tFloat32, w.fill("[3]kernels.$H{kernels.To$H($x), kernels.${H}FromBits($bits), {}}[$at%3].Float32()"))
	}
	return g.define(tFloat32, w.fill("kernels.To$H($x).Float32()"))
}
