package main

import "github.com/hoist-gpu/hoist/algo"

var sumByKey = work{"sum by key float32", size{1000}, func(t *trial, size size) {
	n := size[0]
	keys, values := runsOfKeys(t, n), random(t, n, normal[float32])
	dstKeys, dstValues, count := output[uint32](t, n), output[float32](t, n), output[int32](t, 1)
	srcKeys, srcValues := input(t, keys), input(t, values)
	t.run = func() error { return algo.SumByKey(t.s, dstKeys, dstValues, count, srcKeys, srcValues) }
	var wantKeys []uint32
	var wantSums []float32
	t.verifyByLoop(func() { wantKeys, wantSums = sumRuns(wantKeys[:0], wantSums[:0], keys, values) }, func() {
		startsWith(t, "count", count, int32(len(wantKeys)))
		startsWith(t, "dstKeys", dstKeys, wantKeys...)
		near(t, "dstValues", contents(t, view(t, dstValues, 0, len(wantSums))), wantSums, rounding(300))
	})
}}

func sumRuns(dstKeys []uint32, sums []float32, keys []uint32, values []float32) ([]uint32, []float32) {
	key, sum := keys[0], float32(0)
	for i, k := range keys {
		if k != key {
			dstKeys, sums = append(dstKeys, key), append(sums, sum)
			key, sum = k, 0
		}
		sum += values[i]
	}
	return append(dstKeys, key), append(sums, sum)
}
