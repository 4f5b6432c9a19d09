package main

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/hoist-gpu/hoist/algo"
)

var productFloat32 = work{"product float32", size{9, 20, 33}, func(t *trial, size size) {
	f := newFactors[float32](t, size, normal[float32])
	c, a, b := f.onDevice(t, false, exactly, rounding(f.k))
	t.run = func() error { return algo.MatMul(t.s, c, a, b) }
	t.inGo[goLoop] = func() { multiply(f.c, f.a, f.b, f.n, f.k) }
	t.inGo[gonumBLAS] = func() {
		gonum.Implementation{}.Sgemm(blas.NoTrans, blas.NoTrans, f.m, f.n, f.k, 1, f.a, f.k, f.b, f.n, 0, f.c, f.n)
	}
}}

var productFloat64 = work{"product float64", size{9, 20, 33}, func(t *trial, size size) {
	f := newFactors[float64](t, size, normal[float64])
	c, a, b := f.onDevice(t, false, exactly, 1e-14*float64(f.k))
	t.run = func() error { return algo.MatMul(t.s, c, a, b) }
	t.inGo[goLoop] = func() { multiply(f.c, f.a, f.b, f.n, f.k) }
	t.inGo[gonumBLAS] = func() {
		gonum.Implementation{}.Dgemm(blas.NoTrans, blas.NoTrans, f.m, f.n, f.k, 1, f.a, f.k, f.b, f.n, 0, f.c, f.n)
	}
}}

var productFloat16 = work{"product Float16", size{9, 20, 33}, func(t *trial, size size) {
	f := newFactors[float32](t, size, normalHalf)
	c, a, b := f.onDevice(t, false, halfExactly, rounding(f.k))
	t.run = func() error { return algo.MatMul(t.s, c, a, b) }
	var wideA, wideB []float32
	t.inGo[goLoop] = func() {
		wideA, wideB = appendWidened(wideA[:0], f.a), appendWidened(wideB[:0], f.b)
		multiply(f.c, wideA, wideB, f.n, f.k)
	}
}}

// Here b is column-major, as cuBLAS's fast kernels for int8 need it to be.
var productInt8 = work{"product int8", size{9, 20, 33}, func(t *trial, size size) {
	f := newFactors[int32](t, size, anyValue[int8])
	c, a, b := f.onDevice(t, true, exactly, 0)
	t.run = func() error { return algo.MatMul(t.s, c, a, b) }
	t.inGo[goLoop] = func() {
		for i := range f.m {
			for j := range f.n {
				f.c[i*f.n+j] = dot[int32](rowOf(f.a, i, f.k), rowOf(f.b, j, f.k))
			}
		}
	}
}}

// multiply adds up multiples of b's rows, so that its inner loop reads neighbours.
func multiply[T float32 | float64](c, a, b []T, n, k int) {
	clear(c)
	for i := range len(c) / n {
		sums := rowOf(c, i, n)
		for p, factor := range rowOf(a, i, k) {
			for j, v := range rowOf(b, p, n)[:len(sums)] {
				sums[j] += factor * v
			}
		}
	}
}
