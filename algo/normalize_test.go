package algo_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/team"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/queue"
)

// normalizer is an algorithm that rewrites rows, and the same in plain Go.
type normalizer[T algo.Float] struct {
	run  func(dst, src algo.Matrix[T]) error
	want func(row []T) []float64
	// floor is the size below which a result's error counts as absolute.
	floor float64
}

func softmaxNormalizer[T algo.Float](r *rig.Rig, _ int) normalizer[T] {
	run := func(dst, src algo.Matrix[T]) error { return algo.Softmax(r.Stream, dst, src) }
	return normalizer[T]{run: run, floor: 1e-30, want: func(row []T) []float64 {
		top, total, want := float64(slices.Max(row)), 0.0, make([]float64, len(row))
		for i, x := range row {
			want[i] = math.Exp(float64(x) - top)
			total += want[i]
		}
		for i := range want {
			want[i] /= total
		}
		return want
	}}
}

func layerNormalizer[T algo.Float](r *rig.Rig, cols int) normalizer[T] {
	const epsilon = 0x1p-16
	scale, shift := generate[T](random, cols), generate[T](random, cols+1)[1:]
	times, plus := rig.Upload(r, scale), rig.Upload(r, shift)
	run := func(dst, src algo.Matrix[T]) error {
		return algo.LayerNorm(r.Stream, dst, src, times.Buffer, plus.Buffer, epsilon)
	}
	return normalizer[T]{run: run, floor: 1, want: func(row []T) []float64 {
		var mean, variance float64
		want := make([]float64, cols)
		for i, x := range row {
			want[i] = float64(x) - float64(row[0])
			mean += want[i] / float64(cols)
		}
		for _, x := range want {
			variance += (x - mean) * (x - mean) / float64(cols)
		}
		for i, x := range want {
			want[i] = (x-mean)/math.Sqrt(variance+epsilon)*float64(scale[i]) + float64(shift[i])
		}
		return want
	}}
}

// check runs on rows that have gap more elements between them. In place, the data is not aligned.
func (n normalizer[T]) check(r *rig.Rig, data []T, cols, gap int, inPlace bool) {
	r.Helper()
	const between = 7
	rows, stride := len(data)/cols, cols+gap
	dst := algo.Matrix[T]{Rows: rows, Cols: cols, Stride: stride}
	padded := filled(rows*stride, T(between))
	var got []T
	if inPlace {
		for row := range rows {
			copy(padded[row*stride:], data[row*cols:][:cols])
		}
		view, contents := unaligned(r, padded)
		dst.Data = view
		r.OK(n.run(dst, dst))
		got = contents()
	} else {
		out := rig.Upload(r, padded)
		dst.Data = out.Buffer
		r.OK(n.run(dst, algo.NewMatrix(rig.Upload(r, data).Buffer, rows, cols)))
		got = out.Contents(r)
	}
	tolerance := 1e-5
	if call.Size[T]() == 8 {
		tolerance = 1e-11
	}
	for row := range rows {
		sameBits(r, filled(gap, T(between)), got[row*stride+cols:][:gap])
		for col, want := range n.want(data[row*cols:][:cols]) {
			v := float64(got[row*stride+col])
			if math.IsNaN(v) != math.IsNaN(want) || math.Abs(v-want) > tolerance*max(n.floor, math.Abs(want)) || want == 0 && v != 0 {
				r.Fatalf("row %d, column %d of %d by %d is %v, and should be %v", row, col, rows, cols, v, want)
			}
		}
	}
}

func normalizesEveryShape[T algo.Float](of func(*rig.Rig, int) normalizer[T], shapes ...[2]int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		if call.Size[T]() == 8 {
			rig.NeedFloat64(t)
		}
		if quick() {
			shapes = append(shapes, unlessShort(
				[][2]int{{100_003, 10}, {300, 4096}, {5, team.LongestOnCPU + 1}, {3, 100_000}, {1, 1_300_021}},
				[][2]int{{7003, 10}, {17, 4096}, {3, team.LongestOnCPU + 1}, {1, 100_000}})...)
		}
		for i, shape := range shapes {
			n, data := of(r, shape[1]), generate[T](random, shape[0]*shape[1])
			n.check(r, data, shape[1], 4*(i%2), false)
			n.check(r, data, shape[1], i%3, true)
		}
	}
}

func TestSoftmaxAndLayerNormAgreeWithPlainGo(t *testing.T) {
	type logit float32
	// Each size of team has a shape.
	all := [][2]int{
		{0, 5}, {1, 1}, {257, 3}, {3, 8}, {70, 10}, {33, 32}, {3, 127}, {3, 129}, {9, 512}, {5, 513}, {3, 1028},
		{1, team.Longest - 1}, {2, team.Longest}, {2, team.Longest + 1}, {2, 2*team.Longest + 4},
	}
	some := [][2]int{{5, 10}, {1, team.Longest + 4}}
	t.Run("Softmax of float32", normalizesEveryShape(softmaxNormalizer[float32], all...))
	t.Run("Softmax of float64", normalizesEveryShape(softmaxNormalizer[float64], some...))
	t.Run("Softmax of a named float", normalizesEveryShape(softmaxNormalizer[logit], some[0]))
	t.Run("LayerNorm of float32", normalizesEveryShape(layerNormalizer[float32], all...))
	t.Run("LayerNorm of float64", normalizesEveryShape(layerNormalizer[float64], some...))
	t.Run("LayerNorm of a named float", normalizesEveryShape(layerNormalizer[logit], some[0]))
}

// eachRowLength calls f for rows that take a few items, and several pieces.
func eachRowLength(t *testing.T, f func(r *rig.Rig, cols int)) {
	all := []int{10, team.Longest + 4}
	if quick() {
		all = append(all, 1000, 3*team.LongestOnCPU+1)
	}
	for _, cols := range all {
		t.Run(fmt.Sprint(cols, " columns"), func(t *testing.T) { f(rig.Start(t), cols) })
	}
}

// rowAround returns random numbers around a mean, of which the last is replaced if one is given.
func rowAround(cols int, mean float32, last ...float64) []float32 {
	row := generate[float32](random, cols)
	for i := range row {
		row[i] += mean
	}
	for _, v := range last {
		row[cols-1] = float32(v)
	}
	return row
}

func TestSoftmaxTakesLargeValuesAndInfinities(t *testing.T) {
	eachRowLength(t, func(r *rig.Rig, cols int) {
		masked := filled(cols, float32(math.Inf(-1)))
		softmaxNormalizer[float32](r, cols).check(r, slices.Concat(
			rowAround(cols, 1e6), rowAround(cols, -1e6, math.Inf(-1)), rowAround(cols, 0, math.Inf(1)), rowAround(cols, 0, math.NaN()),
			masked, masked[2:], []float32{-500, -501}, rowAround(cols, -math.MaxFloat32), rowAround(cols, -math.MaxFloat32, math.MaxFloat32),
		), cols, 0, false)
	})
}

func TestLayerNormIsAccurateForALargeMeanAndKeepsNaNToItsRow(t *testing.T) {
	eachRowLength(t, func(r *rig.Rig, cols int) {
		layerNormalizer[float32](r, cols).check(r, slices.Concat(
			rowAround(cols, 1e6), rowAround(cols, 0, math.NaN()), filled(cols, float32(1234.567)),
			rowAround(cols, 0, math.Inf(1)), generate[float32](sorted, cols),
		), cols, 0, false)
	})
}

func TestOnlyLongRowsNeedTemporariesToBeNormalized(t *testing.T) {
	for cols, needs := range map[int]bool{0: false, team.Longest: false, 100_000: true} {
		m, vector := algo.NewMatrix(algo.Placeholder[float32](8*cols), 8, cols), algo.Placeholder[float32](cols)
		require.Equal(t, needs, rig.Must(measured(func(s *queue.Stream) error { return algo.Softmax(s, m, m) }))(t) > 0)
		require.Equal(t, needs, rig.Must(measured(func(s *queue.Stream) error { return algo.LayerNorm(s, m, m, vector, vector, 0) }))(t) > 0)
	}
}

func TestSoftmaxAndLayerNormRefuseWrongShapesAndOverlaps(t *testing.T) {
	r := rig.Start(t)
	a, b := algo.NewMatrix(rig.Upload(r, make([]float32, 12)).Buffer, 2, 3), algo.NewMatrix(rig.Upload(r, make([]float32, 6)).Buffer, 2, 3)
	three, four := rig.Upload(r, make([]float32, 3)).Buffer, rig.Upload(r, make([]float32, 4)).Buffer
	refused(r, algo.Softmax(r.Stream, algo.NewMatrix(a.Data, 3, 2), b), "algo.Softmax: bad argument: dst is 3 by 2, and must be 2 by 3")
	refused(r, algo.Softmax(r.Stream, a, b.Transposed()), "src is column-major")
	refused(r, algo.Softmax(r.Stream, a, algo.Matrix[float32]{Data: a.Data, Rows: 2, Cols: 3, Stride: 4}), "src overlaps dst, and is not the same elements")
	refused(r, algo.LayerNorm(r.Stream, a, b, four, three, 0), "scale has 4 elements, and needs 3")
	refused(r, algo.LayerNorm(r.Stream, a, b, three, four, 0), "shift has 4 elements, and needs 3")
	refused(r, algo.LayerNorm(r.Stream, a, b, rig.Must(a.Data.View(0, 3))(t), three, 0), "scale overlaps dst")
	refused(r, algo.LayerNorm(r.Stream, a, b, three, three, -1), "epsilon is -1")
	refused(r, algo.LayerNorm(r.Stream, a, b, three, three, float32(math.NaN())), "epsilon is NaN")
}
