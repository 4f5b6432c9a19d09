package randomkernels

import (
	"fmt"
	"math"
	"math/bits"
)

// The optimizer works out the range of each integer, to decide comparisons and to compute in 32 bits.
// This file writes values whose ranges are narrow, and end at or just beyond the limit of some type.

// ranged is an int64 variable. It often has each of its two ends as its value, although it may have wrapped around between them.
type ranged struct {
	name string
	ends [2]int64
}

// rangeStatement derives values from ones of known range, and compares each with numbers at its ends.
func (g *generator) rangeStatement() string {
	text, first := g.rangedValue()
	second, other := g.rangedValue()
	text += second
	values := []ranged{first, other}
	for range 2 + g.IntN(4) {
		statement, v := g.derived(values[len(values)-1-g.IntN(2)], pick(g.Rand, values...))
		text += statement
		values = append(values, v)
	}
	for _, v := range values {
		text += g.mix(v.name, tInt64)
		if g.chance(60) {
			text += g.mix(g.closeComparison(v), tBool)
		}
	}
	return "{\n" + text + "}\n"
}

// limit returns a number at which some type wraps around, or at which a square does.
func (g *generator) limit() int64 {
	return pick[int64](g.Rand, 0, 0, 0, 1<<31, 1<<31, -1<<31, 1<<32, 1<<32, -1<<32, math.MinInt64, 1<<16, 46341, 1<<30, 1<<8, 1<<15, 1<<62)
}

// rangedValue declares a value whose range follows from a mask, a clamp, a branch or a loop.
func (g *generator) rangedValue() (string, ranged) {
	least := g.limit() - int64(g.IntN(6))
	if least > math.MaxInt64-4 {
		least = math.MaxInt64 - 4
	}
	v := ranged{g.fresh("n"), [2]int64{least, least + 3}}
	w := words{"v": v.name, "least": least, "most": least + 3, "x": g.expr(tInt64, 0), "hint": g.hint()}
	if g.inKernel {
		w["x"] = "(" + g.input(tInt64) + " + int64(id))"
	}
	return w.fill(pick(g.Rand,
		"$v := $x&3 + $least\n",
		"$v := $most - int64(uint64($x)>>62)\n",
		"$v := min(max($x, $least), $most)\n",
		"$v := lib.Pick[int64]($x&1 == 0, $least, $most)\n",
		"$v := $x%5 + $least\nif $v < $least || $v > $most {\n$v = $most\n}\n",
		"$v := int64($least)\n${hint}for range $x & 3 {\n$v++\n}\n",
		"$v := int64($least)\n${hint}for ; $v < $most && $v&3 != $x&7; $v++ {\n}\n",
		"$v := $x&1 + $least\n${hint}for $v < $most {\n$v += 2\n}\n",
		"$v := int64($most)\n${hint}for $v > $least && $v&3 != $x&7 {\n$v--\n}\n",
	)), v
}

// rangeOperation is a template of $x, $y, a small positive $c and a count $s, and the same in Go.
type rangeOperation struct {
	template string
	apply    func(x, y, c, s int64) int64
}

var rangeOperations = []rangeOperation{
	{"$x + $y", func(x, y, _, _ int64) int64 { return x + y }},
	{"$x - $y", func(x, y, _, _ int64) int64 { return x - y }},
	{"$x * $y", func(x, y, _, _ int64) int64 { return x * y }},
	{"$x & $y", func(x, y, _, _ int64) int64 { return x & y }},
	{"$x | $y", func(x, y, _, _ int64) int64 { return x | y }},
	{"$x ^ $y", func(x, y, _, _ int64) int64 { return x ^ y }},
	{"$x / ($y | 1)", func(x, y, _, _ int64) int64 { return x / (y | 1) }},
	{"$x % ($y | 1)", func(x, y, _, _ int64) int64 { return x % (y | 1) }},
	{"$x / lib.NonZero($y&1 - 1)", func(x, _, _, _ int64) int64 { return -x }},
	{"min($x, $y)", func(x, y, _, _ int64) int64 { return min(x, y) }},
	{"max($x, $y)", func(x, y, _, _ int64) int64 { return max(x, y) }},
	{"$x + $c", func(x, _, c, _ int64) int64 { return x + c }},
	{"$x - $c", func(x, _, c, _ int64) int64 { return x - c }},
	{"$x * $c", func(x, _, c, _ int64) int64 { return x * c }},
	{"$x * -$c", func(x, _, c, _ int64) int64 { return x * -c }},
	{"$x / $c", func(x, _, c, _ int64) int64 { return x / c }},
	{"$x % $c", func(x, _, c, _ int64) int64 { return x % c }},
	{"$x * $c / $c", func(x, _, c, _ int64) int64 { return x * c / c }},
	{"$x << $s", func(x, _, _, s int64) int64 { return x << s }},
	{"$x >> $s", func(x, _, _, s int64) int64 { return x >> s }},
	{"$x << ($y & 63)", func(x, y, _, _ int64) int64 { return x << (y & 63) }},
	{"$x >> ($y & 63)", func(x, y, _, _ int64) int64 { return x >> (y & 63) }},
	{"-$x", func(x, _, _, _ int64) int64 { return -x }},
	{"^$x", func(x, _, _, _ int64) int64 { return ^x }},
	{"int64(uint64($x) >> $s)", func(x, _, _, s int64) int64 { return int64(uint64(x) >> s) }},
	{"int64(uint64($x) / $c)", func(x, _, c, _ int64) int64 { return int64(uint64(x) / uint64(c)) }},
	{"int64(uint64($x) % uint64($y|1))", func(x, y, _, _ int64) int64 { return int64(uint64(x) % uint64(y|1)) }},
	{"int64(int32($x))", func(x, _, _, _ int64) int64 { return int64(int32(x)) }},
	{"int64(uint32($x))", func(x, _, _, _ int64) int64 { return int64(uint32(x)) }},
	{"int64(int16($x))", func(x, _, _, _ int64) int64 { return int64(int16(x)) }},
	{"int64(uint8($x))", func(x, _, _, _ int64) int64 { return int64(uint8(x)) }},
	{"int64(int32($x) + int32($y))", func(x, y, _, _ int64) int64 { return int64(int32(x) + int32(y)) }},
	{"int64(uint32($x) - uint32($y))", func(x, y, _, _ int64) int64 { return int64(uint32(x) - uint32(y)) }},
	{"int64(int32($x) * $c)", func(x, _, c, _ int64) int64 { return int64(int32(x) * int32(c)) }},
	{"int64(bits.Len64(uint64($x)))", func(x, _, _, _ int64) int64 { return int64(bits.Len64(uint64(x))) }},
	{"int64(math.Float32bits(float32($x)))", func(x, _, _, _ int64) int64 { return int64(math.Float32bits(float32(x))) }},
}

// derived declares the result of an operation, which is sometimes under a comparison that narrows its operand.
func (g *generator) derived(x, y ranged) (string, ranged) {
	op := pick(g.Rand, rangeOperations...)
	c, s := pick[int64](g.Rand, 1, 2, 2, 3, 4, 7, 1<<16), pick[int64](g.Rand, 1, 1, 2, 16, 31, 32, 33)
	flip := g.IntN(2)
	v := ranged{g.fresh("n"), [2]int64{op.apply(x.ends[0], y.ends[flip], c, s), op.apply(x.ends[1], y.ends[1-flip], c, s)}}
	value := words{"x": x.name, "y": y.name, "c": c, "s": s}.fill(op.template)
	if g.chance(30) {
		condition := pick(g.Rand, g.closeComparison(x), x.name+pick(g.Rand, " < ", " <= ", " == ")+y.name)
		return fmt.Sprintf("%s := %s\nif %s {\n%[1]s = %[4]s\n%s}\n", v.name, y.name, condition, value, g.mix(g.closeComparison(x), tBool)), v
	}
	return v.name + " := " + value + "\n", v
}

// closeComparison compares v, as any of four types, with a number within one of an end.
func (g *generator) closeComparison(v ranged) string {
	n := v.ends[g.IntN(2)] + int64(g.IntN(3)-1)
	op := pick(g.Rand, "<", "<=", ">", ">=", "==", "!=")
	bound := pick[any](g.Rand, n, n, n, uint64(n), int32(n), uint32(n))
	return fmt.Sprintf("%T(%s) %s %[1]d", bound, v.name, op)
}
