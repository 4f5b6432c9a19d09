// Package testkernels holds kernels for tests, in a form for every back end.
// kernels.cl is the source of the images, and build.sh compiles it.
package testkernels

import (
	"bytes"
	_ "embed"

	"github.com/hoist-gpu/hoist/kernels"
)

var (
	//go:embed kernels.spv
	spirv []byte
	//go:embed kernels.ptx
	ptx []byte
)

// SPIRV returns a copy of the SPIR-V 1.2 image.
func SPIRV() []byte { return bytes.Clone(spirv) }

// PTX returns a copy of the image for sm_70 and later.
func PTX() []byte { return bytes.Clone(ptx) }

// Source returns both images and the Go twins. The caller may change it.
func Source() kernels.Source {
	return kernels.Source{
		Images: [][]byte{SPIRV(), PTX()},
		Funcs: map[string]any{
			"empty": empty, "saxpy": saxpy, "reduce": reduce, "matmul": matmul, "mirror": mirror,
			"padded": padded, "scalars": scalars, "places": places, "load_or": loadOr, "store": store,
			"mix_in": mixIn, "churn": churn, "spin": spin,
		},
	}
}

// Tile is the size of matmul's groups along both axes.
const Tile = 8

// Padded is the struct that the kernel padded takes by value. It has padding
// between its fields and after them.
type Padded struct {
	A uint8
	B uint64
	C uint16
	D float32
	E uint8
}

// Place is what the kernel places writes for an item, as 16 uint32s.
type Place struct {
	Global, Local, Group, Size, Count [3]uint32
	// Visits goes up by one each time that the item runs.
	Visits uint32
}
