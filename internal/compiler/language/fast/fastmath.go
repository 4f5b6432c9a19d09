package fast

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/math32"
)

// These are the functions that Approximate can apply.
const (
	quotient = iota
	sqrt
	exp
	exp2
	log
	log2
	log10
	sin
	cos
	sincosSin
	sincosCos
)

// Approximate applies a function to each pair. Only the quotient uses the second of it.
//
//hoist:kernel fastmath unchecked
func Approximate(g kernels.Group, function int, in [][2]float32, out []float32) {
	for i := range g.Indices(len(in)) {
		out[i] = apply(function, in[i][0], in[i][1])
	}
}

func apply(function int, x, y float32) float32 {
	switch function {
	case quotient:
		return x / y
	case sqrt:
		return math32.Sqrt(x)
	case exp:
		return math32.Exp(x)
	case exp2:
		return math32.Exp2(x)
	case log:
		return math32.Log(x)
	case log2:
		return math32.Log2(x)
	case log10:
		return math32.Log10(x)
	case sin:
		return math32.Sin(x)
	case cos:
		return math32.Cos(x)
	}
	sine, cosine := math32.Sincos(x)
	if function == sincosSin {
		return sine
	}
	return cosine
}
