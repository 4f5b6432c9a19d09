package lower

import (
	"go/types"
	"slices"

	"github.com/hoist-gpu/hoist/internal/compiler/ir"
	"github.com/hoist-gpu/hoist/internal/compiler/source"
)

const (
	// maxLeaves bounds a value that is copied as a whole.
	maxLeaves = 256
	// maxLength is more than the length of any slice.
	maxLength = 1 << 48
)

// sizes are those of every platform that has a GPU back end.
var sizes = types.SizesFor("gc", "amd64")

func sizeOf(t types.Type) int { return int(sizes.Sizeof(t)) }

type kind uint8

const (
	boolean kind = iota
	integer
	float
	length
	address // a part of a reference to memory

	// The rest are references.
	pointer
	sequence // the start of a slice, which its length and capacity follow
	text     // the start of a string, which its length follows
	dynamic  // an interface
	opaque   // a function, a group or an item
)

// slot is the type of a leaf, and its place in memory.
type slot struct {
	kind         kind
	signed       bool
	size, offset int
	space        ir.Type // of an address
}

var (
	boolSlot   = slot{kind: boolean, size: 1}
	byteSlot   = slot{kind: integer, size: 1}
	intSlot    = slot{kind: integer, signed: true, size: 8}
	lengthSlot = slot{kind: length, signed: true, size: 8}
)

func (s slot) isReference() bool { return s.kind >= pointer }

func integerOf(size int) ir.Type {
	if size == 8 {
		return ir.I64
	}
	return ir.I32
}

// width returns the leaves of the value that starts with s.
func (s slot) width() int {
	switch s.kind {
	case sequence:
		return 3
	case text:
		return 2
	}
	return 1
}

// irType returns that of a number, or of a reference's tag.
func (s slot) irType() ir.Type {
	switch {
	case s.kind == address:
		return s.space
	case s.kind == boolean:
		return ir.Bool
	case s.kind == float && s.size == 4:
		return ir.F32
	case s.kind == float:
		return ir.F64
	}
	return integerOf(s.size)
}

// most returns the bound of the slot's values, or 0 if it has none.
func (s slot) most() uint64 {
	switch {
	case s.kind == length:
		return maxLength
	case s.kind == integer && !s.signed && s.size < 4:
		return 1<<(8*s.size) - 1
	}
	return 0
}

func word(n int) *ir.Value { return ir.Word(n) }

func isHandle(t types.Type) bool {
	return source.IsOfKernels(t, "Group") || source.IsOfKernels(t, "Item") || source.IsOfKernels(t, "ItemVar")
}

func hasInfo(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isString(t types.Type) bool  { return hasInfo(t, types.IsString) }
func isComplex(t types.Type) bool { return hasInfo(t, types.IsComplex) }

func (l *lowerer) show(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == l.Root.Types {
			return ""
		}
		return p.Name()
	})
}

// count returns the number of t's leaves, and refuses a type that kernels cannot have.
func (l *lowerer) count(t types.Type) int {
	if isHandle(t) {
		return 1
	}
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		l.refuse("a type that is declared in a generic function cannot use its type parameters: move it out")
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return 3
	case *types.Pointer, *types.Signature, *types.Interface:
		return 1
	case *types.Array:
		return int(min(u.Len(), 1<<30)) * min(l.count(u.Elem()), 1<<30)
	case *types.Struct:
		first, _ := l.field(u, u.NumFields())
		return first
	}
	if isString(t) || isComplex(t) {
		return 2
	}
	l.scalar(t)
	return 1
}

// field returns the first leaf of a field, and their number. A blank field has none.
func (l *lowerer) field(s *types.Struct, index int) (first, count int) {
	for i := range min(index+1, s.NumFields()) {
		n := 0
		if s.Field(i).Name() != "_" {
			n = l.count(s.Field(i).Type())
		}
		if i == index {
			return first, n
		}
		first += n
	}
	return first, 0
}

func offsetOf(s *types.Struct, index int) int {
	return int(sizes.Offsetsof(slices.Collect(s.Fields()))[index])
}

// scalar refuses all but booleans, integers and floats.
func (l *lowerer) scalar(t types.Type) slot {
	what := "values of this type"
	switch u := types.Default(t).Underlying().(type) {
	case *types.Map:
		what = "maps"
	case *types.Chan:
		what = "channels"
	case *types.Basic:
		switch info := u.Info(); {
		case u.Kind() == types.Invalid:
			l.refuse("a type that is used here has an error: go vet shows it")
		case info&types.IsBoolean != 0:
			return boolSlot
		case info&types.IsInteger != 0:
			return slot{kind: integer, signed: info&types.IsUnsigned == 0, size: sizeOf(u)}
		case info&types.IsFloat != 0:
			return slot{kind: float, size: sizeOf(u)}
		case u.Kind() == types.UnsafePointer:
			what = "unsafe pointers"
		}
	}
	l.refuse("a kernel cannot use %s (%s)", what, l.show(types.Default(t)))
	return slot{}
}

// slots lists the leaves of a value that is about to be copied.
func (l *lowerer) slots(t types.Type) []slot {
	switch n := l.count(t); {
	case n <= maxLeaves:
	case !plain(t):
		l.refuse("a %s holds references, so it must be in registers, and it takes %d where the limit is %d: keep its large arrays apart from its references", l.show(t), n, maxLeaves)
	default:
		l.refuse("this copies all %d numbers of a %s, and the limit is %d: use its elements, a slice of it or a pointer", n, l.show(t), maxLeaves)
	}
	return l.appendSlots(nil, t, 0)
}

func (l *lowerer) appendSlots(out []slot, t types.Type, offset int) []slot {
	if isHandle(t) {
		return append(out, slot{kind: opaque})
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return append(out, slot{kind: sequence}, lengthSlot, lengthSlot)
	case *types.Pointer:
		return append(out, slot{kind: pointer})
	case *types.Signature:
		return append(out, slot{kind: opaque})
	case *types.Interface:
		return append(out, slot{kind: dynamic})
	case *types.Array:
		for i := 0; i < int(u.Len()) && l.count(u.Elem()) > 0; i++ {
			out = l.appendSlots(out, u.Elem(), offset+i*sizeOf(u.Elem()))
		}
		return out
	case *types.Struct:
		for i := range u.NumFields() {
			if u.Field(i).Name() != "_" {
				out = l.appendSlots(out, u.Field(i).Type(), offset+offsetOf(u, i))
			}
		}
		return out
	}
	if isString(t) {
		return append(out, slot{kind: text}, lengthSlot)
	}
	if isComplex(t) {
		half := sizeOf(types.Default(t)) / 2
		return append(out, slot{kind: float, size: half, offset: offset}, slot{kind: float, size: half, offset: offset + half})
	}
	s := l.scalar(t)
	s.offset = offset
	return append(out, s)
}

// needPlain refuses a type that cannot be in a device's memory.
func (l *lowerer) needPlain(t types.Type, what string) {
	l.count(t)
	if !plain(t) {
		l.refuse("%s can hold only numbers and bools, and %s holds more: use an array, or pass a slice as a parameter of its own", what, l.show(t))
	}
}

func plain(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Info()&(types.IsBoolean|types.IsNumeric) != 0
	case *types.Array:
		return plain(u.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !plain(f.Type()) })
	}
	return false
}
