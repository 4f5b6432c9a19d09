package cluster

import (
	"fmt"
	"math"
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

// The CBOR library cannot see into a 16-bit float, and does not check what an
// interface holds. So encode and decode take apart the types that hold either,
// and leave all else to the library.

func encode[T any](value T) ([]byte, error) { return encodeValue(reflect.ValueOf(&value).Elem()) }

func decode[T any](data []byte) (value T, err error) {
	err = decodeValue(data, reflect.ValueOf(&value).Elem())
	return value, err
}

const null = "\xf6"

var rawType = reflect.TypeFor[cbor.RawMessage]()

func encodeValue(v reflect.Value) ([]byte, error) {
	t := v.Type()
	plan := planOf(t)
	switch {
	case plan.err != nil:
		return nil, plan.err
	case plan.plain:
		return encoder.Marshal(v.Interface())
	case isHalf(t):
		return halfEncoder.Marshal(widen(v))
	case t.Kind() == reflect.Struct:
		return encodeStruct(v, plan)
	case t.Kind() != reflect.Array && v.IsNil():
		return []byte(null), nil
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.Interface:
		return encodeValue(v.Elem())
	case t.Kind() == reflect.Map:
		return encodeMap(v)
	case isHalf(t.Elem()):
		return encodeHalves(v)
	}
	return encodeList(v)
}

func decodeValue(data []byte, v reflect.Value) error {
	t := v.Type()
	plan := planOf(t)
	switch {
	case plan.plain, t.Kind() == reflect.Interface:
		return decoder.Unmarshal(data, v.Addr().Interface())
	case string(data) == null:
		return nil
	case isHalf(t):
		return decodeHalf(data, v)
	case t.Kind() == reflect.Struct:
		return decodeStruct(data, v, plan)
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		return decodeValue(data, v.Elem())
	case t.Kind() == reflect.Map:
		return decodeMap(data, v)
	case isHalf(t.Elem()):
		return decodeList(data, v, narrow)
	}
	return decodeList(data, v, func(part cbor.RawMessage, v reflect.Value) error { return decodeValue(part, v) })
}

func encodeList(v reflect.Value) (_ []byte, err error) {
	parts := make([]cbor.RawMessage, v.Len())
	for i := range parts {
		parts[i], err = encodeValue(v.Index(i))
		if err != nil {
			return nil, err
		}
	}
	return encoder.Marshal(parts)
}

// decodeList fills a slice or an array, whose elements it first decodes as Part.
func decodeList[Part any](data []byte, v reflect.Value, set func(Part, reflect.Value) error) error {
	var parts []Part
	if err := decoder.Unmarshal(data, &parts); err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(parts), len(parts)))
	}
	if v.Len() != len(parts) {
		return fmt.Errorf("%d elements do not fit %v", len(parts), v.Type())
	}
	for i, part := range parts {
		if err := set(part, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func encodeMap(v reflect.Value) ([]byte, error) {
	parts := reflect.MakeMap(reflect.MapOf(v.Type().Key(), rawType))
	for key, value := range v.Seq2() {
		if key.Kind() == reflect.Interface && !key.IsNil() {
			if err := checkKey(key.Elem().Type()); err != nil {
				return nil, err
			}
		}
		part, err := encodeValue(value)
		if err != nil {
			return nil, err
		}
		parts.SetMapIndex(key, reflect.ValueOf(cbor.RawMessage(part)))
	}
	return encoder.Marshal(parts.Interface())
}

func decodeMap(data []byte, v reflect.Value) error {
	parts := reflect.New(reflect.MapOf(v.Type().Key(), rawType))
	if err := decoder.Unmarshal(data, parts.Interface()); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, part := range parts.Elem().Seq2() {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := decodeValue(part.Bytes(), value); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func encodeStruct(v reflect.Value, plan *plan) ([]byte, error) {
	parts := reflect.New(plan.standIn).Elem()
	for i, field := range plan.fields {
		// The error means that an embedded pointer is nil.
		value, err := v.FieldByIndexErr(field.Index)
		if err != nil || field.omitsZero() && value.IsZero() {
			continue
		}
		part, err := encodeValue(value)
		if err != nil {
			return nil, err
		}
		parts.Field(i).Set(reflect.ValueOf(new(cbor.RawMessage(part))))
	}
	return encoder.Marshal(parts.Interface())
}

func decodeStruct(data []byte, v reflect.Value, plan *plan) error {
	parts := reflect.New(plan.standIn)
	if err := decoder.Unmarshal(data, parts.Interface()); err != nil {
		return fmt.Errorf("%v: %w", v.Type(), err)
	}
	for i, field := range plan.fields {
		part := parts.Elem().Field(i)
		if part.IsNil() {
			continue
		}
		if err := decodeValue(part.Elem().Bytes(), reach(v, field.Index)); err != nil {
			return fmt.Errorf("%v.%s: %w", v.Type(), field.Name, err)
		}
	}
	return nil
}

// reach returns a nested field, and allocates the embedded structs on the way to it.
func reach(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v
}
