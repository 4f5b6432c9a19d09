// Package softmax turns each row of a matrix into probabilities.
package softmax

//go:generate go tool hoist gen

import (
	"math"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/memory"
)

type float interface{ float32 | float64 }

// measure describes a row or a piece of one.
type measure[T float] struct {
	// Top is the greatest element, but at least the lowest finite number, so that -Inf less it is -Inf.
	Top T
	// Total is the sum of e**(x-Top).
	Total T
}

// Rows enqueues setting each row of dst to the softmax of that of src. They have one shape, and may be the same.
func Rows[T ~float32 | ~float64](c *call.Call, dst, src call.Matrix[T]) {
	switch {
	case !c.OK() || src.Data.Len() == 0:
	case call.Size[T]() == 4:
		rows(c, call.Cast[float32](c, dst.Data), call.Cast[float32](c, src.Data), team.NewPlan(c, dst, src))
	default:
		rows(c, call.Cast[float64](c, dst.Data), call.Cast[float64](c, src.Data), team.NewPlan(c, dst, src))
	}
}

func rows[T float](c *call.Call, dst, src memory.Buffer[T], p team.Plan) {
	if c.CPU {
		rowsOnCPU(c, dst, src, p)
		return
	}
	name := call.AddendName[T]()
	if p.Pieces == 1 {
		call.Launch(c, LoadKernels, "softmaxPieces"+name, p.Grid(), dst, src, nil, p, team.Both)
		return
	}
	measures, merging := call.Temp[measure[T]](c, p.Rows*p.Pieces), team.Of(p.Pieces)
	call.Launch(c, LoadKernels, "softmaxPieces"+name, p.Grid(), dst, src, measures, p, team.Measure)
	call.Launch(c, LoadKernels, "softmaxMerge"+name, merging.Grid(p.Rows), measures, p, merging)
	call.Launch(c, LoadKernels, "softmaxPieces"+name, p.Grid(), dst, src, measures, p, team.Rewrite)
}

func lowest[T float]() T {
	if _, ok := any(T(0)).(float32); ok {
		return -math.MaxFloat32
	}
	// A constant would have to fit both types.
	v := -math.MaxFloat64
	return T(v)
}

// greater may miss a NaN, which reaches the total anyway.
func greater[T float](a, b T) T {
	if b > a {
		return b
	}
	return a
}
