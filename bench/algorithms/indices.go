package main

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/algo"
)

var gather = work{"gather uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, from, want := random(t, n, anyValue[uint32]), random(t, n, below[int32](n)), make([]uint32, n)
	dst, src, indices := output[uint32](t, n), input(t, data), input(t, from)
	t.run = func() error { return algo.Gather(t.s, dst, src, indices) }
	t.verifyByLoop(func() {
		for i, j := range from {
			want[i] = data[j]
		}
	}, func() { startsWith(t, "dst", dst, want...) })
}}

var scatter = work{"scatter uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, to, want := random(t, n, anyValue[uint32]), counting(n), make([]uint32, n)
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { to[i], to[j] = to[j], to[i] })
	dst, src, indices := output[uint32](t, n), input(t, data), input(t, to)
	t.run = func() error { return algo.Scatter(t.s, dst, src, indices) }
	t.verifyByLoop(func() {
		for i, j := range to {
			want[j] = data[i]
		}
	}, func() { startsWith(t, "dst", dst, want...) })
}}
