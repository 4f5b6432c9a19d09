package algo_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/radix"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// stableOrder returns the positions of the keys, as a stable sort arranges them.
func stableOrder[K kernels.Number](keys []K) []int32 {
	positions := make([]int32, len(keys))
	for i := range positions {
		positions[i] = int32(i)
	}
	slices.SortFunc(positions, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return positions
}

func arranged[T any](data []T, positions []int32) []T {
	out := make([]T, len(data))
	for i, at := range positions {
		out[i] = data[at]
	}
	return out
}

func checkSort[K kernels.Number](r *rig.Rig, keys []K) {
	r.Helper()
	buf, contents := unaligned(r, keys)
	r.OK(algo.Sort(r.Stream, buf))
	sameBits(r, arranged(keys, stableOrder(keys)), contents())
}

func checkSortPairs[K, V kernels.Number](r *rig.Rig, keys []K) {
	r.Helper()
	values, want := generate[V](random, len(keys)), stableOrder(keys)
	k, v := rig.Upload(r, keys), rig.Upload(r, values)
	r.OK(algo.SortPairs(r.Stream, k.Buffer, v.Buffer))
	sameBits(r, arranged(keys, want), k.Contents(r))
	sameBits(r, arranged(values, want), v.Contents(r))
}

func checkArgSort[K kernels.Number](r *rig.Rig, keys []K) {
	r.Helper()
	k, positions := rig.Upload(r, keys), rig.Upload(r, filled(len(keys), int32(-1)))
	r.OK(algo.ArgSort(r.Stream, positions.Buffer, k.Buffer))
	sameBits(r, stableOrder(keys), positions.Contents(r))
	sameBits(r, keys, k.Contents(r))
}

// everyInput checks all patterns and lengths.
func everyInput[K kernels.Number](check func(*rig.Rig, []K), tile int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		eachInput(r, lengths(tile), func(keys []K) { check(r, keys) })
	}
}

// hardInput checks random keys of which half are extreme, and on a quick device all of everyInput.
func hardInput[K kernels.Number](check func(*rig.Rig, []K), tile int) func(*testing.T) {
	if quick() {
		return everyInput(check, tile)
	}
	return func(t *testing.T) {
		keys := slices.Concat(generate[K](random, tile/2), generate[K](extreme, tile/2+9))
		seeded(tile).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		check(rig.Start(t), keys)
	}
}

func TestSortGivesTheOrderOfCompareAndKeepsBits(t *testing.T) {
	type score float32
	t.Run("uint32", everyInput(checkSort[uint32], radix.Tile(32)))
	t.Run("a named float32", hardInput(checkSort[score], radix.Tile(32)))
	t.Run("int8", hardInput(checkSort[int8], radix.Tile(32)))
	t.Run("uint16", hardInput(checkSort[uint16], radix.Tile(32)))
	t.Run("int", hardInput(checkSort[int], radix.Tile(64)))
	t.Run("float64", hardInput(checkSort[float64], radix.Tile(64)))
}

func TestSortPairsIsStable(t *testing.T) {
	t.Run("float32 and int32", everyInput(checkSortPairs[float32, int32], radix.Tile(64)))
	t.Run("int32 and float64", hardInput(checkSortPairs[int32, float64], radix.Tile(96)))
	t.Run("uint64 and uint8", hardInput(checkSortPairs[uint64, uint8], radix.Tile(96)))
	t.Run("int64 and int", hardInput(checkSortPairs[int64, int], radix.Tile(128)))
	t.Run("int16 and int16", hardInput(checkSortPairs[int16, int16], radix.Tile(64)))
}

func TestArgSortIsStableAndLeavesTheKeys(t *testing.T) {
	t.Run("int32", hardInput(checkArgSort[int32], radix.Tile(64)))
	t.Run("uint8", hardInput(checkArgSort[uint8], radix.Tile(64)))
	t.Run("float64", hardInput(checkArgSort[float64], radix.Tile(96)))
	r := rig.Start(t)
	checkArgSort(r, []float32{})
	checkArgSort(r, []float32{5})
}

// The CPU turns such keys round, and makes no pass.
func TestEqualKeysKeepTheirOrderAmongFallingOnes(t *testing.T) {
	r := rig.Start(t)
	for _, p := range []pattern{few, extreme} {
		keys := generate[float32](p, min(slices.Max(lengths()), 100_000))
		slices.SortStableFunc(keys, func(a, b float32) int { return cmp.Compare(b, a) })
		checkSort(r, keys)
		checkSortPairs[float32, int32](r, keys)
	}
}

// The CPU sorts only by the span of the bits that differ.
func TestKeysMayDifferInAnyOfTheirBits(t *testing.T) {
	r := rig.Start(t)
	for _, mask := range []uint32{0xff, 0xff00, 0xff000000, 0x00ff00ff, 0xffffff00, 0x80000000, 0x0007ff80, 0x0007ffc0} {
		keys := generate[uint32](random, min(slices.Max(lengths()), 100_000))
		for i := range keys {
			keys[i] = keys[i]&mask | 0x5a5a5a5a&^mask
		}
		checkSortPairs[uint32, uint32](r, keys)
	}
}

func TestOneWorkerSortsMoreKeysThanItsCacheHolds(t *testing.T) {
	r := startWithWorkers(t, 1)
	const n = radix.Cached + 1
	checkSort(r, generate[float64](random, n))
	checkSortPairs[int16, int32](r, generate[int16](random, n))
	threePasses := generate[uint32](random, n)
	for i := range threePasses {
		threePasses[i] &= 0x0f00fff0
	}
	checkArgSort(r, threePasses)
}

func TestSortsRefuseWrongArguments(t *testing.T) {
	r := rig.Start(t)
	keys, short := rig.Upload(r, []int32{3, 2, 1}), rig.Upload(r, []int32{0, 0}).Buffer
	refused(r, algo.SortPairs(r.Stream, keys.Buffer, short), "values has 2 elements, and needs 3")
	refused(r, algo.SortPairs(r.Stream, keys.Buffer, keys.Buffer), "values overlaps keys")
	refused(r, algo.ArgSort(r.Stream, short, keys.Buffer), "positions has 2 elements, and needs 3")
	refused(r, algo.ArgSort(r.Stream, keys.Buffer, keys.Buffer), "keys overlaps positions")
	sameBits(r, []int32{3, 2, 1}, keys.Contents(r))
	_, err := measured(func(s *queue.Stream) error { return algo.Sort(s, algo.Placeholder[uint8](math.MaxInt)) })
	refused(r, err, "the limit is 2147483647")
}
