package reduce

import (
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/kernels"
)

// short is the length of the longest row that gains little from fold.Value, and is left to a loop with no calls.
const short = 256

func reducePieces[T kernels.Number](g kernels.Group, values []T, positions []int32, src []T, origins []int32, s shape, kind fold.Kind) {
	cols, stride, pieces := int(s.Cols), int(s.Stride), int(s.Pieces)
	first, last := call.Share(g, int(s.Rows)*pieces)
	switch {
	case first == last:
	case cols > short || len(origins) > 0:
		identity := fold.Identity[T](kind)
		for i := first; i < last; i++ {
			origin, from := i/pieces*stride, i%pieces*int(s.Piece)
			x := src[origin+from:][:min(int(s.Piece), cols-from)]
			if !kind.IsArg() {
				values[i] = fold.Value(kind, identity, x)
				continue
			}
			at := from + fold.Position(kind, x)
			positions[i] = int32(at)
			if len(origins) > 0 {
				positions[i] = origins[origin+at]
			}
			if len(values) > 0 {
				values[i] = src[origin+at]
			}
		}
	case kind.IsArg():
		positionsInShortRows(positions[first:last], src[first*stride:], cols, stride, kind)
	default:
		valuesOfShortRows(values[first:last], src[first*stride:], cols, stride, kind)
	}
}

func valuesOfShortRows[T kernels.Number](dst, src []T, cols, stride int, kind fold.Kind) {
	switch kind {
	case fold.Sum:
		for i := range dst {
			dst[i] = fold.Total(src[i*stride:][:cols])
		}
	case fold.Min:
		for i := range dst {
			row := src[i*stride:][:cols]
			dst[i] = fold.Least(row[0], row[1:])
		}
	default:
		for i := range dst {
			row := src[i*stride:][:cols]
			dst[i] = fold.Greatest(row[0], row[1:])
		}
	}
}

func positionsInShortRows[T kernels.Number](dst []int32, src []T, cols, stride int, kind fold.Kind) {
	for i := range dst {
		row := src[i*stride:][:cols]
		var at int
		if kind == fold.ArgMin {
			at = fold.FirstLeast(row)
		} else {
			at = fold.FirstGreatest(row)
		}
		if fold.IsFloatZero(row[at]) {
			at = fold.BestZero(kind, row, at)
		}
		dst[i] = int32(at)
	}
}
