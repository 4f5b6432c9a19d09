// Package layernorm gives each row of a matrix a mean of 0 and a variance of 1, and then scales and shifts each column.
//
// It uses the corrected two-pass method of Chan, Golub and LeVeque: the distances
// from a rough mean give both the variance and the error of that mean.
package layernorm

//go:generate go tool hoist gen

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/kernels/math32"
	"github.com/hoist-gpu/hoist/memory"
)

type float interface{ float32 | float64 }

// measure describes a row or a piece of one. Its mean is Pivot+Offset, which one T could not hold closely enough.
type measure[T float] struct{ Pivot, Offset, Variance T }

// Rows enqueues normalizing each row of src into dst. They have one shape, and may be the same.
func Rows[T ~float32 | ~float64](c *call.Call, dst, src call.Matrix[T], scale, shift memory.Buffer[T], epsilon T) {
	switch {
	case !c.OK() || src.Data.Len() == 0:
	case call.Size[T]() == 4:
		rowsAs(c, dst, src, scale, shift, float32(epsilon))
	default:
		rowsAs(c, dst, src, scale, shift, float64(epsilon))
	}
}

// rowsAs takes each T as the F that underlies it.
func rowsAs[F float, T any](c *call.Call, dst, src call.Matrix[T], scale, shift memory.Buffer[T], epsilon F) {
	p := team.NewPlan(c, dst, src)
	to, from := call.Cast[F](c, dst.Data), call.Cast[F](c, src.Data)
	times, plus := call.Cast[F](c, scale), call.Cast[F](c, shift)
	if c.CPU {
		rowsOnCPU(c, to, from, times, plus, epsilon, p)
		return
	}
	launch := func(measures any, pass team.Pass) {
		call.Launch(c, LoadKernels, "layerNormPieces"+call.AddendName[F](), p.Grid(), to, from, times, plus, measures, epsilon, p, pass)
	}
	if p.Pieces == 1 {
		launch(nil, team.Both)
		return
	}
	measures, merging := call.Temp[measure[F]](c, p.Rows*p.Pieces), team.Of(p.Pieces)
	launch(measures, team.Measure)
	call.Launch(c, LoadKernels, "layerNormMerge"+call.AddendName[F](), merging.Grid(p.Rows), measures, p, merging)
	launch(measures, team.Rewrite)
}

// measured takes the sum of the distances of n elements from a pivot that is near their mean, and that of their squares.
func measured[T float](pivot, sum, squares, n T) measure[T] {
	offset := sum / n
	return measure[T]{pivot, offset, max(0, squares/n-offset*offset)}
}

// above returns how far the mean is above a pivot.
func (m measure[T]) above(pivot T) T { return m.Pivot - pivot + m.Offset }

// factor returns the number that gives the elements a variance of 1.
func (m measure[T]) factor(epsilon T) T {
	if x, ok := any(m.Variance + epsilon).(float32); ok {
		return T(math32.Rsqrt(x))
	}
	return T(1 / math.Sqrt(float64(m.Variance+epsilon)))
}
