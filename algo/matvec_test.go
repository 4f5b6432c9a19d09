package algo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

// spacedRows returns data with gap copies of filler after each row but the last.
func spacedRows[T any](data []T, rows, gap int, filler T) (spaced []T) {
	spaced = slices.Grow(spaced, len(data)+rows*gap)
	for row := range rows {
		if row > 0 {
			spaced = append(spaced, filled(gap, filler)...)
		}
		cols := len(data) / rows
		spaced = append(spaced, data[row*cols:][:cols]...)
	}
	return spaced
}

// uploadSpaced returns a matrix with gaps between its rows.
func uploadSpaced[T any](r *rig.Rig, data []T, rows, cols, gap int, filler T, aligned bool) (m algo.Matrix[T], contents func() []T) {
	r.Helper()
	m = algo.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + gap}
	data = spacedRows(data, rows, gap, filler)
	if !aligned {
		m.Data, contents = unaligned(r, data)
		return m, contents
	}
	buf := rig.Upload(r, data)
	m.Data = buf.Buffer
	return m, func() []T { return buf.Contents(r) }
}

// checkMatVec multiplies small whole numbers, whose sums are exact in any order.
func checkMatVec[Out kernels.Number, In algo.Element](r *rig.Rig, from func(int) In, lines, length, gap int, columnMajor, aligned bool) {
	r.Helper()
	rng := seeded(lines + length)
	draw := func(n int) (numbers []int, elements []In) {
		numbers, elements = make([]int, n), make([]In, n)
		for i := range n {
			numbers[i] = rng.IntN(15) - 7
			elements[i] = from(numbers[i])
		}
		return numbers, elements
	}
	a, elements := draw(lines * length)
	m, _ := uploadSpaced(r, elements, lines, length, gap, from(100), aligned)
	if columnMajor {
		m = m.Transposed()
	}
	x, elements := draw(m.Cols)
	vector, _ := uploadSpaced(r, elements, 1, m.Cols, 0, from(0), aligned || gap > 0)
	want := make([]Out, m.Rows)
	for i, v := range a {
		row, col := i/length, i%length
		if columnMajor {
			row, col = col, row
		}
		want[row] += Out(v * x[col])
	}
	y := rig.Upload(r, filled(m.Rows, Out(9)))
	r.OK(algo.MatVec(r.Stream, y.Buffer, m, vector.Data))
	require.Equal(r, want, y.Contents(r), "%d by %d, gap %d, column-major %t, aligned %t", m.Rows, m.Cols, gap, columnMajor, aligned)
}

func matVecsOf[Out kernels.Number, In algo.Element](from func(int) In, shapes ...[2]int) func(*testing.T) {
	return func(t *testing.T) {
		if call.Size[In]() == 8 {
			rig.NeedFloat64(t)
		}
		r := rig.Start(t)
		// The long ones are cut into parts, in one layout each.
		shapes = append(shapes, [2]int{37, 131}, [2]int{2, 33_003}, [2]int{8300, 3})
		if quick() {
			shapes = append(shapes, unlessShort(
				[][2]int{{1500, 2100}, {3, 300_001}, {300_001, 5}, {70_000, 64}},
				[][2]int{{40, 2100}, {14_001, 5}})...)
		}
		for i, shape := range shapes {
			for _, columnMajor := range []bool{false, true} {
				gap := -shape[1] & 15
				if shape[0] < 5000 || columnMajor || quick() {
					checkMatVec[Out](r, from, shape[0], shape[1], gap, columnMajor, true)
				}
				if shape[0]*shape[1] < 5000 || quick() {
					checkMatVec[Out](r, from, shape[0], shape[1], gap*(i%2), columnMajor, false)
				}
			}
		}
	}
}

func TestMatVecMultipliesEveryShapeAndLayout(t *testing.T) {
	type weight float32
	t.Run("float32", matVecsOf[float32](func(v int) weight { return weight(v) },
		[2]int{0, 0}, [2]int{0, 3}, [2]int{3, 0}, [2]int{1, 1}, [2]int{1, 70}, [2]int{70, 1}, [2]int{1025, 4}, [2]int{5, 1023}))
	t.Run("float64", matVecsOf[float64](func(v int) float64 { return float64(v) }))
	t.Run("Float16", matVecsOf[float32](func(v int) kernels.Float16 { return kernels.ToFloat16(float32(v)) }, [2]int{9, 64}))
	t.Run("int8", matVecsOf[int32](func(v int) int8 { return int8(v) }, [2]int{9, 64}))
}

func TestMatVecOfInt8TakesTheWholeRange(t *testing.T) {
	r := rig.Start(t)
	const n = 48
	a, x := generate[int8](extreme, n*n), generate[int8](extreme, n)
	var want, wantTransposed [n]int32
	for i, v := range a {
		want[i/n] += int32(v) * int32(x[i%n])
		wantTransposed[i%n] += int32(v) * int32(x[i/n])
	}
	m, vector, y := algo.NewMatrix(rig.Upload(r, a).Buffer, n, n), rig.Upload(r, x).Buffer, rig.Upload(r, make([]int32, n))
	r.OK(algo.MatVec(r.Stream, y.Buffer, m, vector))
	sameBits(r, want[:], y.Contents(r))
	r.OK(algo.MatVec(r.Stream, y.Buffer, m.Transposed(), vector))
	sameBits(r, wantTransposed[:], y.Contents(r))
}

func TestMatVecKeepsANaNToItsRow(t *testing.T) {
	r := rig.Start(t)
	const n = 9
	nan := float32(math.NaN())
	a := filled(n*n, float32(1))
	a[n*n-1] = nan
	m, _ := uploadSpaced(r, a, n, n, 3, nan, true)
	for _, m := range []algo.Matrix[float32]{m, m.Transposed()} {
		y := rig.Upload(r, make([]float32, n))
		r.OK(algo.MatVec(r.Stream, y.Buffer, m, rig.Upload(r, filled(n, float32(2))).Buffer))
		got := y.Contents(r)
		sameBits(r, filled(n-1, float32(2*n)), got[:n-1])
		require.True(t, got[n-1] != got[n-1])
	}
}

func TestMatVecRefusesWrongLengthsTypesAndOverlaps(t *testing.T) {
	r := rig.Start(t)
	a := algo.NewMatrix(rig.Upload(r, make([]float32, 6)).Buffer, 2, 3)
	two, three := rig.Upload(r, make([]float32, 2)).Buffer, rig.Upload(r, make([]float32, 3)).Buffer
	refused(r, algo.MatVec(r.Stream, two, a.Transposed(), three), "y has 2 elements, and needs 3: one for each row of a")
	refused(r, algo.MatVec(r.Stream, two, algo.NewMatrix(a.Data, 2, 2), three), "x has 3 elements, and needs 2: one for each column of a")
	refused(r, algo.MatVec(r.Stream, two, algo.NewMatrix(a.Data, 2, 2), two), "x overlaps y")
	refused(r, algo.MatVec(r.Stream, rig.Must(a.Data.View(4, 6))(t), a, three), "a overlaps y")
	refused(r, algo.MatVec(r.Stream, rig.Upload(r, make([]int32, 2)).Buffer, a, three), "factors of float32 cannot give a result of int32")
}
