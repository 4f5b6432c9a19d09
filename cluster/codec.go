package cluster

import (
	"math"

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

func decode[T any](data []byte) (value T, err error) {
	err = decoder.Unmarshal(data, &value)
	return value, err
}
