package main

import (
	"math"

	"github.com/hoist-gpu/hoist/algo"
)

var topK = work{"top k, rows x length x k", size{3, 500, 10}, func(t *trial, size size) {
	rows, cols, k := size[0], size[1], size[2]
	data, wantValues, wantPositions := random(t, rows*cols, normal[float32]), make([]float32, rows*k), make([]int32, rows*k)
	values, positions, src := outputMatrix[float32](t, rows, k), outputMatrix[int32](t, rows, k), inputMatrix(t, data, cols)
	t.run = func() error { return algo.TopK(t.s, values, positions, src) }
	t.verifyByLoop(func() {
		for i := range rows {
			keepLargest(rowOf(wantValues, i, k), rowOf(wantPositions, i, k), rowOf(data, i, cols))
		}
	}, func() {
		startsWith(t, "values", values.Data, wantValues...)
		startsWith(t, "positions", positions.Data, wantPositions...)
	})
}}

// keepLargest fills values with the largest of data, in falling order, and the earlier first if they are equal.
// For a short list, insertion beats a heap.
func keepLargest(values []float32, positions []int32, data []float32) {
	least := float32(math.Inf(-1))
	for i := range values {
		values[i] = least
	}
	for position, v := range data {
		if v <= least {
			continue
		}
		i := len(values) - 1
		for ; i > 0 && values[i-1] < v; i-- {
			values[i], positions[i] = values[i-1], positions[i-1]
		}
		values[i], positions[i] = v, int32(position)
		least = values[len(values)-1]
	}
}
