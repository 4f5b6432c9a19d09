package main

import (
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

var sortKeys = work{"sort keys uint32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], anyValue[uint32])
	keys := inPlace(t, data)
	t.run = func() error { return algo.Sort(t.s, keys) }
	var unsorted []uint32
	t.restoreInGo = func() { unsorted = append(unsorted[:0], data...) }
	t.inGo[slicesSort] = func() { slices.Sort(unsorted) }
	t.verify = func() {
		got := contents(t, keys)
		if !slices.IsSorted(got) {
			t.wrong("the keys are not in order")
		}
		if fingerprint(got) != fingerprint(data) {
			t.wrong("the keys are not those of the input")
		}
	}
}}

// fingerprint depends on the keys but not on their order. It spares a sort in Go, which takes many seconds for a GPU's input.
func fingerprint(keys []uint32) (sum uint64) {
	for _, key := range keys {
		mixed := (uint64(key) + 1) * 0x9e3779b97f4a7c15
		mixed = (mixed ^ mixed>>32) * 0xbf58476d1ce4e5b9
		sum += mixed ^ mixed>>29
	}
	return sum
}

var sortPairs = work{"sort pairs uint32", size{1000}, func(t *trial, size size) {
	data, positions := random(t, size[0], anyValue[uint32]), counting(size[0])
	keys, values := inPlace(t, data), inPlace(t, positions)
	t.run = func() error { return algo.SortPairs(t.s, keys, values) }
	t.inGo[slicesSort] = sortPacked(data)
	t.verify = func() { verifyOrder(t, data, contents(t, keys), contents(t, values)) }
}}

var argSort = work{"arg sort uint32", size{1000}, func(t *trial, size size) {
	data := random(t, size[0], anyValue[uint32])
	positions, keys := output[int32](t, len(data)), input(t, data)
	t.run = func() error { return algo.ArgSort(t.s, positions, keys) }
	t.inGo[slicesSort] = sortPacked(data)
	t.verify = func() { verifyOrder(t, data, slices.Sorted(slices.Values(data)), contents(t, positions)) }
}}

// sortPacked returns a stable sort of keys with their positions. Packing each pair in a word is far faster than slices.SortStableFunc.
func sortPacked(keys []uint32) func() {
	var pairs []uint64
	return func() {
		pairs = pairs[:0]
		for i, key := range keys {
			pairs = append(pairs, uint64(key)<<32|uint64(i))
		}
		slices.Sort(pairs)
	}
}

// verifyOrder requires keys to be a stable sort of data, and positions to say where each was.
// Pairs that rise strictly and are all in data are all of data's.
func verifyOrder(t *trial, data, keys []uint32, positions []int32) {
	for i, from := range positions {
		if from < 0 || int(from) >= len(data) || data[from] != keys[i] {
			t.wrong("pair %d has the key %d, which was not at %d", i, keys[i], from)
			return
		}
		if i > 0 && (keys[i-1] > keys[i] || keys[i-1] == keys[i] && positions[i-1] >= from) {
			t.wrong("pair %d is out of order", i)
			return
		}
	}
}
