package parameters

import (
	"github.com/hoist-gpu/hoist/internal/compiler/language/parameters/sparse"
	"github.com/hoist-gpu/hoist/kernels"
)

// Matrix has its rows one after another.
type Matrix struct {
	Data       []float32
	Rows, Cols int
}

func (m *Matrix) at(row, col int) *float32 { return &m.Data[row*m.Cols+col] }

// Transpose takes two structs of one type.
//
//hoist:kernel
func Transpose(g kernels.Group, in, out Matrix) {
	for it := range g.Items() {
		if i := it.Global(); i < in.Rows*in.Cols {
			*out.at(i%in.Cols, i/in.Cols) = *in.at(i/in.Cols, i%in.Cols)
		}
	}
}

// Strided is a generic struct.
type Strided[T any] struct {
	Step int8
	Data kernels.ReadOnly[T]
}

// Work has every kind of field.
type Work[T any] struct {
	_ [0]func()
	Strided[T]
	bias    Pair[T]
	Nothing struct{}
	_       int32
	result  struct {
		tile kernels.LocalSlice[T]
		out  []T
		Out  bool
	}
	Weights [3]uint8
}

// Gather reverses each group's elements through the tile.
//
//hoist:kernel group=32 types=int32,float32
func Gather[T number](g kernels.Group, before uint8, w Work[T], after T) {
	for it := range g.Items() {
		w.result.tile[it.Local()] = w.Data[it.Global()*int(w.Step)]*w.bias.A + w.bias.B
	}
	for it := range g.Items() {
		if w.result.Out {
			w.result.out[it.Global()] = w.result.tile[31-it.Local()] + T(before+w.Weights[it.Local()%3]) + after
		}
	}
}

// Scatter takes a struct of another package, and one that has no name.
//
//hoist:kernel
func Scatter(g kernels.Group, v sparse.Vector, to struct{ Dense []float32 }) {
	for it := range g.Items() {
		if i := it.Global(); i < v.Len() {
			at, value := v.Entry(i)
			to.Dense[at] = value
		}
	}
}

// Rounds assigns to its parameters.
//
//hoist:kernel group=32
func Rounds(g kernels.Group, a, b Matrix, rounds int) {
	for range rounds {
		for it := range g.Items() {
			b.Data[it.Local()] = a.Data[(it.Local()+1)%32] + float32(a.Rows)
		}
		a, b = b, a
	}
}
