package algo_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// The tests run on the device in HOIST_DEVICE, or else on kerneltest.
func TestMain(m *testing.M) { rig.MainWithoutKernels(m) }

// quick reports whether the device under test can take millions of elements in a test.
func quick() bool {
	return rig.Target == rig.Host || rig.Target.Info().Backend == "cuda"
}

// unlessShort returns the usual inputs, or with -short the smaller ones, which is how the race detector gets them.
// Those must still take 65,536 steps, since the CPU gives anything less to one worker.
func unlessShort[T any](usual, smaller []T) []T {
	if testing.Short() {
		return smaller
	}
	return usual
}

// startWithWorkers starts on a new CPU device with that many workers. It sets GOMAXPROCS until the test ends.
func startWithWorkers(t *testing.T, workers int) *rig.Rig {
	before := runtime.GOMAXPROCS(workers)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	eng := rig.Must(engine.Open(engine.Options{Devices: "host"}))(t)
	t.Cleanup(func() { _ = eng.Close() })
	require.Equal(t, workers, eng.Devices()[0].Info().ComputeUnits)
	return rig.StartOn(t, eng.Devices()[0])
}

// lengths returns 0, 1, a few other small numbers, and those around each tile. A quick device also gets long ones.
func lengths(tiles ...int) []int {
	all := []int{0, 1, 2, 33, 257}
	for _, tile := range tiles {
		all = append(all, tile-1, tile, tile+1)
	}
	if quick() {
		all = append(all, 70_001)
	}
	if quick() && rig.Target != rig.Host {
		all = append(all, 1_300_021)
	}
	return all
}

// seeded returns the same numbers for the same seed.
func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 14)) }

// A pattern is a kind of input.
type pattern string

const (
	random   pattern = "random"
	sorted   pattern = "sorted"
	reversed pattern = "reversed"
	allEqual pattern = "all equal"
	few      pattern = "few values"
	extreme  pattern = "extreme values"
)

var patterns = []pattern{random, sorted, reversed, allEqual, few, extreme}

// eachInput calls f with random data of every length, and with the other patterns
// at the last length, or at all on a quick device. It logs which, for a failure.
func eachInput[T kernels.Number](r *rig.Rig, lengths []int, f func(data []T)) {
	r.Helper()
	for i, n := range lengths {
		for _, p := range patterns {
			if p == random || i == len(lengths)-1 || quick() && n < 1<<20 {
				input(r, p, n, f)
			}
		}
	}
}

func input[T kernels.Number](r *rig.Rig, p pattern, n int, f func(data []T)) {
	r.Helper()
	failed := r.Failed()
	defer func() {
		if r.Failed() && !failed {
			r.Logf("the input was %d of %T, %s", n, T(0), p)
		}
	}()
	f(generate[T](p, n))
}

// generate returns n numbers. Random floats are finite and near 1, and random integers have any value.
func generate[T kernels.Number](p pattern, n int) []T {
	rng, data, limits := seeded(n), make([]T, n), extremes[T]()
	for i := range data {
		switch {
		case p == allEqual:
			data[i] = 3
		case p == few:
			data[i] = T(rng.IntN(5)) - 2
		case p == extreme:
			data[i] = limits[rng.IntN(len(limits))]
		case call.IsFloat[T]():
			data[i] = T(rng.NormFloat64())
		default:
			data[i] = T(rng.Uint64())
		}
	}
	if p == sorted || p == reversed {
		slices.Sort(data)
	}
	if p == reversed {
		slices.Reverse(data)
	}
	return data
}

// extremes returns the limits of T and their neighbours. A float's include both zeros, infinities and NaNs.
func extremes[T kernels.Number]() []T {
	if !call.IsFloat[T]() {
		top := uint64(1) << (8*call.Size[T]() - 1)
		return []T{0, 1, T(top), T(top - 1), T(top + 1), T(2*top - 1), T(2*top - 2)}
	}
	largest, smallest := math.MaxFloat64, math.SmallestNonzeroFloat64
	if call.Size[T]() == 4 {
		largest, smallest = math.MaxFloat32, math.SmallestNonzeroFloat32
	}
	var all []T
	for _, v := range []float64{0, smallest, 1, largest, math.Inf(1), math.NaN()} {
		all = append(all, T(v), T(math.Copysign(v, -1)))
	}
	return all
}

// filled returns n copies of v, for a result that must be overwritten or left alone.
func filled[T any](n int, v T) []T { return slices.Repeat([]T{v}, n) }

// unaligned is rig.Upload for a view that starts one element after an aligned address.
func unaligned[T any](r *rig.Rig, data []T) (view memory.Buffer[T], contents func() []T) {
	r.Helper()
	whole := rig.Upload(r, slices.Concat(make([]T, 1), data))
	return rig.Must(whole.View(1, 1+len(data)))(r), func() []T {
		r.Helper()
		all := whole.Contents(r)
		sameBits(r, make([]T, 1), all[:1])
		return all[1:]
	}
}

// sameBits names the first element that differs.
func sameBits[T any](r *rig.Rig, want, got []T) {
	r.Helper()
	require.Equal(r, len(want), len(got), "the length")
	if slices.Equal(layout.Bytes(want), layout.Bytes(got)) {
		return
	}
	for i := range want {
		if !slices.Equal(layout.Bytes(want[i:i+1]), layout.Bytes(got[i:i+1])) {
			r.Fatalf("element %d of %d is %v, and should be %v", i, len(want), got[i], want[i])
		}
	}
}

// refused requires ErrBadArgument with the given words, and a stream that is unharmed.
func refused(r *rig.Rig, err error, words string) {
	r.Helper()
	require.ErrorIs(r, err, devices.ErrBadArgument)
	require.ErrorContains(r, err, words)
	r.OK(r.Sync())
}

// measured returns the result of algo.Memory on the device under test, which lets a test use any length.
func measured(f func(s *queue.Stream) error) (int64, error) { return algo.Memory(rig.Target, f) }
