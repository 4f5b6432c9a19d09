package product

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/memory"
)

// factor is the rows of a left factor or the columns of a right one: Lines lines of Depth elements.
type factor[E any] struct {
	Data                []E
	Lines, Depth        int
	LineStep, DepthStep int
}

// target is a result, whose rows are Stride apart.
type target[T any] struct {
	Data               []T
	Rows, Cols, Stride int
}

// factorBuffer and targetBuffer are the same as arguments of a launch.
type (
	factorBuffer[E any] struct {
		Data                memory.Buffer[E]
		Lines, Depth        int
		LineStep, DepthStep int
	}
	targetBuffer[T any] struct {
		Data               memory.Buffer[T]
		Rows, Cols, Stride int
	}
)

// linesOf returns the rows of m.
func linesOf[E, In any](c *call.Call, m call.Matrix[In]) factorBuffer[E] {
	lineStep, depthStep := m.Steps()
	return factorBuffer[E]{call.Cast[E](c, m.Data), m.Rows, m.Cols, lineStep, depthStep}
}

// part returns at most so many lines and elements of each, from the given ones on.
func (f factorBuffer[E]) part(c *call.Call, line, lines, k, depth int) factorBuffer[E] {
	f.Data = call.View(c, f.Data, line*f.LineStep+k*f.DepthStep, f.Data.Len())
	f.Lines, f.Depth = min(lines, f.Lines-line), min(depth, f.Depth-k)
	return f
}

// part returns rows by cols elements, from the given one on.
func (t targetBuffer[T]) part(c *call.Call, row, rows, col, cols int) targetBuffer[T] {
	return targetBuffer[T]{call.View(c, t.Data, row*t.Stride+col, t.Data.Len()), rows, cols, t.Stride}
}
