package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

// byRows makes loop, which computes one row, the plain baseline, and verifies a sample of dst's rows by it.
// The tolerance is a share of the largest element of a row.
func byRows(t *trial, dst algo.Matrix[float32], data []float32, tolerance float64, loop func(dst, src []float32)) {
	want := make([]float32, len(data))
	t.inGo[goLoop] = func() {
		for i := range dst.Rows {
			loop(rowOf(want, i, dst.Cols), rowOf(data, i, dst.Cols))
		}
	}
	t.verify = func() {
		for _, i := range sample(dst.Rows, 200) {
			row := rowOf(want, i, dst.Cols)
			loop(row, rowOf(data, i, dst.Cols))
			near(t, fmt.Sprintf("dst[%d]", i), contentsOfRow(t, dst, i), row, tolerance*float64(slices.Max(row)))
		}
	}
}

var softmax = work{"softmax", size{5, 70}, func(t *trial, size size) {
	rows, cols := size[0], size[1]
	data := random(t, rows*cols, normal[float32])
	dst, src := outputMatrix[float32](t, rows, cols), inputMatrix(t, data, cols)
	t.run = func() error { return algo.Softmax(t.s, dst, src) }
	byRows(t, dst, data, 2e-5, softmaxOfRow)
}}

func softmaxOfRow(dst, src []float32) {
	largest := src[0]
	for _, v := range src {
		if v > largest {
			largest = v
		}
	}
	var sum float32
	for i, v := range src {
		dst[i] = float32(math.Exp(float64(v - largest)))
		sum += dst[i]
	}
	scale := 1 / sum
	for i := range dst {
		dst[i] *= scale
	}
}

const epsilon = 1e-5

var layerNorm = work{"layer norm", size{5, 70}, func(t *trial, size size) {
	rows, cols := size[0], size[1]
	data, scales, shifts := random(t, rows*cols, normal[float32]), random(t, cols, normal[float32]), random(t, cols, normal[float32])
	dst, src, scale, shift := outputMatrix[float32](t, rows, cols), inputMatrix(t, data, cols), input(t, scales), input(t, shifts)
	t.run = func() error { return algo.LayerNorm(t.s, dst, src, scale, shift, epsilon) }
	byRows(t, dst, data, 2e-5, func(dst, src []float32) { normalizeRow(dst, src, scales, shifts) })
}}

func normalizeRow(dst, src, scale, shift []float32) {
	var sum, squares float32
	for _, v := range src {
		sum += v
	}
	mean := sum / float32(len(src))
	for _, v := range src {
		squares += (v - mean) * (v - mean)
	}
	inverse := float32(1 / math.Sqrt(float64(squares/float32(len(src))+epsilon)))
	for i, v := range src {
		dst[i] = (v-mean)*inverse*scale[i] + shift[i]
	}
}
