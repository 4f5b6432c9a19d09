package main

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/hoist-gpu/hoist/images"
)

const numberTypes = "i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64"

var integerTypes = map[string]reflect.Type{
	"i8": reflect.TypeFor[int8](), "i16": reflect.TypeFor[int16](), "i32": reflect.TypeFor[int32](), "i64": reflect.TypeFor[int64](),
	"u8": reflect.TypeFor[uint8](), "u16": reflect.TypeFor[uint16](), "u32": reflect.TypeFor[uint32](), "u64": reflect.TypeFor[uint64](),
}

func parseNumber(kind, text string) (any, error) {
	if t := integerTypes[kind]; t != nil {
		return parseInteger(kind, t, text)
	}
	bits := map[string]int{"f16": 64, "f32": 32, "f64": 64}[kind]
	if bits == 0 {
		return nil, errUnknownArgument
	}
	x, err := strconv.ParseFloat(text, bits)
	switch {
	case errors.Is(err, strconv.ErrRange), kind == "f16" && math.Abs(x) >= halfOverflow && !math.IsInf(x, 0):
		return nil, fmt.Errorf("%s is out of the range of %s", text, kind)
	case err != nil:
		return nil, fmt.Errorf("%q is not a number such as 2.5 or 1e-3", text)
	case kind == "f16":
		return halfBits(x), nil
	case kind == "f32":
		return float32(x), nil
	}
	return x, nil
}

func parseInteger(kind string, t reflect.Type, text string) (any, error) {
	base := 10 // a leading zero does not mean octal
	if strings.HasPrefix(strings.ToLower(strings.TrimLeft(text, "+-")), "0x") {
		base = 0
	}
	n, ok := new(big.Int).SetString(text, base)
	if !ok {
		return nil, fmt.Errorf("%q is not a whole number", text)
	}
	v := reflect.New(t).Elem()
	least, most := int64(0), uint64(math.MaxUint64)>>(64-t.Bits())
	switch {
	case v.CanInt() && n.IsInt64() && !v.OverflowInt(n.Int64()):
		v.SetInt(n.Int64())
	case v.CanUint() && n.IsUint64() && !v.OverflowUint(n.Uint64()):
		v.SetUint(n.Uint64())
	default:
		if v.CanInt() {
			least, most = ^int64(most/2), most/2
		}
		return nil, fmt.Errorf("%s is out of the range of %s, %d to %d", text, kind, least, most)
	}
	return v.Interface(), nil
}

// halfOverflow is the least number that rounds to infinity in half precision.
const halfOverflow = 65520

// halfBits rounds to the nearest half-precision number.
func halfBits(x float64) uint16 {
	const infinity, nan, fractionBits, leastExponent = 0x7c00, 0x7e00, 10, -14
	sign := uint16(math.Float64bits(x)>>63) << 15
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		return nan
	case x >= halfOverflow:
		return sign | infinity
	}
	exponent := int(max(math.Logb(x), leastExponent))
	// The leading bit, and any carry from rounding, add to the exponent's field.
	significand := int(math.RoundToEven(math.Ldexp(x, fractionBits-exponent)))
	return sign | uint16((exponent-leastExponent)<<fractionBits+significand)
}

// parseBytes returns a value with the given memory, of a Go type that matches
// the fullest of the parameter's types.
func parseBytes(text string, types []*images.Type) (any, error) {
	data, err := hex.DecodeString(text)
	if bad, ok := errors.AsType[hex.InvalidByteError](err); ok {
		return nil, fmt.Errorf("%q is not a hexadecimal digit", string([]byte{byte(bad)}))
	} else if err != nil || len(data) == 0 {
		return nil, errors.New("want two hexadecimal digits for each byte")
	}
	t := bytesType(len(data))
	types = slices.DeleteFunc(slices.Clone(types), func(t *images.Type) bool { return t.Kind == images.Opaque || !valueClass.suits(t) })
	if len(types) > 0 && !slices.ContainsFunc(types, func(t *images.Type) bool { return t.Size == len(data) }) {
		return nil, fmt.Errorf("got %d bytes, want %d%s", len(data), types[0].Size,
			when(types[0].Kind != images.Bits, fmt.Sprintf(" for %s, with any padding", types[0])))
	}
	if i := slices.IndexFunc(types, func(t *images.Type) bool { return t.Size == len(data) && t.Kind != images.Bits }); i >= 0 {
		t = goType(types[i])
	}
	v := reflect.New(t)
	copy(unsafe.Slice((*byte)(v.UnsafePointer()), t.Size()), data) // t holds no pointers
	return v.Elem().Interface(), nil
}

func bytesType(n int) reflect.Type { return reflect.ArrayOf(n, reflect.TypeFor[byte]()) }

// goType returns a type of t's size, and with t's layout if Go can have that.
func goType(t *images.Type) reflect.Type {
	var made reflect.Type
	switch {
	case t.Size == 0:
	case t.Kind == images.Float && t.Size == 4:
		made = reflect.TypeFor[float32]()
	case t.Kind == images.Float && t.Size == 8:
		made = reflect.TypeFor[float64]()
	case t.Kind == images.Array:
		made = reflect.ArrayOf(t.Size/t.Elem.Size, goType(t.Elem)) // a vector of three has room for four
	case t.Kind == images.Struct:
		made = goStruct(t)
	case t.Kind != images.Bits:
		made = integerTypes[fmt.Sprint("u", 8*t.Size)]
	}
	if made == nil || int(made.Size()) != t.Size {
		return bytesType(t.Size)
	}
	return made
}

// goStruct spells out the padding. Go adds more to a packed struct, whose size is then wrong.
func goStruct(t *images.Type) reflect.Type {
	var fields []reflect.StructField
	end := 0
	padTo := func(offset int) {
		if offset > end {
			fields = append(fields, reflect.StructField{Name: "_", PkgPath: "main", Type: bytesType(offset - end)})
		}
	}
	for i, f := range t.Fields {
		if f.Type.Size > 0 {
			padTo(f.Offset)
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: goType(f.Type)})
			end = f.Offset + f.Type.Size
		}
	}
	padTo(t.Size)
	return reflect.StructOf(fields)
}
