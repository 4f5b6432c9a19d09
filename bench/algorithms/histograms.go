package main

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/algo"
)

var histogramOfBytes = work{"histogram bytes", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], anyValue[uint8])
	counts, src := output[int32](t, 256), input(t, data)
	t.run = func() error { return algo.Histogram(t.s, counts, src, 0, 256) }
	var want [256]int32
	t.verifyByLoop(func() { want = countBytes(data) }, func() { startsWith(t, "counts", counts, want[:]...) })
}}

func countBytes(data []byte) (counts [256]int32) {
	for _, v := range data {
		counts[v]++
	}
	return counts
}

// The numbers are multiples of 2⁻²⁴ below 1, and the bins' edges are too, so no rounding can move one to another bin.
var histogramOfFloats = work{"histogram float32", size{1000}, func(t *trial, size size) {
	data, want := random(t, size[0], (*rand.Rand).Float32), make([]int32, 1024)
	counts, src := output[int32](t, len(want)), input(t, data)
	t.run = func() error { return algo.Histogram(t.s, counts, src, 0, 1) }
	t.verifyByLoop(func() { countFloats(want, data, 0, 1) }, func() { startsWith(t, "counts", counts, want...) })
}}

func countFloats(counts []int32, data []float32, low, high float32) {
	clear(counts)
	scale := float32(len(counts)) / (high - low)
	for _, v := range data {
		if v >= low && v < high {
			counts[min(int((v-low)*scale), len(counts)-1)]++
		}
	}
}
