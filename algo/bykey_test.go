package algo_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func checkByKey[K, T kernels.Number](r *rig.Rig, keys []K, values []T) {
	r.Helper()
	var want reductions[T]
	var firsts []K
	for from, to := 0, 0; from < len(keys); from = to {
		for to < len(keys) && cmp.Compare(keys[from], keys[to]) == 0 {
			to++
		}
		firsts = append(firsts, keys[from])
		want.add(values[from:to], from)
	}
	runs, room := len(firsts), len(keys)+2
	srcKeys, srcValues := rig.Upload(r, keys).Buffer, rig.Upload(r, values).Buffer
	type byKey = func(*queue.Stream, memory.Buffer[K], memory.Buffer[T], memory.Buffer[int32], memory.Buffer[K], memory.Buffer[T]) error
	for kind, f := range []byKey{algo.SumByKey[K, T], algo.MinByKey[K, T], algo.MaxByKey[K, T]} {
		dstKeys, dstValues, count := rig.Upload(r, filled(room, K(7))), rig.Upload(r, filled(room, T(7))), rig.Upload(r, []int32{-7})
		r.OK(f(r.Stream, dstKeys.Buffer, dstValues.Buffer, count.Buffer, srcKeys, srcValues))
		sameBits(r, []int32{int32(runs)}, count.Contents(r))
		sameBits(r, slices.Concat(firsts, filled(room-runs, K(7))), dstKeys.Contents(r))
		got := dstValues.Contents(r)
		want.checkValues(r, fold.Kind(kind), got[:runs])
		sameBits(r, filled(room-runs, T(7)), got[runs:])
	}
}

// keysInRuns returns keys whose runs have the given lengths.
func keysInRuns(lengths ...int) (keys []uint8) {
	for i, n := range lengths {
		keys = append(keys, filled(n, uint8(i))...)
	}
	return keys
}

func TestReductionsByKeyGiveOneResultForEachRun(t *testing.T) {
	r := rig.Start(t)
	eachInput(r, append(lengths(), 90), func(keys []int16) { checkByKey(r, keys, generate[int32](random, len(keys))) })
	eachInput(r, []int{200}, func(keys []float32) { checkByKey(r, keys, generate[float32](extreme, len(keys))) })
	all := [][]uint8{keysInRuns(1, 2000, 3, 1, 500)}
	if quick() {
		all = append(all, keysInRuns(fold.Block, 1, 3*fold.Block, 5, fold.Block-6, 1), keysInRuns(9*fold.Block), keysInRuns(segmentLengths(5000, 200)...))
	}
	for _, keys := range all {
		checkByKey(r, keys, generate[float32](random, len(keys)))
		checkByKey(r, keys, generate[uint64](random, len(keys)))
	}
}

func TestReductionsAndHistogramsCanBeReplayedOnNewData(t *testing.T) {
	r, n := rig.Start(t), 2*segmentShare()+9
	buffer := func(n int) rig.Guarded[int32] { return rig.Upload(r, make([]int32, n)) }
	keys, dstKeys, sums, count, total, counts := buffer(n), buffer(n), buffer(n), buffer(1), buffer(1), buffer(3)
	graph := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error {
		return cmp.Or(
			algo.SumByKey(s, dstKeys.Buffer, sums.Buffer, count.Buffer, keys.Buffer, keys.Buffer),
			algo.Sum(s, total.Buffer, keys.Buffer),
			algo.Histogram(s, counts.Buffer, keys.Buffer, 0, 3))
	}))(t)
	defer graph.Close()
	for key := int32(1); key <= 2; key++ {
		r.OK(queue.Fill(r.Stream, keys.Buffer, key))
		r.OK(r.Stream.Replay(graph))
		sameBits(r, []int32{1, key * int32(n), key * int32(n), int32(n)},
			[]int32{count.Contents(r)[0], sums.Contents(r)[0], total.Contents(r)[0], counts.Contents(r)[key]})
	}
}

func TestReductionsByKeyRefuseByName(t *testing.T) {
	r := rig.Start(t)
	buffer := func(n int) memory.Buffer[int32] { return rig.Upload(r, make([]int32, n)).Buffer }
	keys := buffer(4)
	refused(r, algo.SumByKey(r.Stream, buffer(4), buffer(4), buffer(1), keys, buffer(5)), "values has 5 elements, and needs 4")
	refused(r, algo.MinByKey(r.Stream, buffer(3), buffer(4), buffer(1), keys, keys), "dstKeys has 3 elements, and needs 4: at least as many as keys")
	refused(r, algo.MaxByKey(r.Stream, buffer(4), buffer(3), buffer(1), keys, keys), "dstValues has 3 elements, and needs 4")
	refused(r, algo.SumByKey(r.Stream, buffer(4), buffer(4), buffer(2), keys, keys), "count has 2 elements, and needs 1")
	refused(r, algo.SumByKey(r.Stream, keys, buffer(4), buffer(1), keys, buffer(4)), "keys overlaps dstKeys")
	bytes := algo.Placeholder[uint8](uncountable(t))
	_, err := measured(func(s *queue.Stream) error {
		return algo.SumByKey(s, bytes, bytes, algo.Placeholder[int32](1), bytes, bytes)
	})
	refused(r, err, "keys has 2147483648 elements")
}
