package algo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/product"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// laidOut is a matrix on the device, with gaps after its lines.
type laidOut[T any] struct {
	algo.Matrix[T]
	contents func() []T
}

// layOut returns the elements of a matrix in the given layout, with filler in the gaps.
func layOut[T any](rows, cols, gap int, columnMajor bool, filler T, element func(i, j int) T) (data []T, stride int) {
	if columnMajor {
		return layOut(cols, rows, gap, false, filler, func(i, j int) T { return element(j, i) })
	}
	for i := range rows {
		for j := range cols {
			data = append(data, element(i, j))
		}
		data = append(data, filled(gap, filler)...)
	}
	return data, cols + gap
}

func uploadMatrix[T any](r *rig.Rig, rows, cols, gap int, columnMajor bool, filler T, element func(i, j int) T) laidOut[T] {
	data, stride := layOut(rows, cols, gap, columnMajor, filler, element)
	view, contents := unaligned(r, data)
	return laidOut[T]{algo.Matrix[T]{Data: view, Rows: rows, Cols: cols, Stride: stride, ColumnMajor: columnMajor}, contents}
}

// checkProduct multiplies whole numbers, whose sums are exact. Each bit of layout makes one matrix
// column-major. The factors' gaps hold poison, which would show in any sum that read it.
func checkProduct[Out kernels.Number, In algo.Element](r *rig.Rig, m, n, k, layout int, from func(int8) In, poison In) {
	r.Helper()
	a, b := generate[int8](random, m*k), generate[int8](random, k*n+1)
	left := uploadMatrix(r, m, k, 3, layout&1 != 0, poison, func(i, j int) In { return from(a[i*k+j]) })
	right := uploadMatrix(r, k, n, layout%3, layout&2 != 0, poison, func(i, j int) In { return from(b[i*n+j]) })
	dst := uploadMatrix(r, m, n, 1, layout&4 != 0, 7, func(int, int) Out { return 9 })
	r.OK(algo.MatMul(r.Stream, dst.Matrix, left.Matrix, right.Matrix))
	want, _ := layOut(m, n, 1, layout&4 != 0, 7, func(i, j int) Out {
		sum := 0
		for at := range k {
			sum += int(a[i*k+at]) * int(b[at*n+j])
		}
		return Out(sum)
	})
	require.Equal(r, want, append([]Out(nil), dst.contents()...), "%d by %d by %d, layout %03b", m, n, k, layout)
}

func products[Out kernels.Number, In algo.Element](t *testing.T, everyShape bool, from func(int8) In, poison In) {
	r := rig.Start(t)
	const square = product.Square
	shapes := [][3]int{{square + 1, 5, 37}, {3, 2, 0}}
	if everyShape || quick() {
		shapes = append(shapes, [][3]int{{0, 3, 2}, {3, 0, 2}, {1, 1, 1}, {square - 1, square, 31}, {2, square + 1, 32}, {square, square - 1, 33}, {5, 3, 270}}...)
	}
	if quick() {
		shapes = append(shapes, unlessShort(
			[][3]int{{300, 260, 129}, {1, 1000, 900}, {2100, 2, 1001}, {70, 70, 1023}, {66, 390, 35}},
			[][3]int{{1, 1000, 67}, {1000, 2, 35}, {66, 390, 3}})...)
	}
	for i, shape := range shapes {
		for layout := range 8 {
			if layout == i%8 || quick() {
				checkProduct[Out](r, shape[0], shape[1], shape[2], layout, from, poison)
			}
		}
	}
}

func TestMatMulTakesAnyShapeStrideAndLayout(t *testing.T) {
	type weight float32
	nan := float32(math.NaN())
	t.Run("float32", func(t *testing.T) { products[weight](t, true, func(v int8) weight { return weight(v) }, weight(nan)) })
	t.Run("int8", func(t *testing.T) { products[int32](t, false, func(v int8) int8 { return v }, 99) })
	t.Run("Float16", func(t *testing.T) {
		products[float32](t, false, func(v int8) kernels.Float16 { return kernels.ToFloat16(float32(v)) }, kernels.ToFloat16(nan))
	})
	t.Run("float64", func(t *testing.T) {
		rig.NeedFloat64(t)
		products[float64](t, false, func(v int8) float64 { return float64(v) }, math.NaN())
	})
}

func TestAnInfinityReachesOnlyItsOwnRowOfAProduct(t *testing.T) {
	r := rig.Start(t)
	inf := float32(math.Inf(1))
	a, b, dst := rig.Upload(r, []float32{inf, 1, 2, 3}), rig.Upload(r, []float32{1, -1, 1, 1}), rig.Upload(r, make([]float32, 4))
	r.OK(algo.MatMul(r.Stream, algo.NewMatrix(dst.Buffer, 2, 2), algo.NewMatrix(a.Buffer, 2, 2), algo.NewMatrix(b.Buffer, 2, 2)))
	sameBits(r, []float32{inf, -inf, 5, 1}, dst.Contents(r))
}

func TestAProductOfAnySizeHasBoundedTemporaries(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 100_000_000}, {20_000, 20_000, 20_000}, {5_000_000, 3, 40}, {3, 5_000_000, 40}} {
		m, n, k := shape[0], shape[1], shape[2]
		bytes := rig.Must(measured(func(s *queue.Stream) error {
			matrix := func(rows, cols int) algo.Matrix[float32] {
				return algo.NewMatrix(algo.Placeholder[float32](rows*cols), rows, cols)
			}
			return algo.MatMul(s, matrix(m, n), matrix(m, k), matrix(k, n))
		}))(t)
		require.LessOrEqual(t, bytes, int64(512<<20), "%v", shape)
	}
}

func TestMatMulRefusesWrongShapesAndTypes(t *testing.T) {
	r := rig.Start(t)
	in, out := rig.Upload(r, make([]float32, 12)).Buffer, rig.Upload(r, make([]float32, 12)).Buffer
	a, dst := algo.NewMatrix(in, 3, 4), algo.NewMatrix(out, 3, 3)
	refused(r, algo.MatMul(r.Stream, dst, a, a), "a has 4 columns, and b has 3 rows")
	refused(r, algo.MatMul(r.Stream, dst, a.Transposed(), a), "dst is 3 by 3, and must be 4 by 4")
	refused(r, algo.MatMul(r.Stream, dst, dst, dst), "a overlaps dst")
	refused(r, algo.MatMul(r.Stream, dst, a, algo.NewMatrix(in, 4, 4)), "b is 4 by 4 with a stride of 4, and its data has only 12 elements")
	refused(r, algo.MatMul(r.Stream, dst, algo.NewMatrix(in, -3, 4), a), "a has a negative size")
	refused(r, algo.MatMul(r.Stream, dst, algo.Matrix[float32]{Data: in, Rows: 3, Cols: 4, Stride: 3}, a), "stride of 3, which is less than the 4 elements of a row")
	refused(r, algo.MatMul(r.Stream, dst, algo.Matrix[float32]{Data: in, Rows: 3, Cols: 4, Stride: math.MaxInt}, a), "its data has only 12 elements")
	whole := algo.NewMatrix(rig.Upload(r, make([]int32, 9)).Buffer, 3, 3)
	refused(r, algo.MatMul(r.Stream, dst, whole, whole), "factors of int32 cannot give a result of float32")
}
