package fused

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/report"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
)

func ramp[T int32 | int64 | float32 | float64](b *bench, n int, step T) memory.Buffer[T] {
	b.Helper()
	return buffer(b, n, func(i int) T { return T(i+1) * step })
}

func TestRowsOfUnevenLengths(t *testing.T) {
	b := start(t)
	b.agree("Saxpy", func() (calls []call) {
		for _, n := range []int{100, 1, 1000, 64, 65} {
			calls = append(calls, over(kernels.Over(n).Group(64), 1/float32(n+2), ramp[float32](b, n, 0.7), ramp[float32](b, n, -0.01)))
		}
		return calls
	})
}

func TestEachGroupSeesTheGridOfItsOwnRow(t *testing.T) {
	for name, grids := range map[string][][3]int{
		"one row":       {{2, 3, 3}},
		"one axis":      {{3, 1, 1}, {1, 1, 1}, {5, 1, 1}},
		"two axes":      {{3, 1, 1}, {1, 4, 1}, {2, 2, 1}},
		"three axes":    {{1, 1, 5}, {3, 1, 1}, {2, 3, 2}, {1, 1, 1}},
		"no spare bits": {{1, 2, 4}, {2, 1, 3}, {1, 1, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			b.agree("Locate", func() (calls []call) {
				for _, g := range grids {
					calls = append(calls, over(kernels.Groups(g[:]...).Group(2, 3, 2), zeros[Place](b, g[0]*g[1]*g[2]*12)))
				}
				return calls
			})
		})
	}
}

func TestAFailedCheckIsThatOfItsOwnRow(t *testing.T) {
	b := start(t)
	plain, fused := b.both("Fail", func() (calls []call) {
		for _, index := range []int{1, 9, 2, -4, 3} {
			calls = append(calls, over(kernels.Groups(2, 2, 3).Group(8), [3]int32{1, 0, 2}, index, zeros[int32](b, 4)))
		}
		return calls
	})
	assert.Equal(t, plain.failures, fused.failures)
	for row, fails := range []bool{false, true, false, true, false} {
		assert.Equal(t, fails, fused.failures[row] != report.Failure{}, "row %d", row)
		if !fails {
			assert.Equal(t, plain.buffers[row], fused.buffers[row], "row %d", row)
		}
	}
	if b.fake == nil {
		assert.Equal(t, " [9] with length 4", fused.failures[1].Operands)
		assert.Equal(t, "item 3 of group (1, 0, 2)", fused.failures[1].Who)
	}
}

func TestGroupMemoryLocalSlicesCollectivesAndTables(t *testing.T) {
	b := start(t)
	b.agree("Share", func() (calls []call) {
		// Local memory comes in steps of 16 bytes, so these lengths differ and the rows are still alike.
		for i, groups := range []int{2, 1, 3} {
			calls = append(calls, over(kernels.Groups(groups),
				kernels.Local[uint8](65+i), ramp(b, 64*groups, int32(i+2)), kernels.Local[int64](64), zeros[int64](b, 64*groups)))
		}
		return calls
	})
}

func TestVariablesThatTheLaunchProvides(t *testing.T) {
	rig.NeedDriver(t)
	rig.Need(t, rig.Target.Info().LocalMemory >= 64<<10, "64 KiB of group memory")
	b := start(t)
	b.agree("Large", func() []call {
		return []call{
			over(kernels.Groups(1), kernels.Local[int32](32), 412, zeros[int32](b, 32)),
			over(kernels.Groups(3), kernels.Local[int32](32), 1, zeros[int32](b, 96)),
		}
	})
}

func TestValuesStructsAndNilSlices(t *testing.T) {
	rig.NeedDriver(t)
	b := start(t)
	type work struct {
		Step    int8
		In, Out memory.Buffer[int64]
	}
	b.agree("Mix", func() (calls []call) {
		for i, maybe := range []any{nil, zeros[int64](b, 0), zeros[int64](b, 7)} {
			n := 8 * (i + 1)
			w := work{int8(i - 2), ramp[int64](b, n, 1<<33), zeros[int64](b, n)}
			small := Small{uint8(200 + i), int16(-300 * i), i == 1}
			calls = append(calls, over(kernels.Over(n).Group(8), small, w, [3]int32{-1, int32(i), 1 << 30}, maybe, uint32(1<<31+i)))
		}
		return calls
	})
}

func TestQuotientsOfBothWidths(t *testing.T) {
	b := start(t)
	rig.Need(t, b.dev.Props.Float64, "a device with float64")
	b.agree("Divide", func() (calls []call) {
		for _, n := range []int{96, 32} {
			calls = append(calls, over(kernels.Over(n).Group(32), 1/float64(n+1), float32(n)/7, ramp(b, n, 0.3), ramp[float32](b, n, 1.1)))
		}
		return calls
	})
}

func TestOnlyBuffersThatAreReadPlainlyCountAsUnwritten(t *testing.T) {
	b := startFake(t)
	for kernel, want := range map[string][]bool{"Saxpy": {false, true}, "Share": {false, true}, "Peek": {true, false, true}} {
		f := b.entry(b.bind(kernel))
		for span, writes := range want {
			assert.Equal(t, writes, f.Writes(span), "span %d of %s", span, kernel)
		}
	}
}

func TestRowsAreAlikeOnlyWithTheSameGroupAndLocalMemory(t *testing.T) {
	b := startFake(t)
	saxpy, share := b.bind("Saxpy"), b.bind("Share")
	inGroupsOf := func(size ...int) *driver.Launch {
		return b.pack(saxpy, over(kernels.Groups(1).Group(size...), float32(0), nil, nil))
	}
	assert.False(t, b.entry(saxpy).Alike(inGroupsOf(4, 2), inGroupsOf(2, 4)))
	withLocal := func(odd, wide int) *driver.Launch {
		return b.pack(share, over(kernels.Groups(1), kernels.Local[uint8](odd), nil, kernels.Local[int64](wide), nil))
	}
	assert.False(t, b.entry(share).Alike(withLocal(64, 64), withLocal(65, 64)))
	assert.False(t, b.entry(share).Alike(withLocal(64, 64), withLocal(64, 66)))
}

func TestKernelsThatPrintOrUseAGlobalDoNotFuse(t *testing.T) {
	rig.NeedDriver(t)
	b := start(t)
	assert.False(t, b.bind("Count").CanFuse())
	assert.False(t, b.bind("Say").CanFuse())
}

func TestNothingFusesWithoutADriver(t *testing.T) {
	without := []devices.Device{rig.Host}
	if rig.Target.Info().Backend == rig.Checker {
		without = append(without, rig.Target)
	}
	for _, dev := range without {
		k := startOn(t, dev, prog).bind("Saxpy")
		assert.False(t, k.CanFuse(), dev)
		assert.Nil(t, k.Fused(), dev)
	}
}

func TestTheFakeDriverRunsRowsBackwardsAndCountsThem(t *testing.T) {
	b := startFake(t)
	runs := b.fake.LogLaunches()
	// Each row adds its x to the next row's.
	out := b.runFused(b.bind("Saxpy"), func() []call {
		x, y, z := ramp[float32](b, 1, 1), zeros[float32](b, 1), zeros[float32](b, 1)
		return []call{over(kernels.Over(1), float32(1), x, y), over(kernels.Over(1), float32(1), y, z)}
	})
	assert.Equal(t, out.buffers[0], out.buffers[1])
	assert.Equal(t, make([]byte, len(out.buffers[2])), out.buffers[2])
	require.Len(t, runs(), 1)
	assert.Equal(t, "Saxpy", runs()[0].Kernel)
	assert.Equal(t, 2, runs()[0].Rows)
}
