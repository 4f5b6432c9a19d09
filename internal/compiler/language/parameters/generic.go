package parameters

import "github.com/hoist-gpu/hoist/kernels"

type number interface {
	~uint8 | ~int16 | ~int32 | ~int64 | ~float32
}

// Metres is a number with a name.
type Metres float32

// Pair is a generic element.
type Pair[T any] struct{ A, B T }

// Sum adds up each group's part of x.
//
//hoist:kernel group=64 types=float32,int32,byte,Metres
func Sum[T number](g kernels.Group, x kernels.ReadOnly[T], sums []T) {
	var part [64]T
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			part[it.Local()] = x[i]
		}
	}
	for half := 32; half > 0; half /= 2 {
		for it := range g.Items() {
			if i := it.Local(); i < half {
				part[i] += part[i+half]
			}
		}
	}
	sums[g.ID()] = part[0]
}

// Convert has two type parameters.
//
//hoist:kernel types=(uint8,float32),(int64,int16)
func Convert[From, To number](g kernels.Group, in []From, plus To, out []To) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			out[i] = To(in[i]) + plus
		}
	}
}

// Set takes any plain type.
//
//hoist:kernel types=[3]int16,Pair[float32],bool,kernels.Float16
func Set[T any](g kernels.Group, out []T, value T) {
	for it := range g.Items() {
		if i := it.Global(); i < len(out) {
			out[i] = value
		}
	}
}

type (
	double struct{}
	negate struct{}
)

func (double) apply(x int32) int32 { return 2 * x }
func (negate) apply(x int32) int32 { return -x }

// Apply has a type parameter that no argument has.
//
//hoist:kernel types=double,negate
func Apply[Op interface{ apply(int32) int32 }](g kernels.Group, x []int32) {
	var op Op
	for it := range g.Items() {
		if i := it.Global(); i < len(x) {
			x[i] = op.apply(x[i])
		}
	}
}
