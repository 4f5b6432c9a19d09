package call

import "github.com/hoist-gpu/hoist/memory"

// Matrix is an algo.Matrix that has been checked. Its Stride is filled in, and
// its Data ends with its last element, or is empty if it has none.
type Matrix[T any] struct {
	Data        memory.Buffer[T]
	Rows, Cols  int
	Stride      int
	ColumnMajor bool
}

// Transposed returns the same elements with rows and columns exchanged.
func (m Matrix[T]) Transposed() Matrix[T] {
	return Matrix[T]{Data: m.Data, Rows: m.Cols, Cols: m.Rows, Stride: m.Stride, ColumnMajor: !m.ColumnMajor}
}

// Steps returns how many elements lead to the next row, and to the next column.
func (m Matrix[T]) Steps() (row, col int) {
	if m.ColumnMajor {
		return 1, m.Stride
	}
	return m.Stride, 1
}
