package cluster

import (
	"cmp"
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// A plan says how the values of a type travel.
type plan struct {
	// err says why they cannot, if that is so.
	err error
	// plain reports that the type holds no 16-bit float and no interface.
	plain bool
	// For a struct that is not plain, standIn has an encoded value under the key of each of fields.
	fields  []field
	standIn reflect.Type
}

// plans has a *plan for each reflect.Type that has been asked about.
var plans sync.Map

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	seen := map[reflect.Type]bool{}
	p := &plan{err: checkType(t, seen), plain: true}
	for part := range seen {
		if isHalf(part) || part.Kind() == reflect.Interface {
			p.plain = false
		}
	}
	if p.err == nil && !p.plain && t.Kind() == reflect.Struct && !isHalf(t) {
		p.fields = must(fieldsOf(t, nil))
		p.standIn = standInFor(t, p.fields)
	}
	plans.Store(t, p)
	return p
}

// checkType refuses a type that holds what cannot travel, or what the encoder
// would leave out and say nothing. It adds the types that t holds to seen.
func checkType(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	if isHalf(t) {
		return nil
	}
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
		if holdsHalf(t.Key()) {
			return fmt.Errorf("%v cannot be encoded, since its keys hold 16-bit floats", t)
		}
		return cmp.Or(checkType(t.Key(), seen), checkType(t.Elem(), seen))
	case reflect.Struct:
		return checkStruct(t, seen)
	}
	return nil
}

// holdsHalf reports whether a comparable type has a 16-bit float in its own memory.
func holdsHalf(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return holdsHalf(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	return isHalf(t) || slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return holdsHalf(f.Type) })
}

// checkKey refuses what an interface holds as the key of a map, unless the CBOR library can encode that by itself.
func checkKey(t reflect.Type) error {
	if p := planOf(t); p.err != nil || !p.plain {
		return fmt.Errorf("%v cannot be encoded as the key of a map", t)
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
		if err := checkType(f.Type, seen); err != nil {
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

// A field is a part of a struct that travels. Its key and its options are those of its tag.
type field struct {
	reflect.StructField
	key, options string
}

func (f field) omitsZero() bool {
	return strings.Contains(f.options, "omitempty") || strings.Contains(f.options, "omitzero")
}

// fieldsOf returns the fields of t and of the structs that it embeds. outer holds the structs that embed t.
func fieldsOf(t reflect.Type, outer []reflect.Type) (fields []field, err error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%v cannot be encoded, since it embeds itself", t)
	}
	for f := range t.Fields() {
		tag := cmp.Or(f.Tag.Get("cbor"), f.Tag.Get("json"))
		key, options, _ := strings.Cut(tag, ",")
		embedded := f.Anonymous && key == "" && pointee(f.Type).Kind() == reflect.Struct
		switch {
		case tag == "-", f.Name == "_", !f.IsExported() && f.Type.Size() == 0:
		case embedded && (f.IsExported() || f.Type.Kind() == reflect.Struct):
			inner, err := fieldsOf(pointee(f.Type), append(outer, t))
			if err != nil {
				return nil, err
			}
			for _, part := range inner {
				part.Index = slices.Concat(f.Index, part.Index)
				fields = append(fields, part)
			}
		case f.IsExported():
			fields = append(fields, field{f, cmp.Or(key, f.Name), options})
		default:
			return nil, fmt.Errorf("%v cannot be encoded, since its field %s is not exported: export it, or tag it `cbor:\"-\"`", t, f.Name)
		}
	}
	return fields, nil
}

func standInFor(t reflect.Type, fields []field) reflect.Type {
	var parts []reflect.StructField
	for i, f := range fields {
		tag := reflect.StructTag("cbor:" + strconv.Quote(f.key+","+f.options))
		parts = append(parts, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.PointerTo(rawType), Tag: tag})
	}
	// A blank field carries the options of the whole struct.
	if blank, ok := t.FieldByName("_"); ok {
		parts = append(parts, reflect.StructField{Name: "_", PkgPath: blank.PkgPath, Type: reflect.TypeFor[struct{}](), Tag: blank.Tag})
	}
	return reflect.StructOf(parts)
}
