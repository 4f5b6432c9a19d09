// Package parameters has kernels whose parameters the compiler must refuse, or what they do with them.
package parameters

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/kernels"
)

type (
	G     = kernels.Group
	Fixed = kernels.ReadOnly[int32]
)

type holding[T any] struct {
	Data  []int32
	Inner struct{ Field T }
}

//hoist:kernel
func Pointer(g G, h holding[*int32]) {} // want `h h` the field h.Inner is a struct{Field *int32}

//hoist:kernel
func Rows(g G, h holding[[][]int32]) {} // want `h h` the field h.Inner.Field is a [][]int32

//hoist:kernel
func NoSize(g G, h holding[[]struct{}]) {} // want `h h` the field h.Inner.Field is a []struct{}

//hoist:kernel
func ArrayOfSlices(g G, h holding[[2][]int32]) {} // want `h h` which a launch cannot pass

//hoist:kernel
func Numerous(g G, h struct { // want `h s` the limit is 256
	Data []int32
	A, B [200]uint8
}) {
}

//hoist:kernel types=int32,string
func OneInstance[T any](g G, x []T) {} // want `x [` a slice's element can hold only numbers

//hoist:kernel
func Assign(g G, x Fixed) {
	for it := range g.Items() {
		x[it.Global()] = 1 // want `x[` this may write to x, which is a kernels.ReadOnly
	}
}

//hoist:kernel unchecked
func ForTheGroup(g G, h holding[Fixed]) {
	h.Inner.Field[0]++ // want `h.` may write to h.Inner.Field
}

func set(s []int32) {
	s[0] = 1 // want `s[` may write to x
}

//hoist:kernel
func InAHelper(g G, x Fixed, y []int32) {
	set(y)
	set(x[1:])
}

//hoist:kernel
func Either(g G, x Fixed, y []int32, n int) {
	p := &y[0]
	for range n {
		*p = 1 // want `*p` may write to x
		p = &x[0]
	}
}

//hoist:kernel
func Clear(g G, x Fixed) {
	clear(x) // want `clear` may write to x
}

//hoist:kernel
func Copy(g G, x, y Fixed) {
	copy(y, x) // want `copy` may write to y
}

//hoist:kernel
func Atomic(g G, x Fixed) {
	for range g.Items() {
		atomic.AddInt32(&x[0], 1) // want `atomic` may write to x
	}
}

//hoist:kernel
func AtomicStore(g G, x kernels.ReadOnly[atomic.Int64]) {
	x[0].Store(0) // want `x[` may write to x
}

//hoist:kernel
func AtomicOfFloats(g G, x kernels.ReadOnly[float32]) {
	for range g.Items() {
		kernels.AtomicMin(&x[0], 1) // want `kernels` may write to x
	}
}

//hoist:kernel
func PerItem(g G, v kernels.ItemVar[int32]) {} // want `v k` can hold only numbers and bools
