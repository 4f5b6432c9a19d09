package main

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// workload prepares a trial's buffers, and returns what enqueues one run.
type workload struct {
	name         string
	small, large int
	prepare      func(t *trial, n int) (run func())
}

var workloads = []workload{
	{"saxpy", 5000, 1 << 26, func(t *trial, n int) func() {
		x, y := input(t, n, between(-1, 1)), result(t, input(t, n, between(-1, 1)))
		return func() { t.launch("saxpy", kernels.Over(n).Group(row), n, float32(2), x, y) }
	}},
	{"reduction", 70_001, 1 << 26, func(t *trial, n int) func() {
		groups := min(n/(16*row), 2048)
		sums, x := output[float32](t, groups), input(t, n, between(0, 1))
		return func() { t.launch("reduce", kernels.Groups(groups).Group(row), n, sums, x) }
	}},
	{"histogram", 70_001, 1 << 28, func(t *trial, n int) func() {
		counts, data := output[uint32](t, row), input(t, n, func(r *rand.Rand) uint8 { return uint8(r.Uint32()) })
		return func() { t.launch("histogram", kernels.Groups(min(n/(16*row), 2048)).Group(row), n, counts, data) }
	}},
	{"prefix sum", 70_001, 1 << 26, func(t *trial, n int) func() {
		return prefixSum(t, result(t, input(t, n, (*rand.Rand).Uint32)))
	}},
	{"stencil", 100, 8192, func(t *trial, n int) func() {
		dst, src := output[float32](t, n*n), input(t, n*n, between(0, 1))
		return func() { t.launch("stencil", kernels.Over(n, n).Group(side, side), n, dst, src, n, n) }
	}},
	{"matrix product", 64, 2048, func(t *trial, n int) func() {
		c, a, b := output[float32](t, n*n), input(t, n*n, between(0, 1)), input(t, n*n, between(0, 1))
		return func() { t.launch("matmul", kernels.Over(n, n).Group(side, side), n, c, a, b, n) }
	}},
	{"n-body", 512, 1 << 17, func(t *trial, n int) func() {
		accelerations, bodies := output[float32](t, 4*n), input(t, 4*n, between(0, 1))
		to, err1 := memory.Cast[Body](accelerations)
		from, err2 := memory.Cast[Body](bodies)
		t.note(err1, err2)
		return func() { t.launch("nbody", kernels.Over(n).Group(row), n, to, from) }
	}},
	{"Black-Scholes", 5000, 1 << 25, func(t *trial, n int) func() {
		calls, puts := output[float32](t, n), output[float32](t, n)
		prices, strikes, years := input(t, n, between(5, 30)), input(t, n, between(1, 100)), input(t, n, between(0.25, 10))
		return func() {
			t.launch("blackScholes", kernels.Over(n).Group(row), n, calls, puts, prices, strikes, years, float32(0.02), float32(0.3))
		}
	}},
}

func prefixSum(t *trial, x memory.Buffer[uint32]) func() {
	n := x.Len()
	grid, totals, rest := kernels.Over(n).Group(row), input[uint32](t, (n+row-1)/row, nil), func() {}
	if totals.Len() > 1 {
		rest = prefixSum(t, totals)
	}
	return func() {
		t.launch("scan", grid, n, x, totals)
		if rest(); totals.Len() > 1 {
			t.launch("carry", grid, n, x, totals)
		}
	}
}
