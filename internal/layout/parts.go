package layout

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Part is a slice or a value that a launch passes by itself. A Go kernel's
// parameter is one part, unless it is a struct that [HoldsSlices].
type Part struct {
	// Field leads from the parameter to the part, as in "A.Data". It is empty for a whole parameter.
	Field  string
	Offset uintptr
	Type   reflect.Type
}

// Parts returns those of a parameter, in the order of its fields. The compiler finds the same from go/types.
func Parts(param reflect.Type) []Part { return Part{Type: param}.split() }

func (p Part) split() (parts []Part) {
	if !HoldsSlices(p.Type) {
		return []Part{p}
	}
	for _, f := range Fields(p.Type) {
		parts = append(parts, p.Inner(f).split()...)
	}
	return parts
}

// Inner returns a field of p, which is a struct.
func (p Part) Inner(f reflect.StructField) Part {
	return Part{Field: strings.TrimPrefix(p.Field+"."+f.Name, "."), Offset: p.Offset + f.Offset, Type: f.Type}
}

// In returns p's memory in a parameter that is addressable. It can be read and set even if the field is not exported.
func (p Part) In(param reflect.Value) reflect.Value {
	// The parameter's own type gave the offset and the type.
	return reflect.NewAt(p.Type, unsafe.Add(param.Addr().UnsafePointer(), p.Offset)).Elem()
}

// Fields returns those of a struct that carry something: they are not blank, and have a size.
func Fields(t reflect.Type) (fields []reflect.StructField) {
	for f := range t.Fields() {
		if f.Name != "_" && f.Type.Size() > 0 {
			fields = append(fields, f)
		}
	}
	return fields
}

// HoldsSlices reports whether t is a struct with a field that is a slice, or is such a struct.
// A kernels.ItemVar does not count, since only a kernel can make one.
func HoldsSlices(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !isOfKernels(t, "ItemVar") && slices.ContainsFunc(Fields(t), func(f reflect.StructField) bool {
		return f.Type.Kind() == reflect.Slice || HoldsSlices(f.Type)
	})
}

// IsLocalSlice reports whether t is a kernels.LocalSlice.
func IsLocalSlice(t reflect.Type) bool { return isOfKernels(t, "LocalSlice") }

// IsReadOnly reports whether t is a kernels.ReadOnly.
func IsReadOnly(t reflect.Type) bool { return isOfKernels(t, "ReadOnly") }

func isOfKernels(t reflect.Type, generic string) bool {
	return strings.HasSuffix(t.PkgPath(), "/hoist/kernels") && strings.HasPrefix(t.Name(), generic+"[")
}
