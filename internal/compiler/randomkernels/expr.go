package randomkernels

import (
	"fmt"
	"math"
	"strings"
)

// expr returns an operand of any type but a slice. It is not a constant, which
// Go would refuse to overflow, and changes nothing, so no order of evaluation matters.
func (g *generator) expr(t *typ, depth int) string {
	switch {
	case depth <= 0 || g.chance(12):
		return g.leaf(t, depth)
	case g.chance(12):
		if call := g.pureCall(t, depth-1); call != "" {
			return call
		}
	case g.chance(15):
		if text := g.featureOperand(t, depth-1); text != "" {
			return text
		}
	case g.chance(4):
		return fmt.Sprintf("lib.Pick(%s, %s, %s)", g.expr(tBool, depth-1), g.expr(t, depth-1), g.operand(t, depth-1))
	}
	switch t.kind {
	case boolean:
		return g.condition(depth - 1)
	case integer:
		return g.integer(t, depth-1)
	case float:
		return g.float(t, depth-1)
	case complexNumber:
		return g.complexNumber(t, depth-1)
	}
	return g.leaf(t, depth)
}

// operand may be a constant.
func (g *generator) operand(t *typ, depth int) string {
	if t.isNumber() && g.chance(35) {
		return g.constant(t, false)
	}
	return g.expr(t, depth)
}

// pair returns two operands, of which at most one is a constant.
func (g *generator) pair(t *typ, depth int) (x, y string) {
	if x, y = g.expr(t, depth), g.operand(t, depth); g.chance(25) {
		return y, x
	}
	return x, y
}

func (g *generator) leaf(t *typ, depth int) string {
	if p := g.place(t.is, false, depth); p.typ != nil && g.chance(85) && (t.isScalar() || g.chance(60)) {
		return p.name
	}
	switch {
	case !t.isScalar():
		return g.literal(t, depth-1)
	case t.kind != boolean && g.chance(25):
		return "lib.Same(" + g.constant(t, false) + ")"
	case g.inKernel && g.chance(60):
		return g.input(t)
	}
	from := g.place(func(t *typ) bool { return t.kind == integer }, false, -1).name
	if t.kind == boolean {
		return fmt.Sprintf("(%s&%d != 0)", from, 1<<g.IntN(3))
	}
	return t.ofInteger(from)
}

// input reads an edge value that differs between items.
func (g *generator) input(t *typ) string {
	at := fmt.Sprintf("(id*%d+%d)&%d", 1+2*g.IntN(8), g.IntN(inputsOfKind), inputsOfKind-1)
	switch t {
	case tBool:
		return "(in[" + at + "]&1 != 0)"
	case tComplex64, tComplex128:
		return "complex(" + g.input(t.component()) + ", " + g.input(t.component()) + ")"
	case tFloat32:
		return fmt.Sprintf("math.Float32frombits(uint32(in[%d+%s]))", inputsOfKind, at)
	case tFloat64:
		return fmt.Sprintf("math.Float64frombits(in[%d+%s])", 2*inputsOfKind, at)
	}
	return t.of("in[" + at + "]")
}

func (g *generator) literal(t *typ, depth int) string {
	var parts []string
	for i := range max(t.length, len(t.fields)) {
		switch {
		case g.chance(35):
		case t.kind == array:
			parts = append(parts, fmt.Sprintf("%d: %s", i, g.operand(t.elem, min(depth, 0))))
		default:
			parts = append(parts, fmt.Sprintf("F%d: %s", i, g.operand(t.fields[i], min(depth, 0))))
		}
	}
	return "(" + t.name + "{" + strings.Join(parts, ", ") + "})"
}

func (g *generator) condition(depth int) string {
	switch n := g.IntN(10); {
	case n < 2:
		return "(" + g.expr(tBool, depth) + pick(g.Rand, " && ", " || ") + g.expr(tBool, depth) + ")"
	case n < 3:
		return "(!" + g.expr(tBool, depth) + ")"
	}
	t, op := g.scalarType(), pick(g.Rand, " == ", " != ")
	if g.chance(15) {
		t = g.anyType()
	}
	if (t.kind == integer || t.kind == float) && g.chance(80) {
		op = pick(g.Rand, " < ", " <= ", " > ", " >= ")
	}
	x, y := g.pair(t, depth)
	return "(" + x + op + y + ")"
}

// operator returns a binary operator of integers, and a right operand that suits it.
func (g *generator) operator(t *typ, depth int) (op, right string) {
	switch op = pick(g.Rand, "+", "-", "*", "&", "|", "^", "&^", "/", "%", "<<", ">>", ">>"); op {
	case "/", "%":
		return op, g.divisor(t, depth)
	case "<<", ">>":
		return op, g.shiftCount(depth)
	}
	return op, g.operand(t, depth)
}

func (g *generator) divisor(t *typ, depth int) string {
	switch {
	case g.risky():
		return g.expr(t, depth)
	case g.chance(40):
		return g.constant(t, true)
	case g.chance(50):
		return "(" + g.expr(t, depth) + " | 1)"
	}
	return "lib.NonZero(" + g.expr(t, depth) + ")"
}

func (g *generator) shiftCount(depth int) string {
	switch {
	case g.risky():
		return g.expr(g.integerType(), depth)
	case g.chance(40):
		return fmt.Sprint(pick(g.Rand, g.IntN(8), g.IntN(8), g.IntN(70), 8<<g.IntN(4)-g.IntN(2)))
	case g.chance(70):
		return fmt.Sprintf("(%s & %d)", g.expr(g.integerType(), depth), 8<<g.IntN(5)-1)
	}
	return g.expr(pick(g.Rand, unsigned...), depth)
}

func (g *generator) integer(t *typ, depth int) string {
	switch n := g.IntN(20); {
	case n < 2:
		return "(" + pick(g.Rand, "-", "^") + g.expr(t, depth) + ")"
	case n < 4:
		x, y := g.pair(t, depth)
		return pick(g.Rand, "min", "max") + "(" + x + ", " + y + ")"
	case n < 7:
		return t.of(g.expr(pick(g.Rand, integers...), depth))
	case n < 9:
		return t.of(g.bits(depth))
	case n < 11 && len(g.floats) > 0 && t != tGeneric:
		least, beyond := 0.0, math.Ldexp(1, t.bits)
		if t.signed {
			least, beyond = -beyond/2, beyond/2
		}
		return fmt.Sprintf("lib.Truncate[%s](%s, %x, %x)", t.name, g.expr(pick(g.Rand, g.floats...), depth), least, beyond)
	case n < 12:
		return "(lib.Same(" + g.constant(t, false) + ") " + pick(g.Rand, "-", "&^", "*") + " " + g.expr(t, depth) + ")"
	}
	op, right := g.operator(t, depth)
	return "(" + g.expr(t, depth) + " " + op + " " + right + ")"
}

// bits calls a function of math/bits that has one result.
func (g *generator) bits(depth int) string {
	t := pick(g.Rand, unsigned[:5]...)
	name, args := pick(g.Rand, "Len", "LeadingZeros", "TrailingZeros", "OnesCount", "Reverse", "ReverseBytes", "RotateLeft"), g.expr(t, depth)
	if name == "RotateLeft" {
		args += ", " + g.operand(tInt, depth)
	} else if name == "ReverseBytes" && t == tUint8 {
		name = "Reverse"
	}
	return "bits." + name + strings.TrimPrefix(t.name, "uint") + "(" + args + ")"
}

// float uses only operations whose result Go defines to the last bit.
func (g *generator) float(t *typ, depth int) string {
	pkg := map[*typ]string{tFloat32: "math32.", tFloat64: "math."}[t]
	switch n := g.IntN(20); {
	case g.fastMath && n >= 6 && n < 12:
		// The option makes quotients, square roots and package math32 inexact.
	case n < 1:
		return "(-" + g.expr(t, depth) + ")"
	case n < 4:
		return t.of(g.expr(g.integerType(), depth))
	case n < 6:
		return t.of(g.expr(pick(g.Rand, append(g.floats, t)...), depth))
	case n < 9:
		return pkg + pick(g.Rand, "Abs", "Floor", "Ceil", "Trunc", "RoundToEven", "Round", "Sqrt") + "(" + g.expr(t, depth) + ")"
	case n < 10:
		return fmt.Sprintf("%sFMA(%s, %s, %s)", pkg, g.expr(t, depth), g.operand(t, depth), g.operand(t, depth))
	case n < 12:
		return t.of(g.expr(t, depth) + " / " + pick(g.Rand, g.expr(t, depth), g.constant(t, true)))
	}
	x, y := g.pair(t, depth)
	// Without its conversion, a product may be fused with a sum.
	return pick(g.Rand, t.of(x+" * "+y), t.of(x+" * "+y), "("+x+" + "+y+")", "("+x+" - "+y+")", pick(g.Rand, "min", "max")+"("+x+", "+y+")")
}
