package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/memory"
)

// Matrix views a buffer as Rows by Cols elements. It is stored row by row, unless
// it is ColumnMajor.
//
// For overlaps, a matrix counts as all of Data from its first element to its
// last. What lies between its rows is never changed.
type Matrix[T any] struct {
	// Data starts with the first element, and may go on after the last.
	Data       memory.Buffer[T]
	Rows, Cols int
	// Stride counts the elements from the start of a row to that of the next. Zero means Cols.
	Stride int
	// ColumnMajor says that each column's elements are neighbours. Stride then
	// leads from a column to the next, and zero means Rows.
	ColumnMajor bool
}

// NewMatrix returns the matrix whose rows follow one another in data.
func NewMatrix[T any](data memory.Buffer[T], rows, cols int) Matrix[T] {
	return Matrix[T]{Data: data, Rows: rows, Cols: cols}
}

// Transposed returns the same elements with rows and columns exchanged. It moves nothing.
func (m Matrix[T]) Transposed() Matrix[T] {
	return Matrix[T]{Data: m.Data, Rows: m.Cols, Cols: m.Rows, Stride: m.Stride, ColumnMajor: !m.ColumnMajor}
}

// checked returns m with its stride filled in and its data cut to what it uses.
// If m is malformed, it refuses the call and returns an empty matrix. It then
// passes the data to use, which is call.Writes or one of its kind.
func (m Matrix[T]) checked(c *call.Call, name string, use func(*call.Call, string, memory.Buffer[T])) call.Matrix[T] {
	call.Usable(c, name, m.Data)
	lines, length, line := m.Rows, m.Cols, "row"
	if m.ColumnMajor {
		lines, length, line = m.Cols, m.Rows, "column"
	}
	if m.Stride == 0 {
		m.Stride = length
	}
	extent := 0
	switch {
	case m.Rows < 0 || m.Cols < 0:
		c.Refuse("%s has a negative size, %d by %d", name, m.Rows, m.Cols)
	case m.Stride < length:
		c.Refuse("%s has a stride of %d, which is less than the %d elements of a %s", name, m.Stride, length, line)
	case lines == 0 || length == 0:
	case length > m.Data.Len() || lines-1 > (m.Data.Len()-length)/m.Stride:
		c.Refuse("%s is %d by %d with a stride of %d, and its data has only %d elements", name, m.Rows, m.Cols, m.Stride, m.Data.Len())
	default:
		extent = (lines-1)*m.Stride + length
	}
	m.Data = call.View(c, m.Data, 0, extent)
	use(c, name, m.Data)
	if !c.OK() {
		return call.Matrix[T]{}
	}
	return call.Matrix[T](m)
}

// byRows is checked for an algorithm that works along rows.
func (m Matrix[T]) byRows(c *call.Call, name string, use func(*call.Call, string, memory.Buffer[T])) call.Matrix[T] {
	if m.ColumnMajor {
		c.Refuse("%s is column-major, and the elements of a row must be neighbours: copy it with Transpose", name)
	}
	return m.checked(c, name, use)
}

// sameShape refuses a matrix that is not rows by cols. The reason completes the message, as in "as src is".
func sameShape[T any](c *call.Call, name string, m call.Matrix[T], rows, cols int, reason string) {
	if m.Rows != rows || m.Cols != cols {
		c.Refuse("%s is %d by %d, and must be %d by %d: %s", name, m.Rows, m.Cols, rows, cols, reason)
	}
}
