// Package matvec multiplies a matrix by a vector.
package matvec

//go:generate go tool hoist gen

import (
	"math/bits"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/zero"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

type (
	sum    interface{ float32 | float64 | int32 }
	factor interface {
		float32 | float64 | kernels.Float16 | int8
	}
)

// plan is a matrix's shape, and how its columns are shared out. A matrix with too few
// rows to occupy the device is cut into parts, each of which gives a partial sum of every row.
type plan struct {
	Rows, Cols, Stride int
	// Span is the number of columns in each of the Parts but the last.
	Parts, Span int
}

// newPlan cuts a into at most that many parts, whose spans are multiples of unit.
func newPlan[In any](a call.Matrix[In], parts, unit int) plan {
	span := call.Ceil(call.Ceil(a.Cols, parts), unit) * unit
	return plan{Rows: a.Rows, Cols: a.Cols, Stride: a.Stride, Parts: call.Ceil(a.Cols, span), Span: span}
}

func (p plan) columns(part int) (from, to int) {
	from = part * p.Span
	return from, from + min(p.Span, p.Cols-from)
}

// Multiply enqueues setting y to a times x. Their sizes fit one another.
func Multiply[Out, In any](c *call.Call, y memory.Buffer[Out], a call.Matrix[In], x memory.Buffer[In]) {
	product := call.ProductOf[Out, In](c)
	switch {
	case !c.OK() || a.Rows == 0:
	case a.Cols == 0:
		zero.Out(c, y)
	case product == call.Float32:
		multiplyAs[float32, float32](c, "Float32", "Float32", y, a, x)
	case product == call.Float64:
		multiplyAs[float64, float64](c, "Float64", "Float64", y, a, x)
	case product == call.Float16:
		multiplyAs[float32, kernels.Float16](c, "Float32", "Float16", y, a, x)
	default:
		multiplyAs[int32, int8](c, "Int32", "Int8", y, a, x)
	}
}

// multiplyAs takes the arguments as the types that the kernels have, and that out and in spell in their names.
func multiplyAs[S sum, F factor, Out, In any](c *call.Call, out, in string, y memory.Buffer[Out], a call.Matrix[In], x memory.Buffer[In]) {
	m := call.Matrix[F]{Data: call.Cast[F](c, a.Data), Rows: a.Rows, Cols: a.Cols, Stride: a.Stride, ColumnMajor: a.ColumnMajor}
	// A lone row or column has both layouts, and the kernels are quickest along its length.
	switch {
	case m.ColumnMajor && m.Rows == 1 && m.Stride == 1:
		m.ColumnMajor, m.Stride = false, m.Cols
	case !m.ColumnMajor && m.Cols == 1 && m.Stride == 1:
		m.ColumnMajor, m.Stride = true, m.Rows
	}
	if c.CPU {
		multiplyOnCPU(c, call.Cast[S](c, y), m, call.Cast[F](c, x))
	} else {
		multiplyOnGPU(c, out, in, call.Cast[S](c, y), m, call.Cast[F](c, x))
	}
}

func multiplyOnGPU[Out sum, In factor](c *call.Call, out, in string, y memory.Buffer[Out], a call.Matrix[In], x memory.Buffer[In]) {
	const (
		// A group should load this many times, so that its sums and its start cost little.
		steps = 8
		// With this many groups for each unit, the last to finish leave little of the device idle.
		groupsPerUnit = 16
		// A team that reads 512 neighbouring bytes of a column reads as quickly as any.
		columnLanes = 32
	)
	width := widthOf[In]()
	var shift, blockRows, stepCols int
	if a.ColumnMajor {
		// Teams grow if there would be too few columns for each.
		lanes := max(columnLanes, items/call.Ceil(a.Cols, steps*depth))
		shift = log2(min(lanes, call.Ceil(a.Rows, width)))
		blockRows, stepCols = width<<shift, depth*items>>shift
	} else {
		// Eight items read a whole cache line, which matters more than the number of steps.
		chunks := max(1, a.Cols/width)
		shift = log2(min(items, max(min(chunks, 8), chunks/steps)))
		blockRows, stepCols = depth*items>>shift, width<<shift
		for ; 1<<shift < min(items, chunks) && a.Rows/blockRows < groupsPerUnit*c.Units; shift++ {
			blockRows /= 2
			stepCols *= 2
		}
	}
	blocks := call.Ceil(a.Rows, blockRows)
	p := newPlan(a, max(1, groupsPerUnit*c.Units/blocks), steps*stepCols)
	partial := y
	if p.Parts > 1 {
		partial = call.Temp[Out](c, a.Rows*p.Parts)
	}
	var chunks any
	if a.Stride%width == 0 || a.Rows == 1 && !a.ColumnMajor {
		chunks = asChunks(c, a.Data)
	}
	grid := kernels.Groups(blocks, p.Parts)
	if a.ColumnMajor {
		call.Launch(c, LoadKernels, "alongColumns"+out+in, grid, partial, a.Data, x, chunks, p, uint8(shift))
	} else {
		call.Launch(c, LoadKernels, "alongRows"+out+in, grid, partial, a.Data, x, chunks, asChunks(c, x), p, uint8(shift))
	}
	if p.Parts > 1 {
		call.Launch(c, LoadKernels, "addParts"+out, kernels.Groups(call.Ceil(a.Rows, items/adders)), y, partial, p.Parts)
	}
}

// log2 rounds up.
func log2(n int) int { return bits.Len(uint(n - 1)) }
