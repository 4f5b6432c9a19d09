package cluster

import (
	"fmt"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/hoist-gpu/hoist/kernels"
)

// halfEncoder writes a 16-bit float as the shortest CBOR float that has its value.
var halfEncoder = must(cbor.EncOptions{ShortestFloat: cbor.ShortestFloat16}.EncMode())

var (
	float16Type  = reflect.TypeFor[kernels.Float16]()
	bfloat16Type = reflect.TypeFor[kernels.BFloat16]()
)

func isHalf(t reflect.Type) bool { return t == float16Type || t == bfloat16Type }

func widen(half reflect.Value) float32 {
	if h, ok := reflect.TypeAssert[kernels.Float16](half); ok {
		return h.Float32()
	}
	h, _ := reflect.TypeAssert[kernels.BFloat16](half)
	return h.Float32()
}

// narrow sets a 16-bit float, and fails if that had to round.
func narrow(f float64, half reflect.Value) error {
	switch h := half.Addr().Interface().(type) {
	case *kernels.Float16:
		*h = kernels.ToFloat16(float32(f))
	case *kernels.BFloat16:
		*h = kernels.ToBFloat16(float32(f))
	}
	if float64(widen(half)) != f && !math.IsNaN(f) {
		return fmt.Errorf("%v is not a value of %v", f, half.Type())
	}
	return nil
}

func encodeHalves(list reflect.Value) ([]byte, error) {
	floats := make([]float32, list.Len())
	for i := range floats {
		floats[i] = widen(list.Index(i))
	}
	return halfEncoder.Marshal(floats)
}

func decodeHalf(data []byte, half reflect.Value) error {
	var f float64
	if err := decoder.Unmarshal(data, &f); err != nil {
		return err
	}
	return narrow(f, half)
}
