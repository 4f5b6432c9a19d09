// Package instances has lists of types that the compiler must refuse. A comment
// on a line of its own is about the line below it.
package instances

import "github.com/hoist-gpu/hoist/kernels"

type (
	G           = kernels.Group
	Float       interface{ ~float32 | ~float64 }
	Pair[T any] struct{ A, B T }
	Real        = float32
	Größe       int32
	Float32     float32
)

const Four = 4

// want `//hoist` has no type parameters
//hoist:kernel types=float32
func Plain(G) {}

// want `//hoist` as in types=(float32,float32),(int32,int32)
//hoist:kernel
func Unlisted[A, B any](G) {}

// want `//hoist` lacks a type
//hoist:kernel types=
func Empty[T any](G) {}

// want `//hoist` and no spaces
//hoist:kernel types=float32, int32
func Spaced[T any](G) {}

// want `//hoist` a type is missing
//hoist:kernel types=float32,,int32
func Gap[T any](G) {}

// want `//hoist` is a second list
//hoist:kernel types=float32 types=int32
func TwoLists[T any](G) {}

// want `//hoist` flaot32 is not a type that this file can name: undefined: flaot32
//hoist:kernel types=int32,flaot32
func Unknown[T any](G) {}

// want `//hoist` undefined: time
//hoist:kernel types=time.Duration
func NotImported[T any](G) {}

// want `//hoist` undefined: T
//hoist:kernel types=T
func OwnParameter[T any](G) {}

// want `//hoist` Four is not a type
//hoist:kernel types=Four
func Constant[T any](G) {}

// want `//hoist` is not a type
//hoist:kernel types=(float32,[4
func Unfinished[T any](G) {}

// want `//hoist` Pair is generic
//hoist:kernel types=Pair
func Uninstantiated[T any](G) {}

// want `//hoist` Float is a constraint
//hoist:kernel types=Float
func Constraint[T any](G) {}

// want `//hoist` int32 does not satisfy Float
//hoist:kernel types=float32,int32
func Unmet[T Float](G) {}

// want `//hoist` Few[float32] has 1 type arguments, and needs 2
//hoist:kernel types=float32,int32
func Few[A, B any](G) {}

// want `//hoist` has 2 type arguments, and needs 1
//hoist:kernel types=(float32,int32)
func Many[T any](G) {}

// want `//hoist` Twice[Real] is the same as Twice[float32]
//hoist:kernel types=float32,Real
func Twice[T any](G) {}

// want `//hoist` not in ASCII
//hoist:kernel types=Größe
func Accented[T any](G) {}

// want `//hoist` would be the kernel AlikeFloat32, and that is the name of Alike[float32]
//hoist:kernel types=float32,Float32
func Alike[T any](G) {}

// want `//hoist` the name of another kernel
//hoist:kernel types=int32
func Sum[T any](G) {}

//hoist:kernel
func SumInt32(G) {}

// want `//hoist` the name of a global
//hoist:kernel types=int32
func Total[T any](G) {}

//hoist:global
var TotalInt32 int32
