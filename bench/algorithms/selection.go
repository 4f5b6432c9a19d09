package main

import (
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

var inclusiveScan = work{"inclusive scan uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, want := random(t, n, anyValue[uint32]), make([]uint32, n)
	dst, src := output[uint32](t, n), input(t, data)
	t.run = func() error { return algo.InclusiveScan(t.s, dst, src) }
	t.verifyByLoop(func() { runningSums(want, data) }, func() { startsWith(t, "dst", dst, want...) })
}}

func runningSums(dst, src []uint32) {
	dst = dst[:len(src)]
	var sum uint32
	for i, v := range src {
		sum += v
		dst[i] = sum
	}
}

var selectHalf = work{"select half uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, chosen, want := random(t, n, anyValue[uint32]), random(t, n, coin), make([]uint32, 0, n)
	dst, count, src, flags := output[uint32](t, n), output[int32](t, 1), input(t, data), input(t, chosen)
	t.run = func() error { return algo.Select(t.s, dst, count, src, flags) }
	t.verifyByLoop(func() { want = appendChosen(want[:0], data, chosen) }, func() {
		startsWith(t, "count", count, int32(len(want)))
		startsWith(t, "dst", dst, want...)
	})
}}

func appendChosen(dst, src []uint32, flags []bool) []uint32 {
	for i, v := range src {
		if flags[i] {
			dst = append(dst, v)
		}
	}
	return dst
}

var partition = work{"partition uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, chosen, want := random(t, n, anyValue[uint32]), random(t, n, coin), make([]uint32, n)
	dst, count, src, flags := output[uint32](t, n), output[int32](t, 1), input(t, data), input(t, chosen)
	t.run = func() error { return algo.Partition(t.s, dst, count, src, flags) }
	var wantCount int
	t.verifyByLoop(func() { wantCount = split(want, data, chosen) }, func() {
		startsWith(t, "count", count, int32(wantCount))
		startsWith(t, "dst", dst, want...)
	})
}}

func split(dst, src []uint32, flags []bool) (chosen int) {
	back := len(dst)
	for i, v := range src {
		if flags[i] {
			dst[chosen] = v
			chosen++
		} else {
			back--
			dst[back] = v
		}
	}
	slices.Reverse(dst[back:])
	return chosen
}

var unique = work{"unique uint32", size{1000}, func(t *trial, size size) {
	n := size[0]
	data, want := runsOfKeys(t, n), make([]uint32, 0, n)
	dst, count, src := output[uint32](t, n), output[int32](t, 1), input(t, data)
	t.run = func() error { return algo.Unique(t.s, dst, count, src) }
	t.verifyByLoop(func() { want = appendUnique(want[:0], data) }, func() {
		startsWith(t, "count", count, int32(len(want)))
		startsWith(t, "dst", dst, want...)
	})
}}

func appendUnique(dst, src []uint32) []uint32 {
	last := src[0]
	dst = append(dst, last)
	for _, v := range src {
		if v != last {
			dst, last = append(dst, v), v
		}
	}
	return dst
}
