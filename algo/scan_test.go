package algo_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/algo"
	"github.com/hoist-gpu/hoist/algo/internal/call"
	"github.com/hoist-gpu/hoist/algo/internal/chain"
	"github.com/hoist-gpu/hoist/algo/internal/scan"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

// runningSums returns 0 and then the sum up to each element.
func runningSums[T kernels.Number](data []T) []T {
	sums := make([]T, len(data)+1)
	for i, v := range data {
		sums[i+1] = sums[i] + v
	}
	return sums
}

// checkScans needs sums that do not depend on the order of additions.
func checkScans[T kernels.Number](r *rig.Rig, data []T) {
	r.Helper()
	want := runningSums(data)
	src, dst := rig.Upload(r, data), rig.Upload(r, filled(len(data), T(7)))
	r.OK(algo.InclusiveScan(r.Stream, dst.Buffer, src.Buffer))
	sameBits(r, want[1:], dst.Contents(r))
	inPlace, contents := unaligned(r, data)
	r.OK(algo.ExclusiveScan(r.Stream, inPlace, inPlace))
	sameBits(r, want[:len(data)], contents())
}

func scansOfIntegers[T kernels.Integer](lengths ...int) func(*testing.T) {
	return func(t *testing.T) {
		r := rig.Start(t)
		eachInput(r, lengths, func(data []T) { checkScans(r, data) })
	}
}

func TestScansOfIntegersWrapAroundAsGoDoes(t *testing.T) {
	type metres int16
	t.Run("int32", scansOfIntegers[int32](lengths(scan.Tile)...))
	t.Run("uint8", scansOfIntegers[uint8](scan.Tile+5))
	t.Run("a named int16", scansOfIntegers[metres](scan.Tile+5))
	t.Run("int", scansOfIntegers[int](1, 2*scan.Tile+5))
}

func scansOfFloats[T algo.Float](t *testing.T) {
	r := rig.Start(t)
	if call.Size[T]() == 8 {
		rig.NeedFloat64(t)
	}
	n := 2*scan.Tile + 77
	checkScans(r, generate[T](few, n))

	data := generate[T](random, n)
	data[n-50], data[n-20] = T(math.Inf(1)), T(math.NaN())
	buf := rig.Upload(r, data)
	r.OK(algo.InclusiveScan(r.Stream, buf.Buffer, buf.Buffer))
	var sum float64
	for i, got := range buf.Contents(r) {
		sum += float64(data[i])
		if i < n-50 {
			require.InDelta(t, sum, float64(got), 1e-3, "element %d", i)
		} else {
			require.Equal(t, [2]bool{sum > 0, math.IsNaN(sum)}, [2]bool{math.IsInf(float64(got), 1), got != got}, "element %d", i)
		}
	}
}

func TestScansOfFloatsAreCloseAndCarryNaNOnlyForwards(t *testing.T) {
	t.Run("float32", scansOfFloats[float32])
	t.Run("float64", scansOfFloats[float64])
}

func TestAScanOfFloatsOverManySpansHasTheSameBitsOnEveryRun(t *testing.T) {
	r := rig.Start(t)
	rig.Need(t, rig.Target.Info().Backend != rig.Checker, "a device that runs groups at the same time")
	n := (2*chain.SpanTiles+3)*scan.Tile + 1
	checkScans(r, generate[int32](random, n))
	src, dst := rig.Upload(r, generate[float32](random, n)), rig.Upload(r, make([]float32, n))
	r.OK(algo.InclusiveScan(r.Stream, dst.Buffer, src.Buffer))
	first := dst.Contents(r)
	for range 3 {
		r.OK(algo.InclusiveScan(r.Stream, dst.Buffer, src.Buffer))
		sameBits(r, first, dst.Contents(r))
	}
}

func TestAScanOfFloatsOnTheCPUDoesNotDependOnItsWorkers(t *testing.T) {
	data := generate[float32](random, 300_001)
	scanWith := func(workers int) []float32 {
		r := startWithWorkers(t, workers)
		buf := rig.Upload(r, data)
		r.OK(algo.InclusiveScan(r.Stream, buf.Buffer, buf.Buffer))
		return buf.Contents(r)
	}
	r, alone := rig.StartOn(t, rig.Host), scanWith(1)
	sameBits(r, alone, scanWith(2))
	sameBits(r, alone, scanWith(7))
}

func TestAScanRefusesAWrongLengthOrOverlap(t *testing.T) {
	r := rig.Start(t)
	buf := rig.Upload(r, make([]int32, 10))
	front, back := rig.Must(buf.View(0, 6))(t), rig.Must(buf.View(4, 10))(t)
	refused(r, algo.InclusiveScan(r.Stream, front, back), "algo.InclusiveScan: bad argument: src overlaps dst, and is not the same elements")
	refused(r, algo.ExclusiveScan(r.Stream, rig.Upload(r, make([]int32, 9)).Buffer, buf.Buffer), "dst has 9 elements, and needs 10")
}
