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
func String(g G, n int, x []int32) {
	s := "text" // want `"text"` cannot use strings
	_ = s
}

//hoist:kernel
func RangeString(g G, n int, x []int32) {
	for range "text" { // want `for` cannot use strings
	}
}

//hoist:kernel
func Channel(g G, n int, x []int32) {
	var c chan int // want `c chan` cannot use channels
	_ = c
}

//hoist:kernel
func Interface(g G, n int, x []int32) {
	_ = any(n) // want `n)` cannot use interfaces
}

//hoist:kernel
func Complex(g G, n int, x []int32) {
	_ = complex(float32(n), 1) // want `complex` cannot use complex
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
func New(g G, n int, x []int32) {
	_ = new(int) // want `new` heap allocation
}

//hoist:kernel
func Append(g G, n int, x []int32) {
	_ = append(x, 1) // want `append` heap allocation
}

//hoist:kernel
func SliceLiteral(g G, n int, x []int32) {
	_ = []int{n} // want `[]int` heap allocation
}

//hoist:kernel
func LiteralAddress(g G, n int, x []int32) {
	_ = &[2]int{} // want `&` heap allocation
}

//hoist:kernel
func Copy(g G, n int, x []int32) {
	copy(x, x[1:]) // want `copy` cannot use copy
}

//hoist:kernel
func Print(g G, n int, x []int32) {
	println(n) // want `println` cannot use println
}

//hoist:kernel
func CompareSlice(g G, n int, x []int32) {
	_ = x == nil // want `nil` cannot compare
}

//hoist:kernel
func ComparePointers(g G, n int, x []int32) {
	_ = &x[0] == &x[n] // want `&x[0]` cannot compare
}

//hoist:kernel
func NilPointer(g G, n int, x []int32) {
	var p *int
	_ = *p // want `*p` pointer is nil
}

//hoist:kernel
func MovedPointer(g G, n int, x []int32) {
	p := &x[0]
	p = &x[n] // want `p =` must keep the value
	*p = 1
}

//hoist:kernel
func MixedMemory(g G, n int, x []int32) {
	var a [4]int32
	x = a[:] // want `x =` one kind of memory
	x[0] = 1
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
func SliceOfSlices(g G, n int, x []int32) {
	a := [2][]int32{x, x}
	a[n][0] = 1 // want `a[n]` only numbers and bools
}

//hoist:kernel
func LargeCopy(g G, n int, x []int32) {
	var a [300]int8
	b := a // want `a //` the limit is 256
	_ = b
}

//hoist:kernel
func LargeGroupArray(g G, n int, x []int32) {
	var a [13000]int32 // want `a [` outside item loops may take 49152 bytes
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
