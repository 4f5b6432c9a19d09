package algo_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/fold"
	"github.com/hoist-gpu/hoist/algo/internal/reduce"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// reductions is what plain Go finds in some stretches of numbers.
type reductions[T kernels.Number] struct {
	sums, mins, maxes []T
	// tolerances says how far each sum of floats may be off. It is not finite if the order of additions decides everything.
	tolerances        []float64
	argMins, argMaxes []int32
}

// add notes the results for x, whose first element has the position origin.
func (w *reductions[T]) add(x []T, origin int) {
	var sum T
	var precise, size float64
	for _, v := range x {
		sum += v
		precise += float64(v)
		size += math.Abs(float64(v))
	}
	if call.IsFloat[T]() {
		sum = T(precise)
	}
	w.sums = append(w.sums, sum)
	tolerance := 1e-6
	if call.Size[T]() == 8 {
		tolerance = 1e-14
	}
	w.tolerances = append(w.tolerances, float64(T(2*size))*tolerance)

	var least, greatest T
	argMin, argMax := -1, -1
	if len(x) == 0 {
		limits := slices.DeleteFunc(extremes[T](), func(v T) bool { return v != v })
		least, greatest = slices.Max(limits), slices.Min(limits)
	} else {
		least, greatest = slices.Min(x), slices.Max(x)
		argMin = origin + slices.IndexFunc(x, func(v T) bool { return sameReduced(v, least) })
		argMax = origin + slices.IndexFunc(x, func(v T) bool { return sameReduced(v, greatest) })
	}
	w.mins, w.maxes = append(w.mins, least), append(w.maxes, greatest)
	w.argMins, w.argMaxes = append(w.argMins, int32(argMin)), append(w.argMaxes, int32(argMax))
}

// sameReduced tells the zeros apart, but not NaNs.
func sameReduced[T kernels.Number](a, b T) bool {
	return a == b && math.Signbit(float64(a)) == math.Signbit(float64(b)) || a != a && b != b
}

func (w *reductions[T]) checkValues(r *rig.Rig, kind fold.Kind, got []T) {
	r.Helper()
	want := [][]T{w.sums, w.mins, w.maxes}[kind]
	require.Equal(r, len(want), len(got), "the length")
	for i := range want {
		ok := sameReduced(want[i], got[i])
		if kind == fold.Sum && call.IsFloat[T]() {
			ok = !(w.tolerances[i] < math.Inf(1)) || math.Abs(float64(want[i]-got[i])) <= w.tolerances[i]
		}
		if !ok {
			r.Fatalf("%s %d of %d is %v, and should be %v", []string{"sum", "minimum", "maximum"}[kind], i, len(want), got[i], want[i])
		}
	}
}

// check requires the results of the five functions of one family.
func (w *reductions[T]) check(r *rig.Rig, values func(fold.Kind, memory.Buffer[T]) error, positions func(greatest bool, dst memory.Buffer[int32]) error) {
	r.Helper()
	for _, kind := range []fold.Kind{fold.Sum, fold.Min, fold.Max} {
		dst := rig.Upload(r, filled(len(w.sums), T(7)))
		r.OK(values(kind, dst.Buffer))
		w.checkValues(r, kind, dst.Contents(r))
	}
	for i, want := range [][]int32{w.argMins, w.argMaxes} {
		dst := rig.Upload(r, filled(len(want), int32(-7)))
		r.OK(positions(i == 1, dst.Buffer))
		sameBits(r, want, dst.Contents(r))
	}
}

func checkReductions[T kernels.Number](r *rig.Rig, src memory.Buffer[T], data []T) {
	r.Helper()
	var want reductions[T]
	want.add(data, 0)
	want.check(r, func(kind fold.Kind, dst memory.Buffer[T]) error {
		return []func(*queue.Stream, memory.Buffer[T], memory.Buffer[T]) error{algo.Sum[T], algo.Min[T], algo.Max[T]}[kind](r.Stream, dst, src)
	}, func(greatest bool, dst memory.Buffer[int32]) error {
		if greatest {
			return algo.ArgMax(r.Stream, dst, src)
		}
		return algo.ArgMin(r.Stream, dst, src)
	})
}

// startReducing skips a test of float64 on a device that has none.
func startReducing[T kernels.Number](t *testing.T) *rig.Rig {
	if call.IsFloat[T]() && call.Size[T]() == 8 {
		rig.NeedFloat64(t)
	}
	return rig.Start(t)
}

func reductionsOf[T kernels.Number](lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := startReducing[T](t)
		eachInput(r, lengths, func(data []T) { checkReductions(r, rig.Upload(r, data).Buffer, data) })
		data := generate[T](random, 600)
		view, _ := unaligned(r, data)
		checkReductions(r, view, data)
	}
}

func TestReductionsGiveWhatPlainGoDoes(t *testing.T) {
	type celsius float32
	t.Run("int32", reductionsOf[int32](append(lengths(reduce.Tile/2, reduce.Tile, reduce.Uncut)[1:], 700)...))
	t.Run("a named float32", reductionsOf[celsius](reduce.Uncut+9, 700))
	t.Run("float64", reductionsOf[float64](reduce.Uncut+9, 700))
	t.Run("int8", reductionsOf[int8](reduce.Uncut+9, 70))
	t.Run("uint16", reductionsOf[uint16](reduce.Tile+9, 70))
	t.Run("int64", reductionsOf[int64](reduce.Tile+9, 70))
	t.Run("uint64", reductionsOf[uint64](70))
	if quick() {
		t.Run("long float32", reductionsOf[float32](fold.Block, 5*fold.Block+3, 5_000_003, fold.Block+1))
	}
}

func TestTheFirstNaNOrZeroWinsAcrossPieces(t *testing.T) {
	r := rig.Start(t)
	n := reduce.Uncut + 9
	if quick() {
		n = 3*fold.Block + 9
	}
	for _, pair := range [][2]float64{{0, math.Copysign(0, -1)}, {math.Copysign(0, -1), 0}, {math.Inf(-1), math.NaN()}, {math.Inf(1), math.Inf(1)}} {
		data := filled(n, float32(pair[0]))
		data[n/2], data[n-1] = float32(pair[1]), float32(pair[1])
		checkReductions(r, rig.Upload(r, data).Buffer, data)
	}
}

// The CPU chooses its loop by the first elements, which here hold no zero.
func TestALateZeroOrNaNWins(t *testing.T) {
	r := rig.Start(t)
	for _, sign := range []float32{1, -1} {
		for _, last := range []float64{0, math.Copysign(0, -1), math.NaN()} {
			data := filled(300, sign)
			data[100], data[200] = sign*0, float32(last)
			checkReductions(r, rig.Upload(r, data).Buffer, data)
		}
	}
}

func TestASumOfNothingIsZeroAndOneWithANaNIsANaN(t *testing.T) {
	r := rig.Start(t)
	dst := rig.Upload(r, []float32{7})
	r.OK(algo.Sum(r.Stream, dst.Buffer, rig.Upload(r, []float32{}).Buffer))
	sameBits(r, []float32{0}, dst.Contents(r))
	r.OK(algo.Sum(r.Stream, dst.Buffer, rig.Upload(r, []float32{1, float32(math.NaN()), 2}).Buffer))
	require.True(t, math.IsNaN(float64(dst.Contents(r)[0])))
}

func TestReductionsRefuseByName(t *testing.T) {
	r := rig.Start(t)
	src, one, none := rig.Upload(r, make([]int32, 5)).Buffer, rig.Upload(r, make([]int32, 1)).Buffer, rig.Upload(r, []int32{}).Buffer
	refused(r, algo.Sum(r.Stream, src, one), "algo.Sum: bad argument: dst has 5 elements, and needs 1")
	refused(r, algo.ArgMax(r.Stream, none, src), "position has 0 elements, and needs 1")
	refused(r, algo.Max(r.Stream, rig.Must(src.View(2, 3))(t), src), "src overlaps dst")
	refused(r, algo.Min(r.Stream, one, none), "src is empty")
	refused(r, algo.ArgMin(r.Stream, one, none), "src is empty")
}

// uncountable returns the least length that an int32 cannot hold.
func uncountable(t *testing.T) int {
	rig.Need(t, strconv.IntSize == 64, "an int of 64 bits")
	n := math.MaxInt32
	return n + 1
}

func TestOnlyPositionsLimitTheLengthOfAReduction(t *testing.T) {
	r, src := rig.Start(t), algo.Placeholder[uint8](4*uncountable(t))
	bytes, err := measured(func(s *queue.Stream) error { return algo.Max(s, algo.Placeholder[uint8](1), src) })
	r.OK(err)
	require.Less(t, bytes, int64(1<<20))
	_, err = measured(func(s *queue.Stream) error { return algo.ArgMax(s, algo.Placeholder[int32](1), src) })
	refused(r, err, "src has 8589934592 elements, and the limit is")
}

func TestSumsOfFloatsOnTheCPUDoNotDependOnItsWorkers(t *testing.T) {
	r := rig.StartOn(t, rig.Host)
	data := generate[float32](random, 5*fold.Block+3)
	var totals []float32
	for block := range slices.Chunk(data, fold.Block) {
		totals = append(totals, fold.Value(fold.Sum, 0, block))
	}
	dst := rig.Upload(r, []float32{7})
	r.OK(algo.Sum(r.Stream, dst.Buffer, rig.Upload(r, data).Buffer))
	sameBits(r, []float32{fold.Total(totals)}, dst.Contents(r))
}
