package fast

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

// newContest pairs each value with each, and returns the data with what Go's operators make of it.
func newContest[T kernels.Word](values [12]T) (before, after contest[T]) {
	for i := range trialCount {
		v, operand := values[i/12], values[i%12]
		old, next := cells[T]{v, v, v}, cells[T]{v + operand, min(v, operand), max(v, operand)}
		before.Trials[i] = trial[T]{Operand: operand, Buffer: old, Unread: old, Group: old}
		after.Trials[i] = trial[T]{operand, next, next, next, old, old}
	}
	before.Total = cells[T]{0, 1000, 0}
	after.Total = cells[T]{trialCount * (trialCount + 1) / 2, 1, trialCount - 1}
	return before, after
}

// enter uploads a contest, and returns it with a function that checks its outcome.
func enter[T kernels.Word](r *rig.Rig, values [12]T) (memory.Buffer[contest[T]], func()) {
	before, want := newContest(values)
	buffer := rig.Upload(r, []contest[T]{before})
	return buffer.Buffer, func() {
		got := buffer.Contents(r)[0]
		// Text tells -0 from 0, and ignores the payload of a NaN.
		for i := range want.Trials {
			assert.Equal(r, fmt.Sprintf("%+v", want.Trials[i]), fmt.Sprintf("%+v", got.Trials[i]), "%T", values[0])
		}
		assert.Equal(r, want.Total, got.Total)
	}
}

func integerEdges[T interface {
	kernels.Word
	kernels.Integer
}]() (values [12]T) {
	for i, v := range [12]int64{0, 1, -1, 7, -9, math.MaxInt32, math.MinInt32, math.MaxUint32, 1 << 32, 1<<32 + 1, math.MaxInt64, math.MinInt64} {
		values[i] = T(v)
	}
	return values
}

func floatEdges[T float32 | float64](tiny, normal, huge T) [12]T {
	return [12]T{0, T(math.Copysign(0, -1)), tiny, -3 * tiny, normal, -1.5 * normal, 1, -2.5, huge, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN())}
}

func TestAtomicsOnSignedIntegersAreGosOperators(t *testing.T) {
	r := rig.Start(t)
	a, checkA := enter(r, integerEdges[int32]())
	b, checkB := enter(r, integerEdges[int64]())
	c, checkC := enter(r, integerEdges[int]())
	r.OK(prog.AtomicSigned(r.Stream, kernels.Over(trialCount), a, b, c))
	checkA()
	checkB()
	checkC()
}

func TestAtomicsOnUnsignedIntegersAreGosOperators(t *testing.T) {
	r := rig.Start(t)
	a, checkA := enter(r, integerEdges[uint32]())
	b, checkB := enter(r, integerEdges[uint64]())
	c, checkC := enter(r, integerEdges[uint]())
	d, checkD := enter(r, integerEdges[uintptr]())
	r.OK(prog.AtomicUnsigned(r.Stream, kernels.Over(trialCount), a, b, c, d))
	checkA()
	checkB()
	checkC()
	checkD()
}

func TestAtomicsOnFloat32KeepSubnormalsNaNAndSigns(t *testing.T) {
	r := rig.Start(t)
	a, check := enter(r, floatEdges[float32](math.SmallestNonzeroFloat32, 0x1p-126, math.MaxFloat32))
	r.OK(prog.AtomicFloat32(r.Stream, kernels.Over(trialCount), a))
	check()
}

func TestAtomicsOnFloat64KeepSubnormalsNaNAndSigns(t *testing.T) {
	rig.NeedFloat64(t)
	r := rig.Start(t)
	a, check := enter(r, floatEdges[float64](math.SmallestNonzeroFloat64, 0x1p-1022, math.MaxFloat64))
	r.OK(prog.AtomicFloat64(r.Stream, kernels.Over(trialCount), a))
	check()
}

func TestAtomicLoadsAndStoresOfOneElementDoNotRace(t *testing.T) {
	r := rig.Start(t)
	floats, seen, wide := rig.Upload(r, make([]float32, 2)), rig.Upload(r, make([]float32, 200)), rig.Upload(r, make([]int64, 2))
	r.OK(prog.Unordered(r.Stream, kernels.Over(200), floats.Buffer, seen.Buffer, wide.Buffer))
	assert.Equal(t, slices.Repeat([]float32{0.5, 2.5}, 100), seen.Contents(r))
	assert.Equal(t, []int64{0, 1 << 40}, wide.Contents(r))
}
