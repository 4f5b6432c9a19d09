// Package refused has kernels that the compiler must refuse. A comment gives
// the text at which the error points, and a part of its reason.
package refused

import (
	"unsafe"

	"github.com/hoist-gpu/hoist/kernels"
)

type G = kernels.Group

type item kernels.Item

//hoist:kernel
func Map(g G, n int, x []int32) {
	var m map[int]int // want `m map` cannot use maps
	_ = m
}

//hoist:kernel
func Channel(g G, n int, x []int32) {
	var c chan int // want `c chan` cannot use channels
	_ = c
}

//hoist:kernel
func Unsafe(g G, n int, x []int32) {
	_ = unsafe.Pointer(&n) // want `unsafe` cannot use unsafe pointers
}

//hoist:kernel
func Make(g G, n int, x []int32) {
	_ = make([]int, n) // want `make` heap allocation
}

//hoist:kernel
func Append(g G, n int, x []int32) {
	_ = append(x, 1) // want `append` heap allocation
}

//hoist:kernel
func EscapingSlice(g G, n int, x []int32) {
	var s []int
	for range n {
		var a [4]int
		s = a[:] // want `s =` outlive the loop iteration
	}
	_ = s
}

//hoist:kernel
func EscapingLoopVariable(g G, n int, x []int32) {
	for a, s := [2]int{}, []int(nil); a[0] < n; a[0]++ {
		s = a[:] // want `s =` outlive the loop iteration
		_ = s
	}
}

//hoist:kernel
func LargeCopy(g G, n int, x []int32) {
	var a [300]int8
	b := a // want `a //` the limit is 256
	_ = b
}

//hoist:kernel
func LargeGroupArray(g G, n int, x []int32) {
	var a [66000]int32 // want `a [` outside item loops may take 262144 bytes
	a[n] = 1
}

//hoist:kernel
func LargeItemArray(g G, n int, x []int32) {
	for range g.Items() {
		var a [5000]int32 // want `a [` inside item loops may take 16384 bytes
		a[n] = 1
	}
}

//hoist:kernel
func ZeroItem(g G, n int, x []int32) {
	_ = kernels.Item{}.Global() // want `kernels` zero Group or Item
}

//hoist:kernel
func ConvertedItem(g G, n int, x []int32) {
	for it := range g.Items() {
		_ = item(it) // want `item(` cannot convert
	}
}

//hoist:kernel
func TypeError(g G, n int, x []int32) {
	x[0] = n // want `n //` cannot use n
}

//hoist:kernel
func BrokenConstant(g G, n int, x []int32) {
	_ = broken // want `broken` go vet shows
}

const broken = undefined

//hoist:kernel
func NoGroup(n int) {} // want `NoGroup` takes a kernels.Group first

//hoist:kernel
func Result(g G) int { return 0 } // want `Result` has no result

//hoist:kernel
func Variadic(g G, x ...int) {} // want `Variadic` is not variadic

//hoist:kernel
func PointerParameter(g G, p *int) {} // want `p *` only numbers and bools

//hoist:kernel
func NestedSlices(g G, x [][]int) {} // want `x [` only numbers and bools

//hoist:kernel
func EmptyParameter(g G, e struct{}) {} // want `e struct` has no size

//hoist:kernel
func LargeParameter(g G, a [200]int64) {} // want `a [` more than 1024 bytes
