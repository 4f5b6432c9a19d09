package main

import "github.com/hoist-gpu/hoist/kernels"

//go:generate go tool hoist gen

// Each kernel has two entry points, with checks and without.

//hoist:kernel group=256
func saxpyChecked(g kernels.Group, a float32, x, y []float32) { saxpy(g, a, x, y) }

//hoist:kernel group=256 unchecked
func saxpyUnchecked(g kernels.Group, a float32, x, y []float32) { saxpy(g, a, x, y) }

//hoist:kernel group=256
func reduceChecked(g kernels.Group, sums, x []float32) { reduce(g, sums, x) }

//hoist:kernel group=256 unchecked
func reduceUnchecked(g kernels.Group, sums, x []float32) { reduce(g, sums, x) }

//hoist:kernel group=256
func histogramChecked(g kernels.Group, counts []uint32, data []uint8) { histogram(g, counts, data) }

//hoist:kernel group=256 unchecked
func histogramUnchecked(g kernels.Group, counts []uint32, data []uint8) { histogram(g, counts, data) }

//hoist:kernel group=256
func scanChecked(g kernels.Group, x, totals []uint32) { scan(g, x, totals) }

//hoist:kernel group=256 unchecked
func scanUnchecked(g kernels.Group, x, totals []uint32) { scan(g, x, totals) }

//hoist:kernel group=256
func carryChecked(g kernels.Group, x, totals []uint32) { carry(g, x, totals) }

//hoist:kernel group=256 unchecked
func carryUnchecked(g kernels.Group, x, totals []uint32) { carry(g, x, totals) }

//hoist:kernel group=16x16
func stencilChecked(g kernels.Group, dst, src []float32, w, h int) { stencil(g, dst, src, w, h) }

//hoist:kernel group=16x16 unchecked
func stencilUnchecked(g kernels.Group, dst, src []float32, w, h int) { stencil(g, dst, src, w, h) }

//hoist:kernel group=16x16
func matmulChecked(g kernels.Group, c, a, b []float32, n int) { matmul(g, c, a, b, n) }

//hoist:kernel group=16x16 unchecked
func matmulUnchecked(g kernels.Group, c, a, b []float32, n int) { matmul(g, c, a, b, n) }

//hoist:kernel group=256
func nbodyChecked(g kernels.Group, accelerations, bodies []Body) { nbody(g, accelerations, bodies) }

//hoist:kernel group=256 unchecked
func nbodyUnchecked(g kernels.Group, accelerations, bodies []Body) { nbody(g, accelerations, bodies) }

//hoist:kernel group=256
func blackScholesChecked(g kernels.Group, calls, puts, prices, strikes, years []float32, rate, volatility float32) {
	blackScholes(g, calls, puts, prices, strikes, years, rate, volatility)
}

//hoist:kernel group=256 unchecked
func blackScholesUnchecked(g kernels.Group, calls, puts, prices, strikes, years []float32, rate, volatility float32) {
	blackScholes(g, calls, puts, prices, strikes, years, rate, volatility)
}
