package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/transpose"
	"github.com/hoist-gpu/hoist/queue"
)

// Transpose sets row i of dst to column i of src. dst is src.Cols by src.Rows, and they do not overlap.
//
// Each may have any stride, and be ColumnMajor or not. So Transpose(s, dst, src.Transposed())
// copies a matrix into another layout.
func Transpose[T Element](s *queue.Stream, dst, src Matrix[T]) error {
	c := call.Begin(s, "Transpose")
	to := dst.checked(c, "dst", call.Writes)
	from := src.checked(c, "src", call.Reads)
	sameShape(c, "dst", to, from.Cols, from.Rows, "as many rows as src has columns, and the reverse")
	transpose.Copy(c, to.Transposed(), from)
	return c.End()
}
