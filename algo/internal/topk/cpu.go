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
		indices := positions[row*p.PositionStride+number*p.K:][:k]
		selectFrom(values[row*p.ValueStride+number*p.K:][:k], indices, tile, least)
		for i, index := range indices {
			if len(origins) > 0 {
				indices[i] = origins[start+int(index)]
			} else {
				indices[i] = int32(first) + index
			}
		}
		number++
		if number == tiles {
			row, number = row+1, 0
		}
	}
}

// selectFrom leaves the best elements of tile in order. Until the end, values and indices
// are a heap with the worst at its root. To find the least, it holds them negated.
func selectFrom[T kernels.Number](values []T, indices []int32, tile []T, least bool) {
	k := len(values)
	for i := k - 1; i >= 0; i-- {
		sink(values, indices, i, negatedIf(least, tile[i]), int32(i))
	}
	for i := k; ; i++ {
		if least {
			i += leadingAtLeast(tile[i:], -values[0])
		} else {
			i += leadingAtMost(tile[i:], values[0])
		}
		if i >= len(tile) {
			break
		}
		if v := tile[i]; v == v {
			sink(values, indices, 0, negatedIf(least, v), int32(i))
		}
	}
	for n := k - 1; n >= 0; n-- {
		v, index := values[n], indices[n]
		values[n], indices[n] = negatedIf(least, values[0]), indices[0]
		if n > 0 {
			sink(values[:n], indices, 0, v, index)
		}
	}
}

// leadingAtMost counts the first elements of x that are at most the limit, which no NaN is.
// Nearly all the time is spent here, so it takes four at a time.
func leadingAtMost[T kernels.Number](x []T, limit T) (n int) {
	for n < len(x)-3 && x[n] <= limit && x[n+1] <= limit && x[n+2] <= limit && x[n+3] <= limit {
		n += 4
	}
	for n < len(x) && x[n] <= limit {
		n++
	}
	return n
}

// leadingAtLeast is the reverse of [leadingAtMost].
func leadingAtLeast[T kernels.Number](x []T, limit T) (n int) {
	for n < len(x)-3 && x[n] >= limit && x[n+1] >= limit && x[n+2] >= limit && x[n+3] >= limit {
		n += 4
	}
	for n < len(x) && x[n] >= limit {
		n++
	}
	return n
}

func negatedIf[T kernels.Number](negate bool, v T) T {
	if negate {
		return -v
	}
	return v
}

// sink puts an element in the heap's hole at i, or as far below as it belongs.
func sink[T kernels.Number](values []T, indices []int32, i int, v T, index int32) {
	indices = indices[:len(values)]
	for i < len(values)/2 {
		child := 2*i + 1
		worse := values[child]
		if right := child + 1; right < len(values) {
			if other := values[right]; !(other > worse) && (other < worse || losesTie(other, worse, indices[right] > indices[child])) {
				child, worse = right, other
			}
		}
		if !(v > worse) && (v < worse || losesTie(v, worse, index > indices[child])) {
			break
		}
		values[i], indices[i] = worse, indices[child]
		i = child
	}
	values[i], indices[i] = v, index
}

// losesTie reports whether a comes after b, if neither is greater, given whether it is later in the row.
func losesTie[T kernels.Number](a, b T, later bool) bool {
	if (a != a) != (b != b) {
		return a != a
	}
	return later
}
