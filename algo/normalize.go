package algo

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/layernorm"
	"github.com/hoist-gpu/hoist/algo/internal/softmax"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Softmax sets each element of dst to e**x, for the x at its place in src, divided by the sum
// of those of its row. They have one shape, and may be the same matrix. Neither is ColumnMajor.
//
// Large values do not overflow, and -Inf gives 0. A row that has a NaN or +Inf, or nothing but -Inf, becomes all NaN.
// A result that would be subnormal may be 0.
func Softmax[T Float](s *queue.Stream, dst, src Matrix[T]) error {
	c := call.Begin(s, "Softmax")
	to, from := rowsToNormalize(c, dst, src)
	softmax.Rows(c, to, from)
	return c.End()
}

// LayerNorm sets each element of dst to (x-mean)/√(variance+epsilon)*scale[col] + shift[col], for the x at its
// place in src. The mean and variance are those of its row, and the variance is divided by Cols, not by Cols-1.
// dst and src are as for [Softmax]. scale and shift have Cols elements, and epsilon is neither negative nor NaN.
//
// A mean that is large beside the spread costs no accuracy. A row that has a NaN or an infinity becomes
// all NaN. The result is unspecified for a row whose variance and epsilon are both 0, and for one
// whose sum, or sum of squared distances from the mean, is beyond the range of T.
func LayerNorm[T Float](s *queue.Stream, dst, src Matrix[T], scale, shift memory.Buffer[T], epsilon T) error {
	c := call.Begin(s, "LayerNorm")
	to, from := rowsToNormalize(c, dst, src)
	call.Reads(c, "scale", scale)
	call.Reads(c, "shift", shift)
	c.Length("scale", scale.Len(), src.Cols, "one for each column")
	c.Length("shift", shift.Len(), src.Cols, "one for each column")
	if epsilon < 0 || epsilon != epsilon {
		c.Refuse("epsilon is %v, and must be zero or more", epsilon)
	}
	layernorm.Rows(c, to, from, scale, shift, epsilon)
	return c.End()
}

func rowsToNormalize[T Float](c *call.Call, dst, src Matrix[T]) (to, from call.Matrix[T]) {
	to = dst.byRows(c, "dst", call.Writes)
	// Matrices of one shape and extent have one stride too, so the same bytes are the same elements.
	from = src.byRows(c, "src", call.ReadsInPlace)
	sameShape(c, "dst", to, from.Rows, from.Cols, "as src is")
	return to, from
}
