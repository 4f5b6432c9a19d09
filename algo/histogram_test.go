package algo_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/histogram"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// binning is the arguments of a histogram.
type binning struct {
	bins      int
	low, high float64
}

func (b binning) width() *big.Rat {
	width := new(big.Rat).Sub(new(big.Rat).SetFloat64(b.high), new(big.Rat).SetFloat64(b.low))
	return width.Quo(width, big.NewRat(int64(b.bins), 1))
}

// exactHistogram counts with fractions.
func exactHistogram[T kernels.Number](b binning, data []T) []int32 {
	times := map[T]int32{}
	for _, v := range data {
		times[v]++
	}
	counts, low, width := make([]int32, b.bins), new(big.Rat).SetFloat64(b.low), b.width()
	for v, n := range times {
		x := new(big.Rat)
		switch {
		case call.IsFloat[T]():
			if x.SetFloat64(float64(v)) == nil {
				continue
			}
		case v < 0:
			x.SetInt64(int64(v))
		default:
			x.SetUint64(uint64(v))
		}
		x.Quo(x.Sub(x, low), width)
		if x.Sign() >= 0 && x.Cmp(big.NewRat(int64(b.bins), 1)) < 0 {
			counts[new(big.Int).Quo(x.Num(), x.Denom()).Int64()] += n
		}
	}
	return counts
}

func histogramOf[T kernels.Number](r *rig.Rig, b binning, src memory.Buffer[T]) []int32 {
	r.Helper()
	counts := rig.Upload(r, filled(b.bins, int32(7)))
	r.OK(algo.Histogram(r.Stream, counts.Buffer, src, b.low, b.high))
	return counts.Contents(r)
}

func checkHistogram[T kernels.Number](r *rig.Rig, b binning, data []T) {
	r.Helper()
	require.Equal(r, exactHistogram(b, data), histogramOf(r, b, rig.Upload(r, data).Buffer), "%d of %T, %+v", len(data), T(0), b)
}

func TestAHistogramCountsBytes(t *testing.T) {
	r := rig.Start(t)
	eachInput(r, append(lengths(4*histogram.Tile), 4*histogram.LoneTiles*histogram.Tile+9, 999), func(data []uint8) {
		checkHistogram(r, binning{256, 0, 256}, data)
	})
	data := generate[int8](random, 4*histogram.Tile+20)
	whole := rig.Upload(r, data)
	for from := range 5 {
		for _, to := range []int{from + 1, from + 3, from + 5, len(data) - from} {
			b := binning{7, -120, 125}
			sameBits(r, exactHistogram(b, data[from:to]), histogramOf(r, b, rig.Must(whole.View(from, to))(t)))
		}
	}
}

func TestAHistogramTakesAnyLengthAndNumberOfBins(t *testing.T) {
	r := rig.Start(t)
	eachInput(r, append(lengths(histogram.Tile), histogram.LoneTiles*histogram.Tile+1, 999), func(data []int16) {
		checkHistogram(r, binning{100, -30_000, 20_001}, data)
	})
	data := generate[uint16](random, histogram.Tile+3)
	view, _ := unaligned(r, data)
	for _, bins := range []int{1, 256, 257, 3000, histogram.Counters, histogram.Counters + 1, 100_000} {
		b := binning{bins, 0, 65536}
		sameBits(r, exactHistogram(b, data), histogramOf(r, b, view))
	}
	require.Empty(t, histogramOf(r, binning{0, 0, 1}, view))
}

// nearEdges returns the limits of T, and the integers around each edge, wrapped into T.
func nearEdges[T kernels.Integer](b binning) []T {
	data, edge := extremes[T](), new(big.Rat).SetFloat64(b.low)
	for range b.bins + 1 {
		below := new(big.Int).Div(edge.Num(), edge.Denom())
		v := T(below.And(below, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
		data = append(data, v-1, v, v+1)
		edge.Add(edge, b.width())
	}
	return data
}

func exactBinsOf[T kernels.Integer](t *testing.T) {
	r, rng := rig.Start(t), seeded(call.Size[T]())
	all := []binning{
		{10, 0, 10}, {10, -5, 5}, {30, 3, 10}, {49, 0, 49 * 49}, {3, 0, 0x1p32}, {7, -0x1p31, 0x1p31}, {7, 0, 0x1p64}, {11, -0x1p63, 0x1p63},
		{5, 0x1p63, 0x1p63 + 2048}, {2, -1e300, 1e300}, {3, -math.MaxFloat64, math.MaxFloat64}, {9, -0x1p66, 0x1p66}, {2, -0x1p70, 0x1p70 + 0x1p30},
		{4, -0.5, 7.5}, {3, 0.25, 0.75}, {5, -1e-300, 1e-300}, {4, 1e30, 2e30}, {4, -2e30, -1e30},
	}
	if quick() {
		for range 300 {
			whole := func() float64 { return math.Round(math.Ldexp(rng.NormFloat64(), rng.IntN(8*call.Size[T]()+6))) }
			if x, y := whole(), whole(); x != y {
				all = append(all, binning{1 + rng.IntN(60), min(x, y), max(x, y)})
			}
		}
	}
	for _, b := range all {
		checkHistogram(r, b, nearEdges[T](b))
	}
}

func TestTheBinsOfIntegersAreExact(t *testing.T) {
	t.Run("int8", exactBinsOf[int8])
	t.Run("uint32", exactBinsOf[uint32])
	t.Run("int64", exactBinsOf[int64])
	t.Run("uint64", exactBinsOf[uint64])
}

func floatBinsOf[T algo.Float](t *testing.T) {
	r := startReducing[T](t)
	var whole []T
	for v := range 520 {
		whole = append(whole, T(v-10))
	}
	for _, b := range []binning{{10, 0, 490}, {7, -7, 700}, {1000, 0, 500}, {41, 0, 41 * 11}} {
		checkHistogram(r, b, slices.Concat(whole, extremes[T]()))
	}
	checkHistogram(r, binning{3, -math.MaxFloat64, math.MaxFloat64}, extremes[T]())
	checkHistogram(r, binning{3, -math.MaxFloat32, math.MaxFloat32}, extremes[T]())
	checkHistogram(r, binning{3, -1e-300, 1e-300}, extremes[T]())
	checkHistogram(r, binning{2, 0, math.SmallestNonzeroFloat64}, extremes[T]())
	checkHistogram(r, binning{2, 1e300, 2e300}, extremes[T]())
	checkHistogram(r, binning{4, 1 + 1e-12, 1 + 2e-12}, extremes[T]())
	checkHistogram(r, binning{5, 1e8 + 1, 1e8 + 17}, []T{1e8, 1e8 + 8, 1e8 + 16, 1e8 + 24})
	checkHistogram(r, binning{3, -1e6, 1}, []T{T(math.Nextafter32(1, 0)), T(math.Nextafter(1, 0))})

	// Values that rounding may take across an edge must still go the same way everywhere.
	b, data := binning{777, -2.1, 3.3}, generate[T](random, histogram.Tile+9)
	for i := range b.bins {
		data[i] = T(b.low + (b.high-b.low)*float64(i)/float64(b.bins))
	}
	checkHistogram(r, b, data[b.bins:])
	cpu := rig.StartOn(t, rig.Host)
	sameBits(r, histogramOf(cpu, b, rig.Upload(cpu, data).Buffer), histogramOf(r, b, rig.Upload(r, data).Buffer))
	if quick() {
		checkHistogram(r, binning{9, -2, 2.5}, generate[T](few, 1_300_021))
	}
}

func TestTheBinsOfFloatsHoldTheirEdgesAndNothingOutside(t *testing.T) {
	t.Run("float32", floatBinsOf[float32])
	t.Run("float64", floatBinsOf[float64])
}

func TestAHistogramRefusesByName(t *testing.T) {
	r := rig.Start(t)
	counts, src := rig.Upload(r, make([]int32, 4)).Buffer, rig.Upload(r, make([]int32, 4)).Buffer
	refused(r, algo.Histogram(r.Stream, counts, src, math.NaN(), 1), "algo.Histogram: bad argument: low is NaN, and must be finite")
	refused(r, algo.Histogram(r.Stream, counts, src, 0, math.Inf(1)), "high is +Inf, and must be finite")
	refused(r, algo.Histogram(r.Stream, counts, src, 2, 2), "the range is empty")
	refused(r, algo.Histogram(r.Stream, counts, counts, 0, 1), "src overlaps counts")
	n := uncountable(t)
	measure := func(bins, n int) error {
		_, err := measured(func(s *queue.Stream) error {
			return algo.Histogram(s, algo.Placeholder[int32](bins), algo.Placeholder[uint8](n), 0, 256)
		})
		return err
	}
	r.OK(measure(256, n-1))
	refused(r, measure(256, n), "src has 2147483648 elements")
	refused(r, measure(n, 1), "counts has 2147483648 elements")
}
