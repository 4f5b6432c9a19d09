package randomkernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/hoist-gpu/hoist/internal/compiler/randomkernels/lib"
)

type kind uint8

const (
	boolean kind = iota
	integer
	float
	complexNumber
	array
	slice // which is never empty
	structure
)

// typ is a Go type. A struct's fields are named F0, F1 and so on.
type typ struct {
	name   string
	kind   kind
	bits   int
	signed bool
	host   reflect.Type
	elem   *typ
	length int
	fields []*typ
}

func scalar[T any](k kind) *typ {
	t := reflect.TypeFor[T]()
	return &typ{name: t.Name(), kind: k, bits: 8 * int(t.Size()), signed: reflect.Zero(t).CanInt(), host: t}
}

var (
	tBool                    = scalar[bool](boolean)
	tInt, tInt8, tInt16      = scalar[int](integer), scalar[int8](integer), scalar[int16](integer)
	tUint8, tUint32, tUint64 = scalar[uint8](integer), scalar[uint32](integer), scalar[uint64](integer)
	tInt32, tInt64           = scalar[int32](integer), scalar[int64](integer)
	tFloat32, tFloat64       = scalar[float32](float), scalar[float64](float)
	tUint16                  = scalar[uint16](integer)
	tComplex64, tComplex128  = scalar[complex64](complexNumber), scalar[complex128](complexNumber)
	tText                    = arrayOf(tUint8, len(lib.Text{}))
	unsigned                 = []*typ{tUint8, tUint16, tUint32, tUint64, scalar[uint](integer), scalar[uintptr](integer)}
	integers                 = append([]*typ{tInt, tInt8, tInt16, tInt32, tInt64}, unsigned...)
	tRecord                  = &typ{name: "lib.Record", kind: structure, fields: []*typ{tInt8, tUint64, arrayOf(tInt16, 3), tBool, tFloat32, tUint8}}
	// tGeneric is a type parameter. Its constants must suit every integer.
	tGeneric = &typ{name: "T", kind: integer, bits: 7}
)

func arrayOf(elem *typ, n int) *typ {
	return &typ{name: fmt.Sprintf("[%d]%s", n, elem.name), kind: array, elem: elem, length: n}
}

func sliceOf(elem *typ) *typ { return &typ{name: "[]" + elem.name, kind: slice, elem: elem} }

func (t *typ) isScalar() bool { return t.kind <= complexNumber }

func (t *typ) isNumber() bool { return t.isScalar() && t.kind != boolean }

// component returns the type of a complex number's real and imaginary parts.
func (t *typ) component() *typ {
	if t == tComplex64 {
		return tFloat32
	}
	return tFloat64
}

// holds reports whether t, or a part of it, is wanted.
func (t *typ) holds(wanted func(*typ) bool) bool {
	return wanted(t) || t.elem != nil && t.elem.holds(wanted) || slices.ContainsFunc(t.fields, func(f *typ) bool { return f.holds(wanted) })
}

// size returns the bytes that a value takes, apart from padding.
func (t *typ) size() int {
	switch t.kind {
	case array:
		return t.length * t.elem.size()
	case structure:
		size := 0
		for _, field := range t.fields {
			size += field.size()
		}
		return size
	}
	return t.bits / 8
}

func (t *typ) is(u *typ) bool { return t.name == u.name }

func (t *typ) of(operand string) string { return t.name + "(" + operand + ")" }

// ofInteger converts an integer to any type of number.
func (t *typ) ofInteger(operand string) string {
	if t.kind == complexNumber {
		return "complex(" + t.component().of(operand) + ", 1)"
	}
	return t.of(operand)
}

func (g *generator) integerType() *typ {
	if g.generic && g.chance(50) {
		return tGeneric
	}
	if g.chance(70) {
		return pick(g.Rand, g.favourites...) // so that values meet without a conversion
	}
	return pick(g.Rand, integers...)
}

func (g *generator) scalarType() *typ {
	switch {
	case g.chance(8):
		return tBool
	case g.has(Complex) && g.chance(20):
		return g.complexType()
	case len(g.floats) > 0 && g.chance(35):
		return pick(g.Rand, g.floats...)
	}
	return g.integerType()
}

func (g *generator) anyType() *typ {
	switch {
	case g.chance(20):
		return arrayOf(g.scalarType(), 1+g.IntN(5))
	case g.chance(15):
		return pick(g.Rand, g.structs...)
	case g.chance(5):
		return arrayOf(pick(g.Rand, g.structs[0], arrayOf(g.scalarType(), 2)), 2)
	}
	return g.scalarType()
}

// declareStruct adds a struct of the kernel's own, ahead of those that it may hold.
func (g *generator) declareStruct() {
	t, text := &typ{name: g.fresh(strings.ToLower(g.name) + "s"), kind: structure}, ""
	for i := range 1 + g.IntN(3) {
		t.fields = append(t.fields, g.anyType())
		text += fmt.Sprintf("F%d %s\n", i, t.fields[i].name)
	}
	g.decls += fmt.Sprintf("type %s struct {\n%s}\n\n", t.name, text)
	g.structs = append([]*typ{t}, g.structs...)
}

// edge returns bits that are likely to be near a limit of some integer type or shift.
func edge(r *rand.Rand) uint64 {
	near := r.Uint64N(3) - 1
	return pick(r, near, near, r.Uint64N(70), -r.Uint64N(9), r.Uint64(), r.Uint64()>>r.IntN(64), 1<<r.IntN(64),
		1<<pick(r, 7, 15, 31, 63)+near, 1<<pick(r, 8, 16, 24, 32, 53)+near, -(1<<pick(r, 7, 15, 31, 63))+near)
}

// floatEdge returns a number that float32 and float64 can both be rounded to.
func floatEdge(r *rand.Rand) float64 {
	return pick(r, 1.0, -1.0) * pick(r, 0, 1, 2, 0.5, 0.1, float64(r.IntN(9))+0.5, r.NormFloat64(), 300*r.Float64(), float64(edge(r)),
		math.Ldexp(r.Float64(), r.IntN(276)-149), pick(r, math.MaxFloat32, math.SmallestNonzeroFloat32, 0x1p-126))
}

// constant returns a typed constant of a numeric type.
func (g *generator) constant(t *typ, nonZero bool) string {
	if t.kind == complexNumber {
		return "complex(" + g.constant(t.component(), nonZero) + ", " + g.constant(t.component(), false) + ")"
	}
	for {
		bits, spare := edge(g.Rand), 64-t.bits
		text := fmt.Sprint(bits << spare >> spare)
		switch {
		case t == tFloat32:
			text = fmt.Sprint(float32(floatEdge(g.Rand)) + 0)
		case t == tFloat64:
			text = fmt.Sprint(floatEdge(g.Rand) + 0)
		case t.signed:
			text = fmt.Sprint(int64(bits) << spare >> spare)
		}
		if !nonZero || strings.TrimPrefix(text, "-") != "0" {
			return t.of(text)
		}
	}
}

// argument returns a value of a scalar type.
func (g *generator) argument(t *typ) any {
	var v any = edge(g.Rand)
	switch t.kind {
	case boolean:
		v = g.chance(50)
	case float:
		v = floatEdge(g.Rand)
	case complexNumber:
		v = complex(floatEdge(g.Rand), floatEdge(g.Rand))
	}
	return reflect.ValueOf(v).Convert(t.host).Interface()
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }
