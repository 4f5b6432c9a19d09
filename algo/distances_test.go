package algo_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/topk"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/queue"
)

var everyMetric = []algo.Metric{algo.Dot, algo.Cosine, algo.L2}

func plainMetric[T algo.Float](metric algo.Metric, a, b []T) float64 {
	var dot, aa, bb, squares float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		dot, aa, bb, squares = dot+x*y, aa+x*x, bb+y*y, squares+(x-y)*(x-y)
	}
	switch {
	case metric == algo.Dot:
		return dot
	case metric == algo.L2:
		return math.Sqrt(squares)
	case aa == 0 || bb == 0:
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}

func distancesOf[T algo.Float](r *rig.Rig, queries, vectors algo.Matrix[T], metric algo.Metric) []T {
	r.Helper()
	dst, contents := uploadSpaced(r, make([]T, queries.Rows*vectors.Rows), queries.Rows, vectors.Rows, 1, 7, true)
	r.OK(algo.Distances(r.Stream, dst, queries, vectors, metric))
	var scores []T
	for i, v := range contents() {
		if i%dst.Stride < dst.Cols {
			scores = append(scores, v)
		} else {
			require.Equal(r, T(7), v, "what lies between rows")
		}
	}
	return scores
}

// checkNearest requires the very scores of Distances, in order.
func checkNearest[T algo.Float](r *rig.Rig, queries, vectors algo.Matrix[T], metric algo.Metric, all []T, k int) (scores []T, positions []int32) {
	r.Helper()
	scores, positions = bestOfRows(all, queries.Rows, k, func(a, b T) int {
		if metric == algo.L2 {
			a, b = -a, -b
		}
		return cmp.Compare(b, a)
	})
	best, gotScores := uploadSpaced(r, make([]T, len(scores)), queries.Rows, k, 2, 7, false)
	where, gotPositions := uploadSpaced(r, make([]int32, len(scores)), queries.Rows, k, 1, -1, true)
	r.OK(algo.Nearest(r.Stream, best, where, queries, vectors, metric))
	sameBits(r, spacedRows(positions, queries.Rows, 1, -1), gotPositions())
	sameBits(r, spacedRows(scores, queries.Rows, 2, 7), gotScores())
	return scores, positions
}

// searchesOf takes shapes as queries, vectors, columns and the gap between rows.
func searchesOf[T algo.Float](tolerance float64, shapes ...[4]int) func(*testing.T) {
	return func(t *testing.T) {
		if call.Size[T]() == 8 {
			rig.NeedFloat64(t)
		}
		r := rig.Start(t)
		if quick() {
			shapes = append(shapes, unlessShort(
				[][4]int{{1, 20_001, 384, 0}, {65, 9001, 50, 0}},
				[][4]int{{1, 401, 384, 0}, {65, 101, 50, 0}})...)
		}
		for i, shape := range shapes {
			m, n, cols, gap := shape[0], shape[1], shape[2], shape[3]
			data := generate[T](random, (m+n)*cols)
			q, v := data[:m*cols], data[m*cols:]
			if n > 2 {
				clear(v[cols:][:cols])
			}
			queries, _ := uploadSpaced(r, q, m, cols, gap, T(math.NaN()), true)
			vectors, _ := uploadSpaced(r, v, n, cols, gap, T(math.NaN()), i%2 == 0)
			for _, metric := range everyMetric {
				all := distancesOf(r, queries, vectors, metric)
				for j, got := range all {
					want := plainMetric(metric, q[j/n*cols:][:cols], v[j%n*cols:][:cols])
					if !(math.Abs(want-float64(got)) <= tolerance) {
						t.Fatalf("score %d of %v by metric %d is %v, and should be %v", j, shape, metric, got, want)
					}
				}
				checkNearest(r, queries, vectors, metric, all, min(n, 5))
				if m > 1 {
					first := queries
					first.Rows = 1
					sameBits(r, all[:n], distancesOf(r, first, vectors, metric))
				}
			}
		}
	}
}

func TestDistancesAreCloseAndNearestOrdersThem(t *testing.T) {
	type feature float32
	t.Run("float32", searchesOf[feature](2e-4, [4]int{0, 3, 4, 0}, [4]int{3, 0, 4, 0}, [4]int{2, 3, 0, 2}, [4]int{1, 1, 1, 0},
		[4]int{1, 33, 128, 0}, [4]int{2, 17, 127, 1}, [4]int{5, 35, 3, 0}, [4]int{9, 6, 293, 3}, [4]int{4, 16, 33, 0}))
	t.Run("float64", searchesOf[float64](1e-12, [4]int{5, 18, 167, 1}))
}

func TestRoundingDoesNotTakeACosineBeyondOne(t *testing.T) {
	r := rig.Start(t)
	const n, cols = 64, 7
	query := generate[float32](random, cols)
	var multiples []float32
	factors := generate[float32](random, n)
	for _, factor := range factors {
		for _, v := range query {
			multiples = append(multiples, factor*v)
		}
	}
	queries, vectors := algo.NewMatrix(rig.Upload(r, query).Buffer, 1, cols), algo.NewMatrix(rig.Upload(r, multiples).Buffer, n, cols)
	for i, cosine := range distancesOf(r, queries, vectors, algo.Cosine) {
		require.InDelta(t, math.Copysign(1, float64(factors[i])), cosine, 1e-5)
		require.LessOrEqual(t, max(cosine, -cosine), float32(1))
	}
}

func TestNearestFindsAStoredVectorFarFromTheOrigin(t *testing.T) {
	r := rig.Start(t)
	const n, cols = 70, 24
	data := generate[float32](random, n*cols)
	for i := range data {
		data[i] += 1e6
	}
	vectors := algo.NewMatrix(rig.Upload(r, data).Buffer, n, cols)
	queries := algo.NewMatrix(rig.Must(vectors.Data.View(40*cols, 43*cols))(t), 3, cols)
	scores, positions := checkNearest(r, queries, vectors, algo.L2, distancesOf(r, queries, vectors, algo.L2), 1)
	require.Equal(t, []float32{0, 0, 0}, scores)
	require.Equal(t, []int32{40, 41, 42}, positions)
}

func TestNearestPutsNaNLastAndTiesInOrder(t *testing.T) {
	r := rig.Start(t)
	queries := algo.NewMatrix(rig.Upload(r, []float32{1}).Buffer, 1, 1)
	for _, shape := range [][2]int{{11, 11}, {600, 20}, {topk.Most + 30, topk.Most + 25}} {
		n, k := shape[0], shape[1]
		data := generate[float32](extreme, n)
		data[0] = float32(math.NaN())
		vectors := algo.NewMatrix(rig.Upload(r, data).Buffer, n, 1)
		for _, metric := range []algo.Metric{algo.Dot, algo.L2} {
			scores, _ := checkNearest(r, queries, vectors, metric, distancesOf(r, queries, vectors, metric), k)
			require.False(t, scores[0] != scores[0])
		}
	}
}

func TestNearestTakesManyQueriesInBatches(t *testing.T) {
	for _, shape := range [][2]int{{1_000_000, 10}, {100_000, 10}, {topk.Tile + 1, 1}, {100_000, topk.Most}, {topk.Tile + 1, topk.Most}, {topk.Tile + topk.Most, topk.Most}, {100_000, 50_000}} {
		const m, cols = 5000, 8
		n, k := shape[0], shape[1]
		matrix := func(rows, cols int) algo.Matrix[float32] {
			return algo.NewMatrix(algo.Placeholder[float32](rows*cols), rows, cols)
		}
		bytes, err := measured(func(s *queue.Stream) error {
			return algo.Nearest(s, matrix(m, k), algo.NewMatrix(algo.Placeholder[int32](m*k), m, k), matrix(m, cols), matrix(n, cols), algo.Dot)
		})
		require.NoError(t, err)
		require.LessOrEqual(t, bytes, int64(256<<20), "the best %d of %d", k, n)
	}

	r := rig.Start(t)
	rig.Need(t, quick() && !testing.Short(), "a quick device, and no -short")
	const m, n = 70, 1 << 20
	line, want := make([]float32, n), make([]int32, m)
	for i := range line {
		line[i] = float32(n - i)
	}
	for i := range want {
		want[i] = int32(i)
	}
	vectors := algo.NewMatrix(rig.Upload(r, line).Buffer, n, 1)
	scores, positions := rig.Upload(r, filled(m, float32(7))), rig.Upload(r, make([]int32, m))
	queries := algo.NewMatrix(rig.Upload(r, slices.Clone(line[:m])).Buffer, m, 1)
	r.OK(algo.Nearest(r.Stream, algo.NewMatrix(scores.Buffer, m, 1), algo.NewMatrix(positions.Buffer, m, 1), queries, vectors, algo.L2))
	sameBits(r, want, positions.Contents(r))
	sameBits(r, make([]float32, m), scores.Contents(r))
}

func TestASearchRefusesWrongShapesMetricsAndOverlaps(t *testing.T) {
	r := rig.Start(t)
	matrix := func(rows, cols int) algo.Matrix[float32] {
		return algo.NewMatrix(rig.Upload(r, make([]float32, rows*cols)).Buffer, rows, cols)
	}
	queries, vectors, dst := matrix(2, 4), matrix(3, 4), matrix(2, 3)
	positions := algo.NewMatrix(rig.Upload(r, make([]int32, 6)).Buffer, 2, 3)
	refused(r, algo.Distances(r.Stream, dst, queries, vectors, 0), "the metric is 0, and must be Dot, Cosine or L2")
	refused(r, algo.Distances(r.Stream, dst, matrix(2, 5), vectors, algo.Dot), "queries is 2 by 5, and must be 2 by 4")
	refused(r, algo.Distances(r.Stream, matrix(3, 2), queries, vectors, algo.Dot), "dst is 3 by 2, and must be 2 by 3")
	refused(r, algo.Distances(r.Stream, dst, queries, matrix(4, 3).Transposed(), algo.Dot), "vectors is column-major")
	refused(r, algo.Distances(r.Stream, algo.NewMatrix(vectors.Data, 2, 3), queries, vectors, algo.Dot), "vectors overlaps dst")
	refused(r, algo.Nearest(r.Stream, dst, positions, queries, matrix(2, 4), algo.L2), "scores has 3 columns, and there are only 2 vectors")
	refused(r, algo.Nearest(r.Stream, dst, positions, matrix(1, 4), vectors, algo.L2), "scores is 2 by 3, and must be 1 by 3")
	refused(r, algo.Nearest(r.Stream, matrix(2, 2), positions, queries, vectors, algo.L2), "positions is 2 by 3, and must be 2 by 2")
}

// On a GPU, a lone query for a few of many vectors takes a way of its own.
func loneQueries[T algo.Float](t *testing.T) {
	r := rig.Start(t)
	query := algo.NewMatrix(rig.Upload(r, []T{1}).Buffer, 1, 1)
	check := func(data []T, metric algo.Metric, ks ...int) {
		vectors := algo.NewMatrix(rig.Upload(r, data).Buffer, len(data), 1)
		all := distancesOf(r, query, vectors, metric)
		for _, k := range ks {
			checkNearest(r, query, vectors, metric, all, k)
		}
	}
	const n = topk.Tile + 1
	check(generate[T](extreme, n), algo.L2, 16)
	check(generate[T](sorted, n), algo.Dot, 10)
	mostlyNaN := filled(n, T(math.NaN()))
	mostlyNaN[40], mostlyNaN[n-1] = 2, -1
	check(mostlyNaN, algo.Dot, 5)
	if !quick() {
		return
	}
	const most = 6144 * topk.Block
	for _, length := range unlessShort([]int{n, 70_001, most, most + 1}, []int{70_001}) {
		for _, p := range patterns {
			check(generate[T](p, length), algo.Metric(1+length%3), 1, 16, 17)
		}
	}
	// The best blocks are all in the same few sets.
	periodic := generate[T](random, most)
	for i := range periodic {
		periodic[i] -= T(i % topk.Tile / 256 * 100)
	}
	check(periodic, algo.Dot, 16)
}

func TestALoneQueryFindsTheSameAsAnyOther(t *testing.T) {
	t.Run("float32", loneQueries[float32])
	t.Run("float64", func(t *testing.T) {
		rig.NeedFloat64(t)
		loneQueries[float64](t)
	})
}

// On a GPU, the best of each block guides several queries too. Their signs give them opposite ends of the vectors.
func TestEachOfSeveralQueriesFindsItsOwnFewAmongMany(t *testing.T) {
	r := rig.Start(t)
	check := func(p pattern, metric algo.Metric, m, n, k int) {
		factors := make([]float32, m)
		for i := range factors {
			factors[i] = float32(i+1) * float32(1-i%2*2)
		}
		queries := algo.NewMatrix(rig.Upload(r, factors).Buffer, m, 1)
		vectors := algo.NewMatrix(rig.Upload(r, generate[float32](p, n)).Buffer, n, 1)
		checkNearest(r, queries, vectors, metric, distancesOf(r, queries, vectors, metric), k)
	}
	check(random, algo.Dot, 3, topk.Tile+1, 10)
	if !quick() || rig.Target == rig.Host {
		return
	}
	for i, p := range patterns {
		check(p, algo.Dot, 2+7*i, 40_001, 16)
		check(p, algo.L2, 44-7*i, 40_001, 1)
	}
}
