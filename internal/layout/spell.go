package layout

import (
	"fmt"
	"reflect"
	"strings"
)

// Spell writes a type out down to its numbers, as in "[]struct{X int32; Y [2]uint8}".
// The names of fields are kept, since nothing else shows that two of one type
// have changed places. The names of types are not, but a kernels.ReadOnly is marked.
//
// Manifests store the text, so it must not change. The compiler writes the same from go/types.
func Spell(t reflect.Type) string { return spell(t, false) }

func spell(t reflect.Type, inSlice bool) string {
	switch {
	case t.PkgPath() == "sync/atomic":
		// Its fields may have other names in another release of Go.
		return "atomic." + t.Name()
	case t.Kind() == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem(), inSlice))
	case t.Kind() == reflect.Slice && inSlice:
		// No compiled type has such a slice, and it may lead back to its own type.
		return t.String()
	case IsReadOnly(t):
		return "readonly []" + spell(t.Elem(), true)
	case t.Kind() == reflect.Slice:
		return "[]" + spell(t.Elem(), true)
	case t.Kind() == reflect.Struct:
		var fields []string
		for f := range t.Fields() {
			fields = append(fields, f.Name+" "+spellField(f, inSlice))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return t.Kind().String()
}

// spellField gives no type for a field that is not passed and refers to Go memory, such as _ [0]func().
func spellField(f reflect.StructField, inSlice bool) string {
	if f.Name == "_" || f.Type.Size() == 0 {
		if _, refers := describe(f.Type); refers != nil {
			return "unused"
		}
	}
	return spell(f.Type, inSlice)
}
