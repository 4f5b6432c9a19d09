package cluster

import (
	"cmp"
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// checkType refuses a type that holds what cannot travel, or what the encoder
// would leave out and say nothing. It adds the types that t holds to seen.
func checkType(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	if encodesItself(t) {
		return checkPromotion(t)
	}
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.Uintptr, reflect.UnsafePointer:
		return fmt.Errorf("%v cannot be encoded", t)
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return fmt.Errorf("%v cannot be decoded, since it is an interface with methods", t)
		}
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkType(t.Elem(), seen)
	case reflect.Map:
		return cmp.Or(checkType(t.Key(), seen), checkType(t.Elem(), seen))
	case reflect.Struct:
		return checkStruct(t, seen)
	}
	return nil
}

func checkStruct(t reflect.Type, seen map[reflect.Type]bool) error {
	fields, err := fieldsOf(t, nil)
	if err != nil {
		return err
	}
	keys := map[string]bool{}
	for _, f := range fields {
		if keys[f.key] {
			return fmt.Errorf("%v cannot be encoded, since two of its fields are named %s", t, f.key)
		}
		keys[f.key] = true
		if err := checkType(f.typ, seen); err != nil {
			return err
		}
	}
	return nil
}

func encodesItself(t reflect.Type) bool {
	return t == reflect.TypeFor[big.Int]() || has[cbor.Marshaler](t) || has[encoding.BinaryMarshaler](t)
}

func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}

// checkPromotion refuses a struct that may encode itself only as a field that it embeds, such as a time.Time.
func checkPromotion(t reflect.Type) error {
	if t.Kind() != reflect.Struct || t.NumField() == 1 {
		return nil
	}
	for f := range t.Fields() {
		inner := pointee(f.Type)
		if f.Anonymous && (has[cbor.Marshaler](inner) || has[encoding.BinaryMarshaler](inner) && !has[cbor.Marshaler](t)) {
			return fmt.Errorf("%v would be encoded as only the %v that it embeds: give that field a name", t, f.Type)
		}
	}
	return nil
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// A field is a part of a struct that travels, under the key that its tag or its name gives it.
type field struct {
	key string
	typ reflect.Type
}

// fieldsOf returns the fields of t and of the structs that it embeds. outer holds the structs that embed t.
func fieldsOf(t reflect.Type, outer []reflect.Type) (fields []field, err error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%v cannot be encoded, since it embeds itself", t)
	}
	for f := range t.Fields() {
		tag := cmp.Or(f.Tag.Get("cbor"), f.Tag.Get("json"))
		key, _, _ := strings.Cut(tag, ",")
		embedded := f.Anonymous && key == "" && pointee(f.Type).Kind() == reflect.Struct
		switch {
		case tag == "-", f.Name == "_", !f.IsExported() && f.Type.Size() == 0:
		case embedded && (f.IsExported() || f.Type.Kind() == reflect.Struct):
			inner, err := fieldsOf(pointee(f.Type), append(outer, t))
			if err != nil {
				return nil, err
			}
			fields = append(fields, inner...)
		case f.IsExported():
			fields = append(fields, field{cmp.Or(key, f.Name), f.Type})
		default:
			return nil, fmt.Errorf("%v cannot be encoded, since its field %s is not exported: export it, or tag it `cbor:\"-\"`", t, f.Name)
		}
	}
	return fields, nil
}
