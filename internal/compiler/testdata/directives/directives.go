// Package directives has directives that the compiler must refuse. A comment
// on a line of its own is about the line below it.
package directives

import "github.com/hoist-gpu/hoist/kernels"

type G = kernels.Group

// want `//hoist` unknown directive
//hoist:kernels
func Misspelt(G) {}

// want `//hoist` unknown option "fast"
//hoist:kernel fast
func Option(G) {}

// want `//hoist` is not a size
//hoist:kernel group=0
func Empty(G) {}

// want `//hoist` is not a size
//hoist:kernel group=64x32
func Large(G) {}

// want `//hoist` is not a size
//hoist:kernel group=2x2x2x2
func FourAxes(G) {}

// want `//hoist` is not a size
//hoist:kernel group=8x
func Unfinished(G) {}

//hoist:kernel
// want `//hoist` marked twice
//hoist:kernel unchecked
func Twice(G) {}

// want `//hoist` directly above a function
//hoist:kernel

func Apart(G) {}

type T struct{}

// want `//hoist` that is not a method
//hoist:kernel
func (T) Method(G) {}

// want `//hoist` must list its types, as in types=float32,int32
//hoist:kernel
func Generic[E any](G) {}

//hoist:kernel
func Größe(G) {} // want `Größe` in ASCII

//hoist:kernel
func _(G) {} // want `_` a name of its own

//hoist:kernel
func WARP_SZ(G) {} // want `WARP_SZ` reserves the name

// want `//hoist` above a package's variable
//hoist:global
const Constant = 1

// want `//hoist` takes no options
//hoist:global shared
var Options int

func inside() {
	// want `//hoist` above a package's variable
	//hoist:global
	var local int
	_ = local
}

// want `// hoist` no space after its slashes
// hoist:kernel
func Spaced(G) {}

// want `//hoist` registers=23 is not a number from 24 to 255
//hoist:kernel registers=23
func FewRegisters(G) {}

// want `//hoist` is not a number from 24 to 255
//hoist:kernel registers=256
func ManyRegisters(G) {}

// want `//hoist` is not a number from 24 to 255
//hoist:kernel registers
func UncountedRegisters(G) {}

// want `//hoist` is not a number from 24 to 255
//hoist:kernel registers=many
func WordyRegisters(G) {}

// want `//hoist` unknown option "fastmath=true": there are unchecked, fastmath, separate, group=SIZE, registers=N
//hoist:kernel fastmath=true
func FastMathWithValue(G) {}

// want `//hoist` directly above a for statement
//hoist:unroll
func hints(n int) {
	// want `//hoist` directly above a for statement
	//hoist:unroll
	n++

	// want `//hoist` directly above a for statement
	//hoist:unroll

	for range n {
	}

	// want `//hoist` directly above a for statement
	for range n { //hoist:unroll
		for range n {
		}
	}

	// want `//hoist` a number from 1 to 1024
	//hoist:unroll 0
	for range n {
	}

	// want `//hoist` a number from 1 to 1024
	//hoist:unroll 1025
	for range n {
	}

	// want `//hoist` a number from 1 to 1024
	//hoist:unroll n
	for range n {
	}

	// want `// hoist` no space after its slashes
	// hoist:unroll
	for range n {
	}

	// want `//hoist` directly above a for statement
	n++ //hoist:unroll
	for range n {
	}
}
