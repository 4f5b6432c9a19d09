package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/topk"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// TopK sets each row of values to the k greatest elements of that row of src, greatest first,
// and positions to their columns. k is values.Cols, and may be anything up to src.Cols.
//
// The order is that of [cmp.Compare], so NaN comes last, and -0 equals +0. Of equal elements,
// the one with the lower position comes first. No matrix may be column-major, or overlap another.
func TopK[T kernels.Number](s *queue.Stream, values Matrix[T], positions Matrix[int32], src Matrix[T]) error {
	c := call.Begin(s, "TopK")
	best := values.byRows(c, "values", call.Writes)
	where := positions.byRows(c, "positions", call.Writes)
	all := src.byRows(c, "src", call.Reads)
	c.Countable("a row of src", all.Cols)
	sameShape(c, "values", best, all.Rows, best.Cols, "a row for each of src")
	sameShape(c, "positions", where, best.Rows, best.Cols, "as values is")
	if best.Cols > all.Cols {
		c.Refuse("values has %d columns, and src has only %d to choose from", best.Cols, all.Cols)
	}
	topk.New[T](c, all.Rows, all.Cols, best.Cols, false).Select(best, where, all)
	return c.End()
}
