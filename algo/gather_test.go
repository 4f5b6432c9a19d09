package algo_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/gather"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

// elementsOfAnyBits returns n elements whose bits are random.
func elementsOfAnyBits[T algo.Element](n int) []T {
	data := make([]T, n)
	copy(layout.Bytes(data), generate[byte](random, n*call.Size[T]()))
	return data
}

func gathersAndScatters[T algo.Element](lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		for _, n := range lengths {
			table, places := elementsOfAnyBits[T](2*n+1), make([]int32, n)
			gathered, scattered := make([]T, n), make([]T, len(table))
			for i, place := range seeded(n).Perm(len(table))[:n] {
				places[i], gathered[i], scattered[place] = int32(place), table[place], table[place]
			}
			indices, _ := unaligned(r, places)
			short, contents := unaligned(r, make([]T, n))
			r.OK(algo.Gather(r.Stream, short, rig.Upload(r, table).Buffer, indices))
			sameBits(r, gathered, contents())
			long := rig.Upload(r, make([]T, len(table)))
			r.OK(algo.Scatter(r.Stream, long.Buffer, short, indices))
			sameBits(r, scattered, long.Contents(r))
		}
	}
}

func TestGatherAndScatterMoveTheBitsThatTheIndicesName(t *testing.T) {
	t.Run("float32", gathersAndScatters[float32](lengths(gather.Tile)...))
	t.Run("int8", gathersAndScatters[int8](gather.Tile+5))
	t.Run("Float16", gathersAndScatters[kernels.Float16](gather.Tile+5))
	t.Run("float64", gathersAndScatters[float64](1, 2*gather.Tile+5))
}

// scatteredLengths returns lengths of a source and a destination. The CPU's workers share a long destination.
func scatteredLengths[T any]() (src, dst int) {
	if quick() {
		return 300_000, gather.SharedBytes / call.Size[T]()
	}
	return 2*gather.Tile + 5, 100
}

func scattersRepeats[T kernels.Integer](t *testing.T) {
	r := rig.Start(t)
	n, length := scatteredLengths[T]()
	values, indices := generate[T](random, n), make([]int32, n)
	places := []int32{0, int32(length / 2), int32(length - 1)}
	offered := map[int32][]T{}
	for i, v := range values {
		indices[i] = places[i%len(places)]
		offered[indices[i]] = append(offered[indices[i]], v)
	}
	dst := rig.Upload(r, make([]T, length))
	r.OK(algo.Scatter(r.Stream, dst.Buffer, rig.Upload(r, values).Buffer, rig.Upload(r, indices).Buffer))
	if rig.Target.Info().Backend == rig.Checker {
		require.ErrorContains(t, r.Sync(), "race")
		return
	}
	got := dst.Contents(r)
	for _, place := range places {
		require.Contains(t, offered[place], got[place])
		got[place] = 0
	}
	sameBits(r, make([]T, length), got)
}

func TestScatterStoresOneWholeValueWhereAnIndexRepeats(t *testing.T) {
	t.Run("int16", scattersRepeats[int16])
	t.Run("int64", scattersRepeats[int64])
}

// checkBadIndices gathers from and scatters to a table of the given length, by n indices that end out of range.
func checkBadIndices(r *rig.Rig, n, length int) {
	r.Helper()
	for _, bad := range []int32{int32(length), -1, math.MaxInt32, math.MinInt32} {
		places := filled(n, bad)
		for i := range min(n-1, length) {
			places[i] = int32(i)
		}
		indices, listed, table := rig.Upload(r, places), rig.Upload(r, make([]int32, n)), rig.Upload(r, make([]int32, length))
		requireFailure := func(err error) {
			r.OK(err)
			var failure *devices.PanicError
			require.ErrorAs(r, r.Sync(), &failure)
			require.ErrorContains(r, failure, fmt.Sprintf("index out of range [%d]", bad))
		}
		requireFailure(algo.Gather(r.Stream, listed.Buffer, table.Buffer, indices.Buffer))
		requireFailure(algo.Scatter(r.Stream, table.Buffer, listed.Buffer, indices.Buffer))
		// These check the zones around the buffers.
		listed.Contents(r)
		table.Contents(r)
	}
}

func TestGatherAndScatterFailWithTheIndexThatIsOutOfRange(t *testing.T) {
	r := rig.Start(t)
	n, longest := scatteredLengths[int32]()
	checkBadIndices(r, n, 0)
	checkBadIndices(r, n, longest)
}

func TestManyWorkersShareALongScatter(t *testing.T) {
	r := startWithWorkers(t, 5)
	const n = 300_001
	values, indices, want := generate[int64](random, n), make([]int32, n), make([]int64, gather.SharedBytes/8)
	for i, v := range values {
		// An odd step never repeats a place, since their number is a power of two.
		indices[i] = int32(int64(i) * 1_000_003 % int64(len(want)))
		want[indices[i]] = v
	}
	dst, src := rig.Upload(r, make([]int64, len(want))), rig.Upload(r, values)
	r.OK(algo.Scatter(r.Stream, dst.Buffer, src.Buffer, rig.Upload(r, indices).Buffer))
	sameBits(r, want, dst.Contents(r))
	checkBadIndices(r, n, gather.SharedBytes/call.Size[int32]())
}

func TestGatherAndScatterRefuseWrongLengthsAndOverlaps(t *testing.T) {
	r := rig.Start(t)
	a, b, short := rig.Upload(r, make([]int32, 4)).Buffer, rig.Upload(r, make([]int32, 4)).Buffer, rig.Upload(r, make([]int32, 3)).Buffer
	refused(r, algo.Gather(r.Stream, short, a, b), "algo.Gather: bad argument: dst has 3 elements, and needs 4")
	refused(r, algo.Scatter(r.Stream, a, short, b), "algo.Scatter: bad argument: src has 3 elements, and needs 4")
	refused(r, algo.Gather(r.Stream, a, a, b), "src overlaps dst")
	refused(r, algo.Scatter(r.Stream, a, b, a), "indices overlaps dst")
	if math.MaxInt > math.MaxInt32 {
		long, one, index := algo.Placeholder[byte](math.MaxInt/2), algo.Placeholder[byte](1), algo.Placeholder[int32](1)
		_, err := measured(func(s *queue.Stream) error { return algo.Gather(s, one, long, index) })
		refused(r, err, "positions are int32")
		_, err = measured(func(s *queue.Stream) error { return algo.Scatter(s, long, one, index) })
		refused(r, err, "positions are int32")
	}
}
