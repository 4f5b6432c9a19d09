// Package large has a kernel with two variables that a launch provides.
package large

import "github.com/hoist-gpu/hoist/kernels"

//hoist:kernel group=1
func Large(g kernels.Group, x []int64) {
	var a [50001]uint8
	var b [50000]uint8
	a[x[0]] = 1
	b[x[1]] = 1
	x[0] = int64(a[x[2]] + b[x[3]])
}
