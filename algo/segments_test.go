package algo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/segments"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// segmentOffsets returns the offsets of segments of the given lengths.
func segmentOffsets(start int, lengths []int) []int32 {
	offsets := []int32{int32(start)}
	for _, n := range lengths {
		start += n
		offsets = append(offsets, int32(start))
	}
	return offsets
}

// segmentLengths returns n lengths below the limit.
func segmentLengths(n, limit int) []int {
	rng, all := seeded(n+limit), make([]int, n)
	for i := range all {
		all[i] = rng.IntN(limit)
	}
	return all
}

// segmentShare returns the number of elements after which the device under test cuts a segment.
func segmentShare() int {
	if quick() {
		return fold.Block
	}
	return segments.Share
}

// checkSegments leaves margin elements of src on either side of the segments.
func checkSegments[T kernels.Number](r *rig.Rig, p pattern, margin int, lengths []int) {
	r.Helper()
	bounds := segmentOffsets(margin, lengths)
	data := generate[T](p, int(bounds[len(lengths)])+margin)
	var want reductions[T]
	for i := range lengths {
		want.add(data[bounds[i]:bounds[i+1]], int(bounds[i]))
	}
	src, offsets := rig.Upload(r, data).Buffer, rig.Upload(r, bounds).Buffer
	if margin%2 == 1 {
		src, _ = unaligned(r, data)
	}
	want.check(r, func(kind fold.Kind, dst memory.Buffer[T]) error {
		all := []func(*queue.Stream, memory.Buffer[T], memory.Buffer[T], memory.Buffer[int32]) error{algo.SumSegments[T], algo.MinSegments[T], algo.MaxSegments[T]}
		return all[kind](r.Stream, dst, src, offsets)
	}, func(greatest bool, dst memory.Buffer[int32]) error {
		if greatest {
			return algo.ArgMaxSegments(r.Stream, dst, src, offsets)
		}
		return algo.ArgMinSegments(r.Stream, dst, src, offsets)
	})
}

func TestReductionsOfSegmentsOfAnyLengths(t *testing.T) {
	share := segmentShare()
	cases := map[string][]int{
		"none":                {},
		"one empty":           {0},
		"all empty":           make([]int, 1100),
		"around each class":   {segments.Medium + 1, 1, segments.Small, segments.Tiny + 1, 0, segments.Medium, segments.Tiny, segments.Small + 1},
		"many small":          segmentLengths(270, 40),
		"one long among tiny": slices.Concat(segmentLengths(300, 3), []int{2*share + 5}, segmentLengths(20, 2)),
		"two long":            {share + 100, share},
	}
	if quick() {
		cases["very uneven"] = slices.Concat(segmentLengths(100_000, 3), []int{5_000_000}, segmentLengths(3000, 3000), make([]int, 50_000))
	}
	for name, lengths := range cases {
		t.Run(name, func(t *testing.T) {
			r := rig.Start(t)
			checkSegments[int32](r, random, 0, lengths)
			if quick() {
				checkSegments[float32](r, extreme, 3, lengths)
				checkSegments[float32](r, few, 3*share, lengths)
			}
		})
	}
}

func TestASegmentMayEndAnywhereNearTheEndOfAShare(t *testing.T) {
	r, share := rig.Start(t), segmentShare()
	// With eight steps after each segment, these make two whole shares.
	for first := share - 10; first <= share+1; first++ {
		checkSegments[uint8](r, random, 0, []int{first, 2*share - 16 - first})
	}
}

func segmentsOfType[T kernels.Number](t *testing.T) {
	r := startReducing[T](t)
	checkSegments[T](r, random, 0, []int{3, segmentShare(), 0})
	for _, p := range patterns {
		checkSegments[T](r, p, 5, []int{0, 1, 1, 1, 2, 2, 2, 3, 40, 0})
	}
}

func TestReductionsOfSegmentsOfEveryType(t *testing.T) {
	t.Run("int8", segmentsOfType[int8])
	t.Run("uint16", segmentsOfType[uint16])
	t.Run("int64", segmentsOfType[int64])
	t.Run("float32", segmentsOfType[float32])
	t.Run("float64", segmentsOfType[float64])
}

func TestBadOffsetsFailAtSyncAndSayWhy(t *testing.T) {
	r := rig.Start(t)
	n := int32(segmentShare() + 100)
	src := rig.Upload(r, make([]int32, n)).Buffer
	const decrease, outside = "the offsets decrease", "an offset is out of range"
	for _, c := range []struct {
		offsets []int32
		words   string
	}{
		{[]int32{5, 4}, decrease}, {[]int32{0, n, 1, n}, decrease}, {[]int32{n, n, 0, 0}, decrease}, {[]int32{0, 9, 8, 20, n}, decrease},
		{[]int32{-1, 3}, outside}, {[]int32{0, n + 1}, outside}, {[]int32{0, math.MinInt32, 4}, outside}, {[]int32{0, 1, math.MaxInt32, n}, outside},
		{[]int32{math.MinInt32, math.MaxInt32}, outside},
	} {
		for _, f := range []func(*queue.Stream, memory.Buffer[int32], memory.Buffer[int32], memory.Buffer[int32]) error{algo.SumSegments[int32], algo.ArgMinSegments[int32]} {
			dst := rig.Upload(r, make([]int32, len(c.offsets)-1))
			r.OK(f(r.Stream, dst.Buffer, src, rig.Upload(r, c.offsets).Buffer))
			err := r.Sync()
			require.ErrorAs(t, err, new(*devices.PanicError), "%v", c.offsets)
			require.ErrorContains(t, err, c.words, "%v", c.offsets)
			dst.Contents(r)
		}
	}
}

func TestReductionsOfSegmentsRefuseByName(t *testing.T) {
	r := rig.Start(t)
	dst, src, offsets := rig.Upload(r, make([]int32, 2)).Buffer, rig.Upload(r, make([]int32, 6)).Buffer, rig.Upload(r, make([]int32, 3)).Buffer
	refused(r, algo.SumSegments(r.Stream, dst, src, src), "dst has 2 elements, and needs 5: one fewer than offsets")
	refused(r, algo.ArgMaxSegments(r.Stream, dst, src, rig.Upload(r, []int32{}).Buffer), "offsets is empty")
	refused(r, algo.MinSegments(r.Stream, dst, dst, offsets), "src overlaps dst")
	refused(r, algo.ArgMinSegments(r.Stream, rig.Must(offsets.View(0, 2))(t), src, offsets), "offsets overlaps positions")
	n := uncountable(t)
	_, err := measured(func(s *queue.Stream) error {
		return algo.SumSegments(s, algo.Placeholder[uint8](1), algo.Placeholder[uint8](n), algo.Placeholder[int32](2))
	})
	refused(r, err, "src has 2147483648 elements")
}
