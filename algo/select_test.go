package algo_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/compact"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func checkSelection[T kernels.Number](r *rig.Rig, data []T, chance float64) {
	r.Helper()
	rng, flags := seeded(len(data)), make([]bool, len(data))
	var kept, others []T
	for i, v := range data {
		flags[i] = rng.Float64() < chance
		if flags[i] {
			kept = append(kept, v)
		} else {
			others = append(others, v)
		}
	}
	dst, count := rig.Upload(r, filled(len(data)+1, T(7))), rig.Upload(r, []int32{-1})
	r.OK(algo.Select(r.Stream, dst.Buffer, count.Buffer, rig.Upload(r, data).Buffer, rig.Upload(r, flags).Buffer))
	sameBits(r, slices.Concat(kept, filled(len(others)+1, T(7))), dst.Contents(r))
	sameBits(r, []int32{int32(len(kept))}, count.Contents(r))

	src, _ := unaligned(r, data)
	set, _ := unaligned(r, flags)
	r.OK(queue.Fill(r.Stream, count.Buffer, -1))
	r.OK(algo.Partition(r.Stream, dst.Buffer, count.Buffer, src, set))
	sameBits(r, slices.Concat(kept, others, []T{7}), dst.Contents(r))
	sameBits(r, []int32{int32(len(kept))}, count.Contents(r))
}

func selections[T kernels.Number](p pattern, lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		for _, n := range lengths {
			for _, chance := range []float64{0, 0.01, 0.5, 0.99, 1} {
				input(r, p, n, func(data []T) { checkSelection(r, data, chance) })
			}
		}
	}
}

func TestSelectAndPartitionKeepTheOrder(t *testing.T) {
	t.Run("uint32", selections[uint32](random, lengths(compact.Tile)...))
	t.Run("int8", selections[int8](random, compact.Tile+17))
	t.Run("uint16", selections[uint16](random, compact.Tile+17))
	t.Run("float64", selections[float64](extreme, 2*compact.Tile+17))
}

func TestAFlagIsSetIfItsByteIsNotZero(t *testing.T) {
	r := rig.Start(t)
	flags := rig.Must(memory.Cast[bool](rig.Upload(r, []uint8{2, 0, 255, 128, 0, 127, 1, 0, 64}).Buffer))(t)
	dst, count := rig.Upload(r, make([]int32, 9)), rig.Upload(r, []int32{0})
	src := rig.Upload(r, []int32{1, 2, 3, 4, 5, 6, 7, 8, 9})
	r.OK(algo.Select(r.Stream, dst.Buffer, count.Buffer, src.Buffer, flags))
	sameBits(r, []int32{1, 3, 4, 6, 7, 9, 0, 0, 0}, dst.Contents(r))
	r.OK(algo.Partition(r.Stream, dst.Buffer, count.Buffer, src.Buffer, flags))
	sameBits(r, []int32{1, 3, 4, 6, 7, 9, 2, 5, 8}, dst.Contents(r))
	sameBits(r, []int32{6}, count.Contents(r))
}

func uniques[T kernels.Number](lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		eachInput(r, lengths, func(data []T) {
			want := slices.CompactFunc(slices.Clone(data), func(a, b T) bool { return cmp.Compare(a, b) == 0 })
			dst, count := rig.Upload(r, filled(len(data), T(7))), rig.Upload(r, []int32{-1})
			src, _ := unaligned(r, data)
			r.OK(algo.Unique(r.Stream, dst.Buffer, count.Buffer, src))
			sameBits(r, slices.Concat(want, filled(len(data)-len(want), T(7))), dst.Contents(r))
			sameBits(r, []int32{int32(len(want))}, count.Contents(r))
		})
	}
}

func TestUniqueKeepsTheFirstOfEachRun(t *testing.T) {
	t.Run("float32", uniques[float32](lengths(compact.Tile)...))
	t.Run("uint8", uniques[uint8](lengths(compact.Tile)...))
	t.Run("int16", uniques[int16](compact.Tile+17))
	t.Run("float64", uniques[float64](compact.Tile+17))
}

func TestSelectionsRefuseWrongArguments(t *testing.T) {
	r := rig.Start(t)
	src, dst, short := rig.Upload(r, make([]int32, 8)).Buffer, rig.Upload(r, make([]int32, 8)).Buffer, rig.Upload(r, make([]int32, 7)).Buffer
	count, flags := rig.Upload(r, []int32{0}).Buffer, rig.Upload(r, make([]bool, 8)).Buffer
	refused(r, algo.Select(r.Stream, short, count, src, flags), "dst has 7 elements, and needs at least 8")
	refused(r, algo.Select(r.Stream, src, count, src, flags), "src overlaps dst")
	refused(r, algo.Partition(r.Stream, dst, short, src, flags), "count has 7 elements, and needs 1")
	refused(r, algo.Partition(r.Stream, dst, count, short, flags), "flags has 8 elements, and needs 7")
	refused(r, algo.Unique(r.Stream, dst, rig.Must(dst.View(7, 8))(t), src), "count overlaps dst")
	_, err := measured(func(s *queue.Stream) error {
		huge := algo.Placeholder[uint8](math.MaxInt)
		return algo.Unique(s, huge, count, huge)
	})
	refused(r, err, "the limit is 2147483647")
}
