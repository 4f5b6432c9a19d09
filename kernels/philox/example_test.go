package philox_test

import (
	"fmt"

	"github.com/hoist-gpu/hoist/kernels/philox"
)

// Any draw can be made without those before it.
func Example() {
	const seed = 42
	fmt.Println(philox.Uniform4[float32](seed, 0))
	fmt.Println(philox.Uniform[float32](seed, 3))
	fmt.Println(philox.Normal[float64](seed, 1_000_000_000_000))
	// Output:
	// [0.61295986 0.4685865 0.0732317 0.3408615]
	// 0.3408615
	// 0.41562613043501095
}
