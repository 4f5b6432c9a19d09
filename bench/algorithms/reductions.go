package main

import (
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

func sumOf[T number](data []T) (sum T) {
	for _, v := range data {
		sum += v
	}
	return sum
}

var sumIntegers = work{"sum uint32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], anyValue[uint32])
	dst, src := output[uint32](t, 1), input(t, data)
	t.run = func() error { return algo.Sum(t.s, dst, src) }
	var want uint32
	t.verifyByLoop(func() { want = sumOf(data) }, func() { startsWith(t, "dst", dst, want) })
}}

var sumFloats = work{"sum float32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], normal[float32])
	dst, src, want := output[float32](t, 1), input(t, data), make([]float32, 1)
	t.run = func() error { return algo.Sum(t.s, dst, src) }
	t.verifyByLoop(func() { want[0] = sumOf(data) }, func() { near(t, "dst", contents(t, dst), want, rounding(len(data))) })
}}

var minimum = work{"min uint32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], anyValue[uint32])
	dst, src := output[uint32](t, 1), input(t, data)
	t.run = func() error { return algo.Min(t.s, dst, src) }
	var want uint32
	t.verifyByLoop(func() { want = slices.Min(data) }, func() { startsWith(t, "dst", dst, want) })
}}

var positionOfMaximum = work{"arg max float32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], normal[float32])
	position, src := output[int32](t, 1), input(t, data)
	t.run = func() error { return algo.ArgMax(t.s, position, src) }
	var want int32
	t.verifyByLoop(func() { want = int32(argMax(data)) }, func() { startsWith(t, "position", position, want) })
}}

func argMax(data []float32) (position int) {
	largest := float32(math.Inf(-1))
	for i, v := range data {
		if v > largest {
			position, largest = i, v
		}
	}
	return position
}

var sumRows = work{"sum rows float32", size{5, 70}, func(t *trial, size size) {
	rows, cols := size[0], size[1]
	data := random(t, rows*cols, normal[float32])
	dst, src, want := output[float32](t, rows), inputMatrix(t, data, cols), make([]float32, rows)
	t.run = func() error { return algo.SumRows(t.s, dst, src) }
	t.verifyByLoop(func() {
		for i := range want {
			want[i] = sumOf(rowOf(data, i, cols))
		}
	}, func() { near(t, "dst", contents(t, dst), want, rounding(cols)) })
}}

// The segments have random lengths, of 100 on average.
var sumSegments = work{"sum segments uint32", size{1000}, func(t *trial, size size) {
	n, segments := size[0], size[0]/100
	data, bounds := random(t, n, anyValue[uint32]), append(random(t, segments-1, below[int32](n)), 0, int32(n))
	slices.Sort(bounds)
	dst, src, offsets, want := output[uint32](t, segments), input(t, data), input(t, bounds), make([]uint32, segments)
	t.run = func() error { return algo.SumSegments(t.s, dst, src, offsets) }
	t.verifyByLoop(func() {
		for i := range want {
			want[i] = sumOf(data[bounds[i]:bounds[i+1]])
		}
	}, func() { startsWith(t, "dst", dst, want...) })
}}
