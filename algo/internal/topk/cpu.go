package topk

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/kernels"
)

// tileOnCPU cuts rows only if there are too few to share evenly, and the cuts leave little for the second pass.
func tileOnCPU(c *call.Call, rows, cols, k int) int {
	workers := c.Parts(rows * cols)
	if rows%workers == 0 || rows >= 4*workers || cols/workers/16 < k {
		return cols
	}
	return call.Ceil(cols, workers)
}

func bestByHeap[T kernels.Number](g kernels.Group, values []T, positions []int32, src []T, origins []int32, p pass, least bool) {
	tiles := p.tiles()
	from, to := call.Share(g, p.Rows*tiles)
	row, number := from/tiles, from%tiles
	for range to - from {
		first := number * p.Tile
		start := row*p.SrcStride + first
		tile := src[start:][:min(p.Tile, p.Cols-first)]
		k := min(p.K, len(tile))
		h := heap[T]{values[row*p.ValueStride+number*p.K:][:k], positions[row*p.PositionStride+number*p.K:][:k], least}
		h.selectFrom(tile)
		for i, index := range h.indices {
			if len(origins) > 0 {
				h.indices[i] = origins[start+int(index)]
			} else {
				h.indices[i] = int32(first) + index
			}
		}
		number++
		if number == tiles {
			row, number = row+1, 0
		}
	}
}

// heap holds the best elements so far, with the worst of them at its root.
type heap[T kernels.Number] struct {
	values  []T
	indices []int32
	least   bool
}

// selectFrom leaves the best elements of tile in order.
func (h *heap[T]) selectFrom(tile []T) {
	k := len(h.values)
	for i := k - 1; i >= 0; i-- {
		h.sink(i, k, tile[i], int32(i))
	}
	for i := k; ; i++ {
		i += skip(tile[i:], h.values[0], h.least)
		if i == len(tile) {
			break
		}
		if v := tile[i]; v == v {
			h.sink(0, k, v, int32(i))
		}
	}
	for n := k - 1; n > 0; n-- {
		v, index := h.values[n], h.indices[n]
		h.values[n], h.indices[n] = h.values[0], h.indices[0]
		h.sink(0, n, v, index)
	}
}

// skip counts the leading elements that are no better than worst. It stops wherever either is NaN.
func skip[T kernels.Number](rest []T, worst T, least bool) int {
	i := 0
	if least {
		for i < len(rest) && rest[i] >= worst {
			i++
		}
		return i
	}
	for i < len(rest) && rest[i] <= worst {
		i++
	}
	return i
}

// sink puts an element in the hole at i, or as far below as it belongs among the first n.
func (h *heap[T]) sink(i, n int, v T, index int32) {
	values, indices, least := h.values[:n], h.indices[:n], h.least
	for i < n/2 {
		child := 2*i + 1
		if right := child + 1; right < n && behind(values[right], values[child], indices[right] > indices[child], least) {
			child = right
		}
		if behind(v, values[child], index > indices[child], least) {
			break
		}
		values[i], indices[i] = values[child], indices[child]
		i = child
	}
	values[i], indices[i] = v, index
}

// behind reports whether a comes after b in the result, given whether it does in the row.
func behind[T kernels.Number](a, b T, later, least bool) bool {
	switch {
	case a < b:
		return !least
	case a > b:
		return least
	case (a != a) != (b != b):
		return a != a
	}
	return later
}
