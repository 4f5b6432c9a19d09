// Package noise has a kernel that calls philox as a user's would, to test it on a device.
package noise

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/kernels/philox"
)

// Add adds a normal and a uniform draw to each element. A compiler could fuse these sums with a product inside philox.
//
//hoist:kernel types=float32,float64
func Add[T float32 | float64](g kernels.Group, x []T, seed uint64) {
	for i := range g.Indices(len(x)) {
		x[i] += philox.Normal[T](seed, uint64(i))
		x[i] += philox.Uniform[T](seed, uint64(i))
	}
}
