package main

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels"
)

// byVector returns the size of the product of a matrix and one column.
func byVector(matrix size) size { return size{matrix[0], 1, matrix[1]} }

var matVecFloat32 = work{"matrix by vector float32", size{9, 70}, func(t *trial, size size) {
	f := newFactors[float32](t, byVector(size), normal[float32])
	y, a, x := f.onDevice(t, false, exactly, rounding(f.k))
	t.run = func() error { return algo.MatVec(t.s, y.Data, a, x.Data) }
	t.inGo[goLoop] = func() {
		for i := range f.c {
			f.c[i] = dot[float32](rowOf(f.a, i, f.k), f.b)
		}
	}
	t.inGo[gonumBLAS] = func() { gonum.Implementation{}.Sgemv(blas.NoTrans, f.m, f.k, 1, f.a, f.k, f.b, 1, 0, f.c, 1) }
}}

var matVecFloat16 = work{"matrix by vector Float16", size{9, 70}, func(t *trial, size size) {
	f := newFactors[float32](t, byVector(size), normalHalf)
	y, a, x := f.onDevice(t, false, halfExactly, rounding(f.k))
	t.run = func() error { return algo.MatVec(t.s, y.Data, a, x.Data) }
	var wide []float32
	t.inGo[goLoop] = func() {
		wide = appendWidened(wide[:0], f.b)
		for i := range f.c {
			f.c[i] = dotOfHalves(rowOf(f.a, i, f.k), wide)
		}
	}
}}

func dotOfHalves(a []kernels.Float16, b []float32) (sum float32) {
	b = b[:len(a)]
	for i, h := range a {
		sum += h.Float32() * b[i]
	}
	return sum
}
