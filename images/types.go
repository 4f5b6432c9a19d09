package images

import (
	"fmt"
	"strings"
)

func scalarType(kind Kind, size int) *Type { return &Type{Kind: kind, Size: size, Align: size} }

func pointerType(kind Kind) *Type { return scalarType(kind, 8) }

func opaqueType() *Type { return &Type{Kind: Opaque, Align: 1} }

// bitsType guesses the alignment from the size, for images that record none.
func bitsType(size int) *Type {
	return &Type{Kind: Bits, Size: size, Align: max(1, min(size&-size, 8))}
}

func alignUp[T int | uint64](n, align T) T { return (n + align - 1) / align * align }

// typeStringLimit is the length after which String leaves parts out.
const typeStringLimit = 60

// String spells the type much as Go would: float32, *int32, local *float32,
// [4]float32, struct{int8, float64}, or 4 bytes. A long one is cut short.
func (t *Type) String() string {
	var b strings.Builder
	t.write(&b)
	return b.String()
}

func (t *Type) write(b *strings.Builder) {
	if t == nil {
		b.WriteString("unknown")
		return
	}
	if b.Len() > typeStringLimit {
		b.WriteString("...")
		return
	}
	switch t.Kind {
	case Int, Float:
		fmt.Fprintf(b, "%s%d", t.Kind, 8*t.Size)
	case Pointer, Local:
		if t.Kind == Local {
			b.WriteString("local ")
		}
		if t.Elem == nil || t.Elem.Kind == Bits && t.Elem.Size == 0 {
			b.WriteString("pointer")
			return
		}
		b.WriteByte('*')
		t.Elem.write(b)
	case Array:
		fmt.Fprintf(b, "[%d]", t.Len)
		t.Elem.write(b)
	case Struct:
		t.writeFields(b)
	case Bits:
		fmt.Fprintf(b, "%d byte", t.Size)
		if t.Size != 1 {
			b.WriteByte('s')
		}
	default:
		b.WriteString(string(t.Kind))
	}
}

func (t *Type) writeFields(b *strings.Builder) {
	b.WriteString("struct{")
	for i, f := range t.Fields {
		if i > 0 {
			b.WriteString(", ")
		}
		full := b.Len() > typeStringLimit
		f.Type.write(b)
		if full {
			break
		}
	}
	b.WriteByte('}')
}

// String gives the signature, as in "saxpy(a float32, x *float32)".
// Parameters have names only if the image records them.
func (k Kernel) String() string {
	params := make([]string, len(k.Params))
	for i, p := range k.Params {
		params[i] = strings.TrimPrefix(p.Name+" "+p.Type.String(), " ")
	}
	return k.Name + "(" + strings.Join(params, ", ") + ")"
}
