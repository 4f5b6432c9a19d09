package call

import (
	"reflect"

	"github.com/hoist-gpu/hoist/kernels"
)

// Product is a pair of types for the result and the factors of a matrix product. It is named after the factors.
type Product int

// The products. That of Float16 is a float32, and that of Int8 an int32.
const (
	Float32 Product = iota + 1
	Float64
	Float16
	Int8
)

// ProductOf refuses the call, and returns zero, unless factors of In give a result of Out.
func ProductOf[Out, In any](c *Call) Product {
	out, in := reflect.TypeFor[Out](), reflect.TypeFor[In]()
	switch {
	case out.Kind() == reflect.Float32 && in.Kind() == reflect.Float32:
		return Float32
	case out.Kind() == reflect.Float64 && in.Kind() == reflect.Float64:
		return Float64
	case out.Kind() == reflect.Float32 && in == reflect.TypeFor[kernels.Float16]():
		return Float16
	case out.Kind() == reflect.Int32 && in.Kind() == reflect.Int8:
		return Int8
	}
	c.Refuse("factors of %s cannot give a result of %s: float32 and Float16 give float32, float64 gives float64, and int8 gives int32", in, out)
	return 0
}
