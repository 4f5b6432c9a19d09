package language

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/report"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
)

//go:embed failures.go
var failuresSource string

// failedAt checks that err is a panic at the line of failures.go that ends with the mark.
func failedAt(t testing.TB, err error, mark string) devices.PanicError {
	t.Helper()
	return rig.FailedAt(t, err, "failures.go", failuresSource, mark)
}

func TestAFailedCheckNamesItsLineAndWritesNothing(t *testing.T) {
	const size, index, bounds = 8, "index out of range", "slice bounds out of range"
	for _, c := range []struct {
		mark, reason string
		kind         int
		operands     []int
	}{
		{"store", index, storeIndex, []int{size, -1, 1 << 32, math.MinInt}},
		{"load", index, loadIndex, []int{size}},
		{"array", index, arrayIndex, []int{4, -1}},
		{"narrow", index, narrowIndex, []int{255}},
		{"local", index, localIndex, []int{3}},
		{"high", bounds, sliceHigh, []int{size + 1, -1}},
		{"low", bounds, sliceLow, []int{size + 1, -1}},
		{"max", bounds, sliceMax, []int{size + 1, 0}},
		{"short", "array", shortArray, []int{size - 3}},
		{"quotient", "integer divide by zero", quotient, []int{0}},
		{"remainder", "integer divide by zero", remainder, []int{0, 1 << 32}},
		{"shift", "negative shift amount", shift, []int{-1, math.MinInt}},
		{"explicit", "gave up", explicit, []int{0}},
		{"wide", "integer divide by zero", wideDivision, []int{0}},
		{"wide", "integer overflow", wideDivision, []int{1}},
		{"other", index, otherPackage, []int{4}},
	} {
		t.Run(c.mark, func(t *testing.T) {
			r := rig.Start(t)
			for _, n := range c.operands {
				for _, where := range []int{beforeBarriers, betweenBarriers, outsideItemLoops, afterBarriers} {
					data, finished := rig.Upload(r, ramp[int32](size)), rig.Upload(r, rig.Zeros[int32](3))
					r.OK(prog.Fail(r.Stream, kernels.Groups(3).Group(70), where, c.kind, n, data.Buffer, finished.Buffer, kernels.Local[int32](3)))
					assert.Contains(t, fmt.Sprint(failedAt(t, r.Sync(), c.mark).Value), c.reason)
					assert.EqualValues(t, ramp[int32](size), data.Contents(r))
					assert.Equal(t, where == afterBarriers, finished.Contents(r)[1] == 1, "whether the group went on, from place %d", where)
				}
			}
		})
	}
}

func TestValuesAtTheBoundsPassTheChecks(t *testing.T) {
	for kind, n := range map[int]int{storeIndex: 7, arrayIndex: 3, localIndex: 2, sliceHigh: 8, sliceLow: 8, sliceMax: 8, shortArray: 4, quotient: -1, shift: 99} {
		for _, where := range []int{betweenBarriers, outsideItemLoops} {
			rig.Agree(t, "Fail", kernels.Groups(3).Group(70), where, kind, n, ramp[int32](8), rig.Zeros[int32](3), kernels.Local[int32](3))
		}
	}
}

func TestAFailureListsTheCallsThatLedToIt(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	data := rig.Upload(r, rig.Zeros[int32](2)).Buffer
	r.OK(prog.Fail(r.Stream, kernels.Groups(2).Group(4), beforeBarriers, otherPackage, 9, data, data, kernels.Local[int32](1)))
	err := r.Sync()
	assert.ErrorContains(t, err, "kernel Fail")
	assert.Regexp(t, `^github.com/\S+/geometry/geometry.go:\d+\nfailures.go:\d+\nfailures.go:\d+$`, failedAt(t, err, "other").Stack)
}

func TestAnUncheckedKernelHasNoChecks(t *testing.T) {
	rig.NeedDriver(t)
	r := rig.Start(t)
	data := rig.Upload(r, rig.Zeros[int32](3))
	r.OK(prog.BumpUnchecked(r.Stream, kernels.Groups(1), 2, rig.Must(data.View(0, 1))(t)))
	assert.Equal(t, []int32{0, 0, 1}, data.Contents(r))
}

func TestAFailedCheckGivesTheOperandsThatGoDoes(t *testing.T) {
	rig.NeedGPU(t)
	failure := func(r *rig.Rig, kind, n int) error {
		data := rig.Upload(r, rig.Zeros[int32](8)).Buffer
		r.OK(prog.Fail(r.Stream, kernels.Groups(3).Group(70), betweenBarriers, kind, n, data, rig.Upload(r, rig.Zeros[int32](3)).Buffer, kernels.Local[int32](3)))
		return r.Sync()
	}
	onDevice, onCPU := rig.Start(t), rig.StartOn(t, rig.Host)
	for _, kind := range []int{storeIndex, loadIndex, arrayIndex, narrowIndex, localIndex, sliceHigh, sliceLow, sliceMax} {
		for _, n := range []int{9, -1, 1<<40 + 100} {
			var want, got *devices.PanicError
			require.ErrorAs(t, failure(onCPU, kind, n), &want)
			err := failure(onDevice, kind, n)
			require.ErrorAs(t, err, &got)
			assert.Equal(t, fmt.Sprint(want.Value), fmt.Sprint(got.Value))
			assert.ErrorContains(t, err, "in item 139 (item 69 of group 1)")
		}
	}
}

func TestOfManyItemsThatFailOneIsReportedWhole(t *testing.T) {
	rig.NeedGPU(t)
	r := rig.Start(t)
	data := rig.Upload(r, rig.Zeros[int32](10)).Buffer
	for range 5 {
		r.OK(prog.Overrun(r.Stream, kernels.Groups(500), data))
		err := r.Sync()
		failedAt(t, err, "overrun")
		match := regexp.MustCompile(`(?s)\[(\d+)\] with length 10\n.*in item (\d+) `).FindStringSubmatch(err.Error())
		require.NotNil(t, match, err)
		assert.Equal(t, match[1], match[2])
	}
}

func TestMisusedReferencesPanicAsInGo(t *testing.T) {
	r := rig.Start(t)
	data := rig.Upload(r, rig.Zeros[int32](1)).Buffer
	for kind, c := range []struct{ mark, reason string }{
		{"pointer", "nil pointer dereference"}, {"function", "nil pointer dereference"},
		{"assertion", "interface conversion"}, {"iterator", "range function continued iteration"},
	} {
		r.OK(prog.Misuse(r.Stream, kernels.Groups(1), kind, data))
		assert.Contains(t, fmt.Sprint(failedAt(t, r.Sync(), c.mark).Value), c.reason)
	}
}

func TestAnEmittedKernelWritesNoMoreThanItsRecordHolds(t *testing.T) {
	rig.NeedDriver(t)
	r := rig.Start(t)
	emitted := rig.Must(LoadKernels(rig.Engine, func(src *kernels.Source) { src.Manifest, src.Funcs, src.Vars = "", nil, nil }))(t)
	defer emitted.Close()
	recordAfter := func(before []uint32) []uint32 {
		record := rig.Upload(r, before)
		r.OK(r.Stream.Launch(rig.Must(emitted.Kernel("Bump"))(t), kernels.Groups(1), int64(5), rig.Upload(r, rig.Zeros[int32](2)).Buffer, int64(2), record.Buffer))
		return record.Contents(r)
	}
	code := recordAfter([]uint32{report.Bare})[0]
	assert.True(t, report.IsCode(code))
	for _, state := range []uint32{report.Open, report.OpenWithoutAtomics} {
		whole := make([]uint32, report.Size/4)
		whole[0] = state
		assert.Equal(t, report.Failure{Code: code, Operands: " [5] with length 2", Who: "group 0"}, report.Read(layout.Bytes(recordAfter(whole))))
	}
}
