package separate

import "github.com/hoist-gpu/hoist/kernels"

//hoist:global
var Total int32

var squares = [4]int32{0, 1, 4, 9}

//hoist:kernel
func Count(g kernels.Group) { kernels.AtomicAdd(&Total, 1) }

//hoist:kernel separate types=int32,float64
func Square[T int32 | float64](g kernels.Group, x []T) {
	for i := range g.Indices(len(x)) {
		x[i] = T(squares[i%4])
	}
}
