package algo_test

import (
	"math"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/transpose"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

// layoutToTranspose returns a matrix with no data, how many elements it spans, and where each is.
func layoutToTranspose[T any](rows, cols, gap int, columnMajor bool) (m algo.Matrix[T], n int, place func(row, col int) int) {
	m = algo.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + gap, ColumnMajor: columnMajor}
	if columnMajor {
		m.Stride = rows + gap
		return m, cols * m.Stride, func(row, col int) int { return col*m.Stride + row }
	}
	return m, rows * m.Stride, func(row, col int) int { return row*m.Stride + col }
}

func transposesEveryLayout[T algo.Element](shapes ...[2]int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		for _, shape := range shapes {
			for variant := range 8 {
				rows, cols, gap := shape[0], shape[1], variant/4
				t.Logf("%d by %d, variant %d", rows, cols, variant)
				src, n, from := layoutToTranspose[T](rows, cols, 3*gap, variant&1 != 0)
				dst, m, to := layoutToTranspose[T](cols, rows, gap, variant&2 != 0)
				data, want := elementsOfAnyBits[T](n), elementsOfAnyBits[T](m + 1)[1:]
				out := rig.Upload(r, want)
				src.Data, _ = unaligned(r, data)
				dst.Data = out.Buffer
				for i := range rows * cols {
					want[to(i%cols, i/cols)] = data[from(i/cols, i%cols)]
				}
				r.OK(algo.Transpose(r.Stream, dst, src))
				sameBits(r, want, out.Contents(r))
			}
		}
	}
}

func TestTransposeMovesEveryElementBetweenAnyLayouts(t *testing.T) {
	const side = transpose.Side
	shapes := [][2]int{{0, 3}, {3, 0}, {1, 1}, {1, 300}, {301, 1}, {257, 3}, {20, 130}, {side, side}, {side + 4, 12}, {8, 260}, {side - 1, side + 1}, {side + 1, 2*side + 1}}
	if quick() {
		shapes = append(shapes, unlessShort(
			[][2]int{{1001, 517}, {516, 1000}, {2, 100_003}, {1, 100_003}, {9001, 11}},
			[][2]int{{301, 219}, {2, 33_003}, {1, 66_003}})...)
	}
	t.Run("float32", transposesEveryLayout[float32](shapes...))
	t.Run("uint8", transposesEveryLayout[uint8]([2]int{side + 4, 70}))
	t.Run("BFloat16", transposesEveryLayout[kernels.BFloat16]([2]int{5, 72}))
	t.Run("float64", transposesEveryLayout[float64]([2]int{side + 4, 17}))
}

func TestTransposeTakesAnyStrideForALoneRow(t *testing.T) {
	r := rig.Start(t)
	src, dst := rig.Upload(r, []int32{1, 9, 2, 9, 3}), rig.Upload(r, make([]int32, 3))
	row := algo.Matrix[int32]{Data: dst.Buffer, Rows: 1, Cols: 3, Stride: math.MaxInt/2 + 1}
	r.OK(algo.Transpose(r.Stream, row, algo.Matrix[int32]{Data: src.Buffer, Rows: 3, Cols: 1, Stride: 2}))
	sameBits(r, []int32{1, 2, 3}, dst.Contents(r))
}

func TestTransposeRefusesAWrongShapeOrOverlap(t *testing.T) {
	r := rig.Start(t)
	a, b := rig.Upload(r, make([]int32, 6)).Buffer, rig.Upload(r, make([]int32, 6)).Buffer
	refused(r, algo.Transpose(r.Stream, algo.NewMatrix(a, 2, 3), algo.NewMatrix(b, 2, 3)), "algo.Transpose: bad argument: dst is 2 by 3, and must be 3 by 2")
	refused(r, algo.Transpose(r.Stream, algo.NewMatrix(a, 2, 2), algo.NewMatrix(a, 2, 2)), "src overlaps dst")
	refused(r, algo.Transpose(r.Stream, algo.NewMatrix(a, 3, 3), algo.NewMatrix(b, 3, 3)), "its data has only 6 elements")
}
