package layout

import (
	"errors"
	"fmt"

	"github.com/hoist-gpu/hoist/images"
)

// ErrDiffers is the result of Match where the two types' names say it all.
var ErrDiffers = errors.New("the types differ")

// Match says why a value of the Go type got cannot stand for one of want.
// An array of bytes stands for any struct or vector of its size, since Go has
// no type with the layout of a packed struct.
func Match(got, want *images.Type) error {
	if want.Kind == images.Bits && got.Size == want.Size {
		return nil
	}
	if !isAggregate(got) && !isAggregate(want) {
		if want.Kind == images.Pointer || !sameScalar(got, want) {
			return ErrDiffers
		}
		return nil
	}
	if got.Size != want.Size {
		return fmt.Errorf("%d bytes are not %d", got.Size, want.Size)
	}
	if isAggregate(want) && isBytes(got) {
		return nil
	}
	// Every field of ours must be one of theirs. So must each of theirs be one
	// of ours, except bytes, which is how compilers spell padding.
	var err error
	walk(got, 0, func(offset int, g *images.Type) bool {
		if w, at := scalarAt(want, offset); w == nil {
			err = fmt.Errorf("its %s at offset %d lies in padding: name a padding field _", g, offset)
		} else if w.Kind != images.Bits && (at != offset || !sameScalar(g, w)) {
			err = fmt.Errorf("it has %s at offset %d, where there must be %s at offset %d", g, offset, w, at)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	walk(want, 0, func(offset int, w *images.Type) bool {
		if g, _ := scalarAt(got, offset); g == nil && w.Size > 1 && w.Kind != images.Bits {
			err = fmt.Errorf("it has nothing at offset %d, where there must be %s", offset, w)
		}
		return err == nil
	})
	return err
}

// MatchElem says why memory that holds got cannot stand for memory that holds
// want. Kernels cast pointers, and compilers guess what those point to, so it
// refuses only one kind of number for another, and never bytes.
func MatchElem(got, want *images.Type) error {
	g, w := number(got), number(want)
	if g == nil || w == nil || g.Size == 1 || w.Size == 1 || sameScalar(g, w) {
		return nil
	}
	return ErrDiffers
}

// number returns the scalar that t is, or is an array of.
func number(t *images.Type) *images.Type {
	for t != nil && t.Kind == images.Array {
		t = t.Elem
	}
	if t == nil || t.Kind != images.Int && t.Kind != images.Float {
		return nil
	}
	return t
}

func isAggregate(t *images.Type) bool { return t.Kind == images.Array || t.Kind == images.Struct }

func isBytes(t *images.Type) bool {
	return t.Kind == images.Array && t.Elem.Kind == images.Int && t.Elem.Size == 1
}

// sameScalar lets an integer carry what Go has no type for: a half-precision
// number, or a device address inside a struct.
func sameScalar(got, want *images.Type) bool {
	carried := want.Kind == images.Pointer || want.Kind == images.Float && want.Size == 2
	return got.Size == want.Size && (got.Kind == want.Kind || carried && got.Kind == images.Int)
}

// walk visits the scalars of t, which lies at offset, until visit returns false.
func walk(t *images.Type, offset int, visit func(int, *images.Type) bool) bool {
	switch {
	case t.Size == 0:
	case t.Kind == images.Array:
		for i := range t.Len {
			if !walk(t.Elem, offset+i*t.Elem.Size, visit) {
				return false
			}
		}
	case t.Kind == images.Struct:
		for _, f := range t.Fields {
			if !walk(f.Type, offset+f.Offset, visit) {
				return false
			}
		}
	default:
		return visit(offset, t)
	}
	return true
}

// scalarAt returns the scalar that covers offset, and where it starts. A
// vector of three counts as one of four.
func scalarAt(t *images.Type, offset int) (*images.Type, int) {
	inner, start := (*images.Type)(nil), 0
	switch t.Kind {
	case images.Array:
		if t.Elem.Size > 0 {
			inner, start = t.Elem, offset-offset%t.Elem.Size
		}
	case images.Struct:
		for _, f := range t.Fields {
			if f.Offset <= offset && offset < f.Offset+f.Type.Size {
				inner, start = f.Type, f.Offset
			}
		}
	default:
		return t, 0
	}
	if inner == nil {
		return nil, 0
	}
	scalar, at := scalarAt(inner, offset-start)
	return scalar, start + at
}
