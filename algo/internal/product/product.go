// Package product multiplies matrices.
package product

//go:generate go tool hoist gen

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// Multiply enqueues setting dst to a times b, whose shapes fit. It refuses types that are no call.Product.
func Multiply[Out, In any](c *call.Call, dst call.Matrix[Out], a, b call.Matrix[In]) {
	multiplyWithin(c, dst, a, b, mostWords)
}

// multiplyWithin takes the most words that a GPU's panels may have.
func multiplyWithin[Out, In any](c *call.Call, dst call.Matrix[Out], a, b call.Matrix[In], words int) {
	kind := call.ProductOf[Out, In](c)
	if !c.OK() || dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	if dst.ColumnMajor {
		dst, a, b = dst.Transposed(), b.Transposed(), a.Transposed()
	}
	switch kind {
	case call.Float32:
		multiplyAs[float32, float32](c, gpuKernels{"packFloatsFloat32", "Float32", 1}, dst, a, b, words)
	case call.Float64:
		multiplyAs[float64, float64](c, gpuKernels{"packFloatsFloat64", "Float64", 1}, dst, a, b, words)
	case call.Float16:
		multiplyAs[float32, kernels.Float16](c, gpuKernels{"packHalves", "Float32", 1}, dst, a, b, words)
	case call.Int8:
		multiplyAs[int32, int8](c, gpuKernels{"packBytes", "Int32", 4}, dst, a, b, words)
	}
}

// sum is the types of results. A panel's words have the same.
type sum interface{ float32 | float64 | int32 }

// multiplyAs takes the elements for the plain types T and E.
func multiplyAs[T sum, E, Out, In any](c *call.Call, k gpuKernels, dst call.Matrix[Out], a, b call.Matrix[In], words int) {
	result := targetBuffer[T]{Data: call.Cast[T](c, dst.Data), Rows: dst.Rows, Cols: dst.Cols, Stride: dst.Stride}
	left, right := linesOf[E](c, a), linesOf[E](c, b.Transposed())
	if c.CPU {
		multiplyOnCPU(c, result, left, right)
	} else {
		multiplyOnGPU(c, k, result, left, right, words)
	}
}
