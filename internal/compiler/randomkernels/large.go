package randomkernels

// largeArray returns a block with more than 48 KiB of group memory, which the launch must then provide.
// Items use both of its ends, so that an overlap with what lies before or after it shows.
func (g *generator) largeArray() string {
	t := pick(g.Rand, tUint64, tUint64, tUint32)
	w := words{"T": t.name, "n": (48<<10)/t.size() + g.IntN(300), "items": g.population(), "step": 1 + g.IntN(20)}
	text := w.fill("var large [$n]$T\n")
	text += g.items(func() string { return w.fill("large[rank*$step] += $T(id + 1)\nlarge[$n-1-rank] += $T(id + 2)\n") })
	return "{\n" + text + g.items(func() string {
		return g.mix(w.fill("large[($items-1-rank)*$step] + large[$n-$items+rank]*3 + large[$n/2+rank]*5"), t)
	}) + "}\n"
}
