package randomkernels

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The optimizer removes and merges the checks that it can prove. This file writes accesses under
// guards that are right, and under ones that miss by one, or only for a value that is negative or huge.

// site is one use of a slice x, whose elements go into sum. Its templates have these words:
//
//	$x           the slice
//	$w           the number of neighbouring elements that are used at a time
//	$low, $high  nothing, or what moves a bound outwards by one
type site struct {
	words
	length, width int
	writable      bool
	// doubtful is set if it may fail a check, and so needs a trial.
	doubtful bool
	// lone is set if one of the owners alone is to run that trial.
	lone bool
	// owners is the number of items that run it, or of groups.
	owners int
}

func (g *generator) boundsPhase() (text string) {
	for range 3 + g.IntN(3) {
		text += g.boundsSite()
	}
	return text
}

func (g *generator) boundsSite() string {
	s := &site{length: pick(g.Rand, 5, 8, 13, 16), width: pick(g.Rand, 1, 1, 2, 3, 4)}
	s.words = words{"n": s.length, "w": s.width, "low": "", "high": "", "hint": g.hint()}
	if g.mayTry() && g.chance(50) {
		s.doubtful = true
		if g.chance(40) {
			s.words["low"] = "-1"
		} else {
			s.words["high"] = "+1"
		}
	}
	forGroup, firstArg := g.chance(12), len(g.args)
	s.owners, s.lone = g.everyone(), !g.mayFail && g.chance(50)
	if forGroup {
		s.owners = Groups
	}
	body := func() string {
		text := "var sum uint64\n" + g.siteSlice(s)
		if g.chance(40) {
			text += g.countedAccess(s)
		} else {
			text += g.probedAccess(s)
		}
		text = s.fill(text + "for _, element := range $x {\nsum = sum*3 + uint64(element)\n}\n")
		text = "{\n" + text + g.mix("sum", tUint64) + "}\n"
		switch {
		case s.doubtful && s.lone:
			return "if " + g.loneTrial(s.owners, g.args[firstArg:]) + " " + text
		case s.doubtful:
			return "if " + g.newTrial() + " " + text
		}
		return text
	}
	if forGroup {
		return body()
	}
	return g.items(body)
}

// siteSlice declares the slice or array. Its length may be a constant, a parameter, or a difference of bounds.
func (g *generator) siteSlice(s *site) string {
	t := pick(g.Rand, tUint8, tUint32, tUint32, tUint64)
	s.words["T"], s.words["x"] = t.name, "view"
	switch n := g.IntN(8); {
	case n < 2:
		return "view := " + g.source(t, s.length) + "\n"
	case n < 3:
		return "view := " + g.source(t, s.length+3) + pick(g.Rand, "[3:]\n", "[:$n]\n", "[id%4:][:$n]\n", "[id&1 : id&1+$n]\n")
	case n < 4:
		return "view := " + g.source(t, s.length+2) + "\nview = view[1 : len(view)-1]\n"
	case n < 5:
		s.writable = true
		return "var row [$n]$T\nrow[id%$n] = 7\nview := " + pick(g.Rand, "row[:]\n", "row[:]\n", "row[:min($n, len(input))]\n")
	}
	s.writable = true
	s.words["all"] = g.buffer(t, s.owners*s.length)
	// The quotient is a length that the compiler cannot know.
	s.words["each"] = s.fill(pick(g.Rand, "$n", fmt.Sprintf("(len($all)/%d)", s.owners)))
	return "view := " + pick(g.Rand, "$all[id*$each:][:$each]\n", "$all[id*$each : (id+1)*$each]\n")
}

// tile uses the elements from index on, in any order, with stores between the loads if it may.
func (g *generator) tile(s *site, index string) (text string) {
	use := func(at string) string {
		if s.writable && g.chance(50) {
			return "$x[" + at + "]" + pick(g.Rand, " = ", " += ") + "$T(sum + 1)\n"
		}
		return "sum = sum*33 + uint64($x[" + at + "])\n"
	}
	switch g.IntN(5) {
	case 0:
		return g.wholeHint() + "for k := range $w {\n" + use(index+"+k") + "}\n"
	case 1:
		return "for _, element := range " + pick(g.Rand, "[$w]$T($x["+index+":])", "$x["+index+":len($x):len($x)][:$w]") + " {\nsum = sum*33 + uint64(element)\n}\n"
	}
	order := g.Perm(s.width)
	if g.chance(50) {
		slices.Sort(order)
	}
	for _, k := range order {
		text += use(strings.TrimSuffix(fmt.Sprint(index, "+", k), "+0"))
	}
	return text
}

// countedLoops each use a tile at the index that is the second of the pair.
var countedLoops = [][2]string{
	{"for i := 0$low; i+$w <= len($x)$high; i++ {\n", "i"},
	{"for i := 0$low; i < len($x)-$w+1$high; i++ {\n", "i"},
	{"for i := $w$low; i <= len($x)$high; i++ {\n", "i-$w"},
	{"for i := 1$low; i != len($x)-$w+2$high; i++ {\n", "i-1"},
	{"for i := range len($x) - $w + 1$high {\n", "i$low"},
	{"for i := range len($x) - $w + 1 {\n", "len($x)-$w-i$low$high"},
	{"for i := len($x) - $w$high; i >= 0$low; i-- {\n", "i"},
	{"for i := len($x) - $w + 1$high; i > 0$low; i-- {\n", "i-1"},
	{"for u := uint(len($x) - $w); u$high < uint(len($x)); u-- {\ni := int(u)\n", "i$low"},
	{"for i := id%$by$low; i+$w <= len($x)$high; i += $by {\n", "i"},
	{"for i := len($x) - $w$high; i >= 0$low; i -= $by {\n", "i"},
	{"for i := 0; i*$by+$w <= len($x)$high; i++ {\n", "i*$by$low"},
	{"for i := 1; i+$w-1 <= len($x)$high; i *= 2 {\n", "i-1$low"},
	{"for i, j := 0$low, len($x)-$w$high; i <= j; i, j = i+1, j-1 {\nsum += uint64($x[i])\n", "j"},
	{"for i := 0$low; i+$w <= len($x); i++ {\nif sum&1 == 0 && i+$w < len($x)$high {\ni++\n}\n", "i"},
	{"for i, j := 0, 0$low; i+$w <= len($x); i, j = i+1, i+1$high {\n", "j"},
	{"for small := int8(0$low); int(small)+$w <= len($x)$high; small++ {\ni := int(small)\n", "i"},
	{"for view := view; len($x)$high >= $w; $x = $x[1:] {\n", "0"},
	{"for i, view := 0$low, view; i+$w <= len($x)$high; i, $x = i+1, $x[:len($x)-1] {\n", "i"},
	// After one step the counter is beyond 32 bits. In a trial, it may have wrapped around instead.
	{"for i := id & 1; i <= len($x)-$w; i += $leap {\n", "i"},
}

// countedAccess has a loop whose counter goes up, down or by strides.
func (g *generator) countedAccess(s *site) string {
	s.words["by"], s.words["leap"] = 2+g.IntN(3), pick(g.Rand, "1 << 31", "1 << 32", "1<<32 - 1", "1<<32 + 1", "1 << 62")
	if s.doubtful {
		s.words["leap"] = "math.MaxInt64"
	}
	loop := pick(g.Rand, countedLoops...)
	return "${hint}" + loop[0] + g.tile(s, loop[1]) + "}\n"
}

// guards each open a block in which a tile at the index j, or at $e if they have no j, is in range.
// That holds for an $e that is near the slice. Some are wrong for a huge one.
var guards = []string{
	"if $e >= 0$low && $e+$w <= len($x)$high {\n",
	"if $e > -1$low && $e < len($x)-$w+1$high {\n",
	"if 0$low <= $e && len($x)$high-($e) >= $w {\n",
	"if !($e < 0$low || $e > len($x)-$w$high) {\n",
	"if $e < 0$low {\ncontinue\n}\nif $e+$w-1 >= len($x)$high {\ncontinue\n}\n{\n",
	"if i*$a >= -($b)$low && i*$a <= len($x)-$w-($b)$high {\n",
	"if i >= (0-($b)+$a*8+$a-1)/$a-8$low && i <= (len($x)-$w-($b)+$a*8)/$a-8$high {\n",
	"if uint($e-(0$low)) <= uint(len($x)-$w$high) {\n",
	"if uint32($e) < uint32(len($x)-$w+1$high) {\n",
	"if int32($e) >= 0$low && int32($e) <= int32(len($x)-$w$high) {\n",
	"if uint8($e) <= uint8(len($x)-$w$high) {\n",
	"if $e >= 0$low && $e <= $n-$w$high {\n",
	"if $e >= 0$low && $e+$w <= len($x[1:])+1$high {\n",
	"if ($e >= 0$low && $e < 2) || ($e > 2 && $e <= len($x)-$w$high) {\n",
	"if $e >= -1 && $e <= len($x)-$w+1 && $e != -1$low && $e != len($x)-$w+1$high {\n",
	"if j := min(max($e, 0$low), len($x)-$w$high); true {\n",
	"if j := ($e) % (len($x) - $w + 1$high); j >= 0$low {\n",
	"if j := int(uint($e) % uint(len($x)-$w+1$high)); true {\nj += 0$low\n",
	"if j := ($e) & 15; j <= len($x)-$w$high {\n",
	"if j := ($e) >> 1; j >= 0$low && $e < 2*(len($x)-$w+1)$high {\n",
	"if j := ($e) / 2; $e > -2$low && j <= len($x)-$w$high {\n",
	"if j := $e; j <= len($x)-$w$high && -j <= len($x)-$w$high {\nif j < 0$low {\nj = -j\n}\n",
	"if j := $e; j >= -1$low && j < len($x)-$w$high {\nj++\n",
	"if j := int(int32($e)); j >= 0$low && $e <= len($x)-$w$high {\n",
	"if j := int(uint32($e)); $e >= 0$low && $e <= len($x)-$w$high {\n",
	"if j, view := $e, view; j >= 0$low && j+$w < len($x)$high {\n$x = $x[1:]\n",
}

// probedAccess indexes by a*i+b, for each i in a list that the compiler cannot see.
func (g *generator) probedAccess(s *site) string {
	a, b := pick(g.Rand, 1, 1, 1, 2, 3, 4), pick(g.Rand, 0, 0, -1, 1, 2, -3)
	s.words["a"], s.words["b"] = a, b
	e := strings.TrimSuffix(fmt.Sprintf("%si%+d", strings.TrimPrefix(fmt.Sprint(a, "*"), "1*"), b), "+0")
	s.words["e"] = e
	var probes []int64
	var text string
	if g.chance(25) {
		probes, text = g.unguarded(s, a, b)
	} else {
		probes = g.probes(s, a)
		guard := pick(g.Rand, guards...)
		if strings.HasPrefix(guard, "if j") {
			e = "j"
		}
		text = guard + g.tile(s, e) + "}\n"
	}
	list := g.listBuffer(probes)
	if s.doubtful && s.lone {
		return "for _, i := range " + list + " {\n" + text + "}\n"
	}
	return fmt.Sprintf("for at := id; at < len(%[1]s); at += %d {\ni := %[1]s[at]\n%[3]s}\n", list, s.owners, text)
}

// probes returns every i that leads to the slice or near it. Some sites also get each of those plus one huge number.
func (g *generator) probes(s *site, a int) (list []int64) {
	for i := int64(-4); i <= int64(2*s.length/a+4); i++ {
		list = append(list, i)
	}
	if s.doubtful || !g.mayTry() || g.chance(40) {
		return list
	}
	s.doubtful = true
	huge := pick[int64](g.Rand, 1<<8, 1<<31, -1<<31, 1<<32, 1<<32, -1<<32, 1<<30, 1<<62, math.MinInt64, math.MinInt64)
	for _, i := range list {
		list = append(list, i+huge)
	}
	return list
}

// unguarded has only indices that are in range, unless the site is doubtful: then one tile sticks out.
// Its last access is left out where that would be out of range, so its check must not be made early.
func (g *generator) unguarded(s *site, a, b int) (probes []int64, text string) {
	least, most := 0, s.length-s.width
	if s.words["low"] != "" {
		least--
	}
	if s.words["high"] != "" {
		most++
	}
	for i := -4; i <= s.length+4; i++ {
		if at := a*i + b; at >= least && at <= most {
			probes = append(probes, int64(i))
		}
	}
	if len(probes) == 0 {
		return []int64{0}, "sum += uint64(i)\n"
	}
	// The compiler cannot tell that the input's length is what it is.
	s.words["limit"] = fmt.Sprintf("len(input)-%d", 3*inputsOfKind-s.length)
	last := pick(g.Rand, "if $e+$w < $limit {\nsum += uint64($x[$e+$w])\n}\n", "if $e+$w >= $limit {\ncontinue\n}\nsum += uint64($x[$e+$w])\n", "")
	return probes, g.tile(s, s.fill("$e")) + last
}
