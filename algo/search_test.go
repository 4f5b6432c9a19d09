package algo_test

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func searchesAsPlainGo[T kernels.Number](lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		eachInput(r, lengths, func(data []T) {
			keys := slices.Concat(data[:min(len(data), 70_000)], extremes[T](), generate[T](random, 40))
			data = slices.Sorted(slices.Values(data))
			lower, upper := make([]int32, len(keys)), make([]int32, len(keys))
			for i, key := range keys {
				first, _ := slices.BinarySearch(data, key)
				lower[i] = int32(first)
				upper[i] = int32(sort.Search(len(data), func(j int) bool { return cmp.Less(key, data[j]) }))
			}
			table, _ := unaligned(r, data)
			wanted, positions := rig.Upload(r, keys), rig.Upload(r, filled(len(keys), int32(-1)))
			r.OK(algo.LowerBound(r.Stream, positions.Buffer, table, wanted.Buffer))
			sameBits(r, lower, positions.Contents(r))
			r.OK(algo.UpperBound(r.Stream, positions.Buffer, table, wanted.Buffer))
			sameBits(r, upper, positions.Contents(r))
		})
	}
}

func TestBoundsAreThoseOfABinarySearchInPlainGo(t *testing.T) {
	t.Run("float32", searchesAsPlainGo[float32](lengths(256)...))
	t.Run("float64", searchesAsPlainGo[float64](3, 300))
	t.Run("int8", searchesAsPlainGo[int8](300))
	t.Run("uint16", searchesAsPlainGo[uint16](300))
	t.Run("int32", searchesAsPlainGo[int32](300))
	t.Run("uint64", searchesAsPlainGo[uint64](300))
}

func TestBoundsInUnsortedDataAreInRange(t *testing.T) {
	r := rig.Start(t)
	eachInput(r, []int{300}, func(data []float32) {
		table, positions := rig.Upload(r, data), rig.Upload(r, filled(len(data), int32(-1)))
		r.OK(algo.UpperBound(r.Stream, positions.Buffer, table.Buffer, table.Buffer))
		got := positions.Contents(r)
		require.GreaterOrEqual(t, slices.Min(got), int32(0))
		require.LessOrEqual(t, slices.Max(got), int32(len(data)))
	})
}

func TestBoundsRefuseWrongLengthsAndOverlapsButTakeNoKeys(t *testing.T) {
	r := rig.Start(t)
	a, b, none := rig.Upload(r, make([]int32, 4)).Buffer, rig.Upload(r, make([]int32, 4)).Buffer, rig.Upload(r, []int32{}).Buffer
	r.OK(algo.LowerBound(r.Stream, none, a, none))
	refused(r, algo.LowerBound(r.Stream, none, a, b), "algo.LowerBound: bad argument: positions has 0 elements, and needs 4")
	refused(r, algo.UpperBound(r.Stream, a, a, b), "sorted overlaps positions")
	refused(r, algo.UpperBound(r.Stream, a, b, a), "keys overlaps positions")
	if math.MaxInt > math.MaxInt32 {
		_, err := measured(func(s *queue.Stream) error {
			return algo.LowerBound(s, algo.Placeholder[int32](1), algo.Placeholder[byte](math.MaxInt/2), algo.Placeholder[byte](1))
		})
		refused(r, err, "positions are int32")
	}
}
