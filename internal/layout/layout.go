// Package layout compares Go types with the types that images describe.
package layout

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/hoist-gpu/hoist/images"
)

var described sync.Map // reflect.Type to *images.Type

// Of describes a Go type as an image would, or says why it cannot be copied
// to a device. Blank fields are padding.
func Of(t reflect.Type) (*images.Type, error) {
	if known, ok := described.Load(t); ok {
		return known.(*images.Type), nil
	}
	out, bad := describe(t)
	switch {
	case bad == t:
		return nil, fmt.Errorf("%s refers to Go memory, which a device cannot use", t)
	case bad != nil:
		return nil, fmt.Errorf("%s holds a %s, which refers to Go memory that a device cannot use", t, bad)
	case out.Size == 0:
		return nil, fmt.Errorf("%s has no size", t)
	}
	described.Store(t, out)
	return out, nil
}

func describe(t reflect.Type) (out *images.Type, bad reflect.Type) {
	out = &images.Type{Size: int(t.Size()), Align: t.Align()}
	switch kind := t.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Uintptr:
		out.Kind = images.Int
	case kind == reflect.Float32 || kind == reflect.Float64:
		out.Kind = images.Float
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		out.Kind, out.Len = images.Array, 2
		out.Elem = &images.Type{Kind: images.Float, Size: out.Size / 2, Align: out.Size / 2}
	case kind == reflect.Array:
		out.Kind, out.Len = images.Array, t.Len()
		out.Elem, bad = describe(t.Elem())
	case kind == reflect.Struct:
		out.Kind = images.Struct
		for f := range t.Fields() {
			field, bad := describe(f.Type)
			if bad != nil {
				return nil, bad
			}
			if f.Name != "_" && field.Size > 0 {
				out.Fields = append(out.Fields, images.Field{Offset: int(f.Offset), Type: field})
			}
		}
	default:
		bad = t
	}
	return out, bad
}

// Bytes returns the memory of s, whose element type Of accepts.
func Bytes[T any](s []T) []byte {
	// With no pointers in T, any bytes are a value that the collector ignores.
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*Size[T]())
}

// Size returns the size of T in bytes.
func Size[T any]() int {
	var zero *T
	return int(unsafe.Sizeof(*zero))
}
