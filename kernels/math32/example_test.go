package math32_test

import (
	"fmt"
	"math"

	"github.com/hoist-gpu/hoist/kernels/math32"
)

// A function like normal runs on the CPU as it is, and a kernel can call it.
func Example() {
	for _, x := range []float32{-5, 0, 1.96} {
		density, below := normal(x)
		fmt.Printf("%5.2f: density %.4g, probability below %.4g\n", x, density, below)
	}
	// Output:
	// -5.00: density 1.487e-06, probability below 2.867e-07
	//  0.00: density 0.3989, probability below 0.5
	//  1.96: density 0.05844, probability below 0.975
}

func normal(x float32) (density, below float32) {
	return math32.Exp(-x*x/2) / (math.Sqrt2 * math.SqrtPi), math32.Erfc(-x/math.Sqrt2) / 2
}
