package main

import "github.com/hoist-gpu/hoist/algo"

var transpose = work{"transpose float32", size{20, 37}, func(t *trial, size size) {
	rows, cols := size[0], size[1]
	data, want := random(t, rows*cols, normal[float32]), make([]float32, rows*cols)
	dst, src := outputMatrix[float32](t, cols, rows), inputMatrix(t, data, cols)
	t.run = func() error { return algo.Transpose(t.s, dst, src) }
	t.verifyByLoop(func() { transposeByTiles(want, data, rows, cols) }, func() { startsWith(t, "dst", dst.Data, want...) })
}}

// transposeByTiles works on squares that stay in the cache.
func transposeByTiles(dst, src []float32, rows, cols int) {
	const side = 16
	for top := 0; top < rows; top += side {
		for left := 0; left < cols; left += side {
			for i := top; i < min(top+side, rows); i++ {
				for j := left; j < min(left+side, cols); j++ {
					dst[j*rows+i] = src[i*cols+j]
				}
			}
		}
	}
}
