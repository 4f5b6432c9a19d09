package main

import (
	"maps"
	"slices"

	"github.com/hoist-gpu/hoist/algo"
)

// The size is the rows, and then the number of different keys. Unlike the map, algo also gives the groups in order.
var groupBy = work{"group by, rows x keys", size{1000, 30}, func(t *trial, size size) {
	n := size[0]
	keys, values := random(t, n, below[uint32](size[1])), random(t, n, anyValue[uint32])
	srcKeys, srcValues := inPlace(t, keys), inPlace(t, values)
	t.results = nil // The sorted rows are a step on the way.
	dstKeys, sums, count := output[uint32](t, n), output[uint32](t, n), output[int32](t, 1)
	t.run = func() error {
		if err := algo.SortPairs(t.s, srcKeys, srcValues); err != nil {
			return err
		}
		return algo.SumByKey(t.s, dstKeys, sums, count, srcKeys, srcValues)
	}
	groups := map[uint32]uint32{}
	t.inGo[goMap] = func() {
		clear(groups)
		for i, key := range keys {
			groups[key] += values[i]
		}
	}
	t.verify = func() {
		t.inGo[goMap]()
		wantKeys, wantSums := slices.Sorted(maps.Keys(groups)), make([]uint32, len(groups))
		for i, key := range wantKeys {
			wantSums[i] = groups[key]
		}
		startsWith(t, "count", count, int32(len(groups)))
		startsWith(t, "dstKeys", dstKeys, wantKeys...)
		startsWith(t, "sums", sums, wantSums...)
	}
}}
