package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/matvec"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// MatVec sets y to the product of a and x. The matrix may have any stride and either
// layout, and if it has no columns, y is zero. y must overlap neither factor.
//
// Out and In are both float32, both float64, float32 and kernels.Float16, or int32
// and int8. Products and sums are computed as Out. Integers wrap around. Floats are
// added in an order that is the same on every run, but not from left to right.
func MatVec[Out, In Element](s *queue.Stream, y memory.Buffer[Out], a Matrix[In], x memory.Buffer[In]) error {
	c := call.Begin(s, "MatVec")
	call.Writes(c, "y", y)
	m := a.checked(c, "a", call.Reads)
	call.Reads(c, "x", x)
	c.Length("y", y.Len(), m.Rows, "one for each row of a")
	c.Length("x", x.Len(), m.Cols, "one for each column of a")
	matvec.Multiply(c, y, m, x)
	return c.End()
}
