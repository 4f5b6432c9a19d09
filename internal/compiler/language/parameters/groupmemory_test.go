package parameters

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAKernelRunsOnlyWhereItsVariablesFit(t *testing.T) {
	need(t, target != host, "a GPU back end")
	has := target.Info().LocalMemory
	for _, kib := range []int{60, 64, 227, 250} {
		name, needs := fmt.Sprint("MirrorKib", kib), kib<<10
		t.Run(name, func(t *testing.T) {
			k := must(prog.Kernel(name))(t)
			limits, err := k.Limits(target)
			if needs > has {
				text := fmt.Sprintf("kernel %s take %d bytes of a group's memory, and %s has %d", name, needs, target.Info().ID, has)
				assert.ErrorIs(t, err, devices.ErrUnsupported)
				assert.ErrorContains(t, err, text)
				assert.ErrorContains(t, prog.Build(t.Context(), target), text)
				r := startOn(t, target)
				assert.ErrorContains(t, r.s.Launch(k, kernels.Groups(1), nil, 0), text)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, has-needs, limits.LocalMemory)

			r, n := startOn(t, target), needs/4
			want := ramp[int32](2 * n)
			x := upload(r, want...)
			r.ok(r.s.Launch(k, kernels.Groups(2), x, 0))
			slices.Reverse(want[:n])
			slices.Reverse(want[n:])
			assert.True(t, slices.Equal(want, read(r, x)))
		})
	}
}

func TestTheCPUHasRoomForAnyVariables(t *testing.T) {
	r := startOn(t, host)
	r.ok(prog.Build(t.Context(), host))
	x := upload(r, ramp[int32](len(kib250{}))...)
	r.ok(prog.MirrorKib250(r.s, kernels.Groups(1), x, 0))
	assert.EqualValues(t, x.Len()-1, read(r, x)[0])
}

func mixed(r *rig, wide int) []int64 {
	out := zeros[int64](r, 128)
	r.ok(prog.Mixed(r.s, kernels.Groups(2), kernels.Local[uint8](67), kernels.Local[int64](wide), out, false))
	return read(r, out)
}

func TestLargeVariablesLeaveTheRestToLocalArguments(t *testing.T) {
	need(t, target != host, "a GPU back end")
	left := must(must(prog.Kernel("Mixed"))(t).Limits(target))(t).LocalMemory
	assert.InDelta(t, target.Info().LocalMemory-60<<10, left, 2<<10)
	r, most := startOn(t, target), (left-128)/128*16
	for _, wide := range []int{1, most} {
		assert.Equal(t, mixed(startOn(t, host), wide), mixed(r, wide))
	}
	err := prog.Mixed(r.s, kernels.Groups(1), kernels.Local[uint8](67), kernels.Local[int64](most+1), zeros[int64](r, 64), false)
	r.refused(err, fmt.Sprintf("more than the %d that it has left", left))
}

func TestGraphsAndBatchesProvideLargeVariables(t *testing.T) {
	r := startOn(t, target)
	want, out := mixed(startOn(t, host), 100), zeros[int64](r, 128)
	odd := kernels.Local[uint8](67)
	g := must(queue.NewGraph(target, func(s *queue.Stream) error {
		return prog.Mixed(s, kernels.Groups(1), odd, kernels.Local[int64](1), out, false)
	}))(t)
	defer g.Close()
	r.ok(r.s.Replay(g))
	r.ok(g.Update(0, kernels.Groups(2), odd, kernels.Local[int64](100), out, false))
	r.ok(r.s.Replay(g))
	assert.Equal(t, want, read(r, out))

	// Mixed may print, which keeps it out of a native graph.
	x := upload(r, ramp[int32](len(kib60{}))...)
	mirror := func(s *queue.Stream) error { return prog.MirrorKib60(s, kernels.Groups(1), x, 0) }
	native := must(queue.NewGraph(target, mirror))(t)
	defer native.Close()
	r.ok(r.s.Replay(native))
	for range 3 {
		r.ok(r.s.Batch(func() error { return errors.Join(mirror(r.s), mirror(r.s)) }))
	}
	assert.EqualValues(t, x.Len()-1, read(r, x)[0])
}

func TestAKernelWithLargeVariablesReportsAFailedCheck(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.ok(prog.Collide(r.s, kernels.Groups(1), upload[int32](r, 0, 15360)))
		assert.ErrorContains(r, r.s.Sync(r.Context()), "index out of range [15360] with length 15360")
	})
}

func TestOccupancyCountsLargeVariables(t *testing.T) {
	need(t, target != host, "a GPU back end")
	info := target.Info()
	k := must(prog.Kernel("MirrorKib60"))(t)
	groups := must(k.Occupancy(target, 128, 0))(t)
	assert.Positive(t, groups)
	// No unit has more than twice the memory that one group may use.
	assert.LessOrEqual(t, groups, info.ComputeUnits*(2*info.LocalMemory/(60<<10)))
	_, err := k.Occupancy(target, 128, info.LocalMemory-60<<10+1)
	assert.ErrorIs(t, err, devices.ErrBadArgument)
}
