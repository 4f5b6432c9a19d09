package algo_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/topk"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

// bestOfRows returns the first k of each row after a stable sort.
func bestOfRows[T any](data []T, rows, k int, compare func(a, b T) int) (values []T, positions []int32) {
	for row := range rows {
		cols := len(data) / rows
		own, all := data[row*cols:][:cols], make([]int32, cols)
		for i := range all {
			all[i] = int32(i)
		}
		slices.SortFunc(all, func(a, b int32) int { return cmp.Or(compare(own[a], own[b]), cmp.Compare(a, b)) })
		for _, i := range all[:k] {
			values, positions = append(values, own[i]), append(positions, i)
		}
	}
	return values, positions
}

func greatestFirst[T kernels.Number](a, b T) int { return cmp.Compare(b, a) }

func checkTopK[T kernels.Number](r *rig.Rig, data []T, rows, cols, k int) {
	r.Helper()
	wantValues, wantPositions := bestOfRows(data, rows, k, greatestFirst)
	src, _ := uploadSpaced(r, data, rows, cols, 3, 100, false)
	values, gotValues := uploadSpaced(r, filled(rows*k, T(7)), rows, k, 1, 7, false)
	positions, gotPositions := uploadSpaced(r, filled(rows*k, int32(-1)), rows, k, 2, -1, true)
	r.OK(algo.TopK(r.Stream, values, positions, src))
	sameBits(r, spacedRows(wantPositions, rows, 2, -1), gotPositions())
	sameBits(r, spacedRows(wantValues, rows, 1, 7), gotValues())
}

// topKsOf takes shapes as rows, columns and k. Only a quick device tries every pattern.
func topKsOf[T kernels.Number](some []pattern, shapes ...[3]int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		if quick() {
			some = patterns
		}
		for _, shape := range shapes {
			rows, cols, k := shape[0], shape[1], shape[2]
			t.Logf("the best %d in %d rows of %d", k, rows, cols)
			for _, p := range some {
				input(r, p, rows*cols, func(data []T) { checkTopK(r, data, rows, cols, k) })
			}
		}
	}
}

func TestTopKIsTheStartOfAStableSort(t *testing.T) {
	type score int16
	const tile, most = topk.Tile, topk.Most
	t.Run("shapes", topKsOf[float32]([]pattern{random},
		[3]int{0, 0, 0}, [3]int{0, 5, 2}, [3]int{2, 0, 0}, [3]int{2, 5, 0}, [3]int{1, 1, 1}, [3]int{33, 11, 11}, [3]int{3, 100, 100},
		[3]int{2, 256, 1}, [3]int{2, 257, 16}, [3]int{1, 1000, 17}, [3]int{1, 3000, 256}, [3]int{1, 3000, 257},
		[3]int{1, tile - 1, 3}, [3]int{1, tile, 64}, [3]int{2, tile + 1, 10}, [3]int{1, tile + 9, most}))
	t.Run("patterns", topKsOf[float32](patterns, [3]int{35, 16, 4}, [3]int{2, tile + 700, 10}, [3]int{1, 5000, 300}))
	kernelShapes := [][3]int{{3, 21, 6}, {1, tile + 300, 20}, {1, most + 9, most + 1}}
	t.Run("int8", topKsOf[int8]([]pattern{extreme}, kernelShapes...))
	t.Run("a named int16", topKsOf[score]([]pattern{random}, kernelShapes...))
	t.Run("uint32", topKsOf[uint32]([]pattern{extreme}, kernelShapes[:2]...))
	t.Run("float64", topKsOf[float64]([]pattern{extreme}, kernelShapes...))
	t.Run("int64", topKsOf[int64]([]pattern{random}, kernelShapes[:2]...))
	t.Run("merged", topKsOf[float32]([]pattern{extreme}, [3]int{2, 2*most + 5, most + 100}))
	if quick() {
		t.Run("large", topKsOf[float32](nil, unlessShort(
			[][3]int{{1, 1_000_003, 10}, {3, 150_000, 2000}, {2, 70_001, 5000}, {2, 40_000, 40_000}, {20_000, 16, 4}, {3000, 200, 8}},
			[][3]int{{1, 70_001, 10}, {3, 22_000, 500}, {2, 33_000, 33_000}, {4100, 16, 4}})...))
	}
}

func TestTopKFindsAFewAmongTheLeastOfAllValues(t *testing.T) {
	r := rig.Start(t)
	const n = topk.Tile + 400
	floats, integers := filled(n, float32(math.NaN())), filled(n, int32(math.MinInt32))
	for _, i := range []int{5, 4000, n - 1} {
		floats[i], integers[i] = float32(math.Inf(-1)), math.MinInt32+1
	}
	checkTopK(r, floats, 1, n, 10)
	checkTopK(r, integers, 1, n, 10)
}

func TestTopKRefusesWrongShapesAndOverlaps(t *testing.T) {
	r := rig.Start(t)
	matrix := func(rows, cols int) algo.Matrix[int32] {
		return algo.NewMatrix(rig.Upload(r, make([]int32, rows*cols)).Buffer, rows, cols)
	}
	values, positions, src := matrix(2, 3), matrix(2, 3), matrix(2, 5)
	refused(r, algo.TopK(r.Stream, values, positions, matrix(2, 2)), "values has 3 columns, and src has only 2 to choose from")
	refused(r, algo.TopK(r.Stream, values, positions, matrix(3, 5)), "values is 2 by 3, and must be 3 by 3")
	refused(r, algo.TopK(r.Stream, values, matrix(2, 4), src), "positions is 2 by 4, and must be 2 by 3")
	refused(r, algo.TopK(r.Stream, values, values, src), "positions overlaps values")
	refused(r, algo.TopK(r.Stream, values, positions, values), "src overlaps values")
	refused(r, algo.TopK(r.Stream, values, positions, matrix(5, 2).Transposed()), "src is column-major")
}
