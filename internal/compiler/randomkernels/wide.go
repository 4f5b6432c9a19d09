package randomkernels

import "fmt"

// widePhase copies arrays and structs of 4 to 32 bytes, which a device may move with one instruction if they are aligned.
func (g *generator) widePhase() (text string) {
	for range 1 + g.IntN(2) {
		text += "{\n" + pick(g.Rand, g.wideArrays, g.wideArrays, g.wideStructs)() + "}\n"
	}
	return text
}

// wideArrays moves each item's elements from one buffer to another, often through the group's memory.
func (g *generator) wideArrays() string {
	t := pick(g.Rand, tUint8, tUint16, tUint32, tFloat32, tFloat32, tUint64, tInt8, tInt16)
	n := max(2, pick(g.Rand, 4, 8, 16, 16, 32)/t.size())
	// With a gap between the items' elements, each has another alignment.
	stride, skew := n+pick(g.Rand, 0, 0, 0, 1, n/2), pick(g.Rand, 0, 0, 1, n/2, n)
	length := g.everyone()*stride + skew
	w := words{
		"A": arrayOf(t, n).name, "T": t.name, "n": n, "stride": stride, "skew": skew, "k": g.IntN(n), "items": g.population(),
		"from": g.source(t, length), "to": g.buffer(t, length), "length": g.population()*stride + skew, "late": "",
	}
	if g.mayTry() && g.chance(40) {
		// The last item then lacks one element.
		w["late"] = fmt.Sprintf("+lib.Pick(%s, %d, 0)", g.newTrial(), stride-n+1)
	}
	read := func(from string) string { return pick(g.Rand, "$A("+from+")", "*(*$A)("+from+")") }
	load := read("$from[id*$stride+$skew$late:]")
	loop := func(template string) string { return g.items(func() string { return w.fill(template) }) }
	switch g.IntN(5) {
	case 0:
		return loop("*(*$A)($to[id*$stride:]) = " + load + "\n")
	case 1:
		return loop("wide := " + load + "\nwide[$k] += $to[id*$stride+$skew]\n*(*$A)($to[id*$stride+$skew:]) = wide\n$to[id*$stride+$skew+$k]++\n")
	case 2:
		// The two sides overlap, so all must be read before any is written.
		w["both"] = g.buffer(t, g.everyone()*2*n)
		return loop("*(*$A)($both[id*2*$n+$k:]) = " + read("$both[id*2*$n+$n/2:]") + "\n")
	}
	// The bytes before the tile must not decide its alignment.
	text := w.fill("var odd [3]uint8\nvar tile [$length]$T\nodd[id]++\n") + loop("*(*$A)(tile[rank*$stride+$skew:]) = "+load+"\n")
	return text + loop("*(*$A)($to[id*$stride:]) = "+read("tile[($items-1-rank)*$stride+"+pick(g.Rand, "$skew", "0")+":]")+"\no[0] += uint64(odd[rank%3])\n")
}

func (g *generator) wideStructs() string {
	number := pick(g.Rand, tUint8, tUint16, tUint32, tUint64)
	t := pick(g.Rand, duoOf(number), quadOf(number), arrayOf(number, 4))
	w := words{"T": t.name, "items": g.population(), "from": g.buffer(t, g.everyone()), "to": g.buffer(t, g.everyone())}
	w["part"] = g.part(variable{typ: t}, (*typ).isScalar, -1).name
	loop := func(template string) string { return g.items(func() string { return w.fill(template) }) }
	switch g.IntN(3) {
	case 0:
		return loop("$to[id], $from[id] = $from[id], $to[id]\n")
	case 1:
		return loop("wide := $from[id]\n$from[id]$part++\nwide$part *= 3\n$to[id] = wide\n")
	}
	return w.fill("var tile [$items]$T\n") + loop("tile[rank] = $from[id]\n") + loop("$to[id] = tile[$items-1-rank]\n")
}
