package main

import (
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

var lowerBound = work{"lower bound, keys x sorted", size{300, 1000}, func(t *trial, size size) {
	sought, table, want := random(t, size[0], anyValue[uint32]), random(t, size[1], anyValue[uint32]), make([]int32, size[0])
	slices.Sort(table)
	positions, sorted, keys := output[int32](t, len(sought)), input(t, table), input(t, sought)
	t.run = func() error { return algo.LowerBound(t.s, positions, sorted, keys) }
	t.verifyByLoop(func() {
		for i, key := range sought {
			position, _ := slices.BinarySearch(table, key)
			want[i] = int32(position)
		}
	}, func() { startsWith(t, "positions", positions, want...) })
}}
