package cluster

import (
	"encoding"
	"math"
	"math/big"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// The encoding of a value is the same in every process, since a resumed batch
// compares its inputs by their digests. Floats keep their width and their bits.
var (
	encoder = must(cbor.EncOptions{
		Sort:       cbor.SortBytewiseLexical,
		NaNConvert: cbor.NaNConvertNone,
		InfConvert: cbor.InfConvertNone,
		Time:       cbor.TimeRFC3339Nano,
	}.EncMode())
	decoder = must(cbor.DecOptions{
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
		UTF8:              cbor.UTF8DecodeInvalid,
		MaxNestedLevels:   1024,
		MaxArrayElements:  math.MaxInt32,
		MaxMapPairs:       math.MaxInt32,
	}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkType refuses a type that holds what cannot travel. The encoder would
// write a struct that exports nothing as an empty one, and say nothing.
func checkType(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || encodesItself(t) {
		return nil
	}
	seen[t] = true
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.Uintptr, reflect.UnsafePointer:
		return badArgument("%v cannot be encoded", t)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		parts = append(parts, t.Elem())
	case reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() && !leftOut(field) {
				parts = append(parts, field.Type)
			}
		}
		if len(parts) == 0 && t.Size() > 0 {
			return badArgument("%v cannot be encoded, since it exports no field", t)
		}
	}
	for _, part := range parts {
		if err := checkType(part, seen); err != nil {
			return err
		}
	}
	return nil
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return t == reflect.TypeFor[big.Int]() ||
		pointer.Implements(reflect.TypeFor[cbor.Marshaler]()) ||
		pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
}

func leftOut(field reflect.StructField) bool {
	tag := field.Tag.Get("cbor")
	return tag == "-" || tag == "" && field.Tag.Get("json") == "-"
}
