package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/product"
	"github.com/hoist-gpu/hoist/queue"
)

// MatMul sets dst to a times b. Each may have any stride and layout, so pass
// [Matrix.Transposed] for a transpose. For a single row or column, [MatVec] is quicker.
//
// Factors of float32 or [kernels.Float16] give float32, float64 gives float64, and int8
// gives int32, which wraps around. The arithmetic is that of the result's type, and may be fused.
func MatMul[Out, In Element](s *queue.Stream, dst Matrix[Out], a, b Matrix[In]) error {
	c := call.Begin(s, "MatMul")
	result := dst.checked(c, "dst", call.Writes)
	left, right := a.checked(c, "a", call.Reads), b.checked(c, "b", call.Reads)
	if left.Cols != right.Rows {
		c.Refuse("a has %d columns, and b has %d rows: they need the same number", left.Cols, right.Rows)
	}
	sameShape(c, "dst", result, left.Rows, right.Cols, "the rows of a, and the columns of b")
	product.Multiply(c, result, left, right)
	return c.End()
}
