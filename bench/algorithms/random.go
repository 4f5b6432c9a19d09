package main

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/kernels/philox"
)

// The plain loops here compute the same numbers, four at a time, so a size is a multiple of four.
// Those of math/rand/v2 are other numbers, from a generator that cannot be split among items.
const seed = 7

var uniformNumbers = work{"uniform float32", size{1000}, func(t *trial, size size) {
	dst, want, r := output[float32](t, size[0]), make([]float32, size[0]), rand.New(rand.NewPCG(seed, 0))
	t.run = func() error { return algo.Uniform(t.s, dst, seed, 0) }
	t.verifyByLoop(func() {
		for i := range len(want) / 4 {
			*(*[4]float32)(want[4*i:]) = philox.Uniform4[float32](seed, uint64(i))
		}
	}, func() { startsWith(t, "dst", dst, want...) })
	t.inGo[mathRand] = func() {
		for i := range want {
			want[i] = r.Float32()
		}
	}
}}

var normalNumbers = work{"normal float32", size{1000}, func(t *trial, size size) {
	dst, want, r := output[float32](t, size[0]), make([]float32, size[0]), rand.New(rand.NewPCG(seed, 0))
	t.run = func() error { return algo.Normal(t.s, dst, seed, 0) }
	t.verifyByLoop(func() {
		for i := range len(want) / 4 {
			*(*[4]float32)(want[4*i:]) = philox.Normal4[float32](seed, uint64(i))
		}
	}, func() { startsWith(t, "dst", dst, want...) })
	t.inGo[mathRand] = func() {
		for i := range want {
			want[i] = float32(r.NormFloat64())
		}
	}
}}
