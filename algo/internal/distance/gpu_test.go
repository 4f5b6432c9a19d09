package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/internal/test/rig"
)

func TestMain(m *testing.M) { rig.MainWithoutKernels(m) }

func TestAPlanFillsItsTilesAndTheDevice(t *testing.T) {
	const units = 132
	for _, c := range []struct {
		queries, vectors int
		want             plan
	}{
		{1, 100_000, plan{1, 0}}, {4, 2000, plan{1, 0}},
		{2, 100_000, plan{8, 0}}, {8, 100_000, plan{8, 0}}, {64, 1000, plan{8, 0}},
		{9, 100_000, plan{16, 0}}, {16, 100_000, plan{16, 0}}, {64, 4000, plan{16, 0}},
		{17, 100_000, plan{32, 0}}, {49, 100_000, plan{32, 0}}, {64, 100_000, plan{32, 0}}, {33, 10_000, plan{32, 0}},
		{33, 100_000, plan{32, 8}}, {40, 100_000, plan{32, 8}}, {41, 100_000, plan{32, 16}}, {80, 100_000, plan{32, 16}},
	} {
		require.Equal(t, c.want, planFor[float32](shape{Queries: c.queries, Vectors: c.vectors}, units), "%d by %d", c.queries, c.vectors)
	}
	require.Equal(t, plan{8, 0}, planFor[float64](shape{Queries: 33, Vectors: 100_000}, units))
}

// search is the inputs of a test. What lies between their rows is NaN.
type search[F float] struct {
	queries, vectors call.Matrix[F]
}

// newSearch gives the first query and vector products that underflow to -0. The second vector is zero, and the first
// of the second block is NaN. So is the last vector, which makes a whole block NaN if it is alone there.
func newSearch[F float](r *rig.Rig, queries, vectors, cols, stride int) search[F] {
	rng := rand.New(rand.NewPCG(uint64(cols), 14))
	tiny, nan := F(math.SmallestNonzeroFloat32), F(math.NaN())
	if call.Size[F]() == 8 {
		tiny *= F(math.Ldexp(1, -900))
	}
	matrix := func(rows int, special map[int]F) call.Matrix[F] {
		data := slices.Repeat([]F{nan}, rows*stride)
		for i := range rows * cols {
			v, ok := special[i/cols]
			if !ok {
				v = F(rng.NormFloat64())
			}
			data[i/cols*stride+i%cols] = v
		}
		return call.Matrix[F]{Data: rig.Upload(r, data).Buffer, Rows: rows, Cols: cols, Stride: stride}
	}
	return search[F]{matrix(queries, map[int]F{0: tiny}), matrix(vectors, map[int]F{0: -tiny, 1: 0, Block: nan, vectors - 1: nan})}
}

// score returns the scores, with a gap after each row, and the bests.
func (s search[F]) score(r *rig.Rig, how plan, metric Metric) (scores, bests []F) {
	m, n := s.queries.Rows, s.vectors.Rows
	all := rig.Upload(r, slices.Repeat([]F{7}, m*(n+1)))
	noted := rig.Upload(r, slices.Repeat([]F{7}, m*call.Ceil(n, Block)))
	p := shapeOf(call.Matrix[F]{Stride: n + 1}, s.queries, s.vectors)
	c := call.Begin(r.Stream, "Distances")
	scoreOnGPU(c, how, all.Buffer, s.queries.Data, s.vectors.Data, p, metric, noted.Buffer)
	r.OK(c.End())
	return all.Contents(r), noted.Contents(r)
}

// requireSame tells -0 from +0, and takes all NaNs as one.
func requireSame[F float](r *rig.Rig, want, got []F, what string, metric Metric) {
	r.Helper()
	for i, v := range want {
		if math.Float64bits(float64(v)) != math.Float64bits(float64(got[i])) && (v == v || got[i] == got[i]) {
			r.Fatalf("by metric %d, element %d of the %s is %v, and should be %v", metric, i, what, got[i], v)
		}
	}
}

func tilesOf[F float](how plan, queries, vectors, cols, stride int) func(*testing.T) {
	return func(t *testing.T) {
		rig.NeedGPU(t)
		if call.Size[F]() == 8 {
			rig.NeedFloat64(t)
		}
		r := rig.Start(t)
		s := newSearch[F](r, queries, vectors, cols, stride)
		for _, metric := range []Metric{Dot, Cosine, L2} {
			wantScores, wantBests := s.score(r, plan{height: 1}, metric)
			scores, bests := s.score(r, how, metric)
			requireSame(r, wantScores, scores, "scores", metric)
			requireSame(r, wantBests, bests, "bests", metric)
		}
	}
}

func TestTilesGiveTheBitsOfSingleQueries(t *testing.T) {
	t.Run("quads and singles", tilesOf[float32](plan{height: lowTile}, 9, 65, 111, 112))
	t.Run("only singles", tilesOf[float32](plan{height: lowTile}, 3, 38, 67, 69))
	t.Run("no columns", tilesOf[float32](plan{height: lowTile}, 2, 5, 0, 1))
	t.Run("middle", tilesOf[float32](plan{height: middleTile}, 17, 39, 37, 40))
	t.Run("tall, and then low", tilesOf[float32](plan{height: tallTile, lastHeight: lowTile}, 35, 67, 41, 44))
	t.Run("float64", tilesOf[float64](plan{height: lowTile}, 9, 35, 70, 72))
}
