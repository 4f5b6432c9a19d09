package kernels_test

import (
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/oncpu"
	"github.com/hoist-gpu/hoist/kernels"
)

func checkOperations[T kernels.Word](t *testing.T) {
	// The cell's neighbours show an access that is too wide.
	cells := [3]T{1, 10, 1}
	p := &cells[1]
	assert.Equal(t, T(10), kernels.AtomicAdd(p, 5))
	assert.Equal(t, T(15), kernels.AtomicMin(p, 20))
	assert.Equal(t, T(15), kernels.AtomicMin(p, 7))
	assert.Equal(t, T(7), kernels.AtomicMax(p, 3))
	assert.Equal(t, T(7), kernels.AtomicMax(p, 9))
	assert.Equal(t, T(9), kernels.LoadAcquire(p))

	// This is the greatest value of an unsigned type.
	var minusOne T
	minusOne--
	kernels.StoreRelease(p, minusOne)
	assert.Equal(t, [3]T{1, minusOne, 1}, cells)
	assert.Equal(t, minusOne, kernels.AtomicAdd(p, 3))
	assert.Equal(t, T(2), kernels.AtomicMin(p, minusOne))
	assert.Equal(t, min(2, minusOne), kernels.AtomicMax(p, minusOne))
	assert.Equal(t, [3]T{1, minusOne, 1}, cells)
}

func checkContention[T kernels.Word](t *testing.T) {
	const items = 1 << 16
	var count, greatest T
	least := T(items)
	drawn := make([]int32, items)
	require.NoError(t, oncpu.Run(t, kernels.Over(items).Group(64), func(g kernels.Group) {
		for range g.Items() {
			ticket := kernels.AtomicAdd(&count, 1)
			atomic.AddInt32(&drawn[int(ticket)], 1)
			kernels.AtomicMax(&greatest, ticket)
			kernels.AtomicMin(&least, items-ticket)
		}
	}))
	assert.Equal(t, []T{items, items - 1, 1}, []T{count, greatest, least})
	assert.Equal(t, []int32{1}, slices.Compact(drawn), "each ticket is drawn once")
}

func checkWord[T kernels.Word](t *testing.T) {
	checkOperations[T](t)
	checkContention[T](t)
}

func TestAtomicsReturnTheOldValueAndLoseNoUpdate(t *testing.T) {
	type metres float32
	for name, check := range map[string]func(*testing.T){
		"int": checkWord[int], "int32": checkWord[int32], "int64": checkWord[int64],
		"uint": checkWord[uint], "uint32": checkWord[uint32], "uint64": checkWord[uint64], "uintptr": checkWord[uintptr],
		"float32": checkWord[float32], "float64": checkWord[float64], "named": checkWord[metres],
	} {
		t.Run(name, check)
	}
}

func checkSpecialFloats[T float32 | float64](t *testing.T, tiny T) {
	same := func(a, b T) bool {
		return math.Float64bits(float64(a)) == math.Float64bits(float64(b)) || a != a && b != b
	}
	specials := []T{0, T(math.Copysign(0, -1)), tiny, -tiny, 1, -1, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN())}
	for _, old := range specials {
		for _, v := range specials {
			cells := [3]T{old, old, old}
			got := []T{kernels.AtomicAdd(&cells[0], v), kernels.AtomicMin(&cells[1], v), kernels.AtomicMax(&cells[2], v)}
			got = append(got, cells[:]...)
			want := []T{old, old, old, old + v, min(old, v), max(old, v)}
			assert.True(t, slices.EqualFunc(want, got, same), "of %v and %v: want %v, got %v", old, v, want, got)
		}
	}
}

func TestAtomicsTreatSpecialFloatsAsGoDoes(t *testing.T) {
	checkSpecialFloats[float32](t, math.SmallestNonzeroFloat32)
	checkSpecialFloats[float64](t, math.SmallestNonzeroFloat64)
}

func TestWaitWhileSeesWhatCameBeforeTheStore(t *testing.T) {
	const groups = 2000
	var tickets int32
	ready, counts := make([]int32, groups+1), make([]int32, groups+1)
	ready[0] = -1
	require.NoError(t, oncpu.Run(t, kernels.Groups(groups).Group(1), func(g kernels.Group) {
		ticket := kernels.AtomicAdd(&tickets, 1)
		assert.Equal(t, -1-ticket, kernels.WaitWhile(g, &ready[ticket], 0))
		counts[ticket+1] = counts[ticket] + 1
		kernels.StoreRelease(&ready[ticket+1], -2-ticket)
	}))
	assert.EqualValues(t, groups, counts[groups])
}

func TestWaitWhileEndsWhenTheAwaitedGroupPanics(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("needs two workers")
	}
	var started, never, passed int32
	launch := oncpu.Load(t, func(g kernels.Group) {
		if g.ID() == 0 {
			kernels.WaitWhile(g, &started, 0)
			panic("the first panic")
		}
		kernels.StoreRelease(&started, 1)
		kernels.WaitWhile(g, &never, 0)
		kernels.StoreRelease(&passed, 1)
	})
	// The waiting group panics too, and must never be the one that is reported.
	for range 200 {
		started = 0
		var failure *devices.PanicError
		require.ErrorAs(t, launch(kernels.Groups(2).Group(1)), &failure)
		require.Equal(t, "the first panic", failure.Value)
	}
	assert.Zero(t, passed)
}
