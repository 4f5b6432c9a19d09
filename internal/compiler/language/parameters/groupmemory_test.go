package parameters

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

func TestAKernelRunsOnlyWhereItsVariablesFit(t *testing.T) {
	rig.Need(t, rig.Target != rig.Host, "a GPU back end")
	has := rig.Target.Info().LocalMemory
	for _, kib := range []int{60, 64, 227, 250} {
		name, needs := fmt.Sprint("MirrorKib", kib), kib<<10
		t.Run(name, func(t *testing.T) {
			k := rig.Must(prog.Kernel(name))(t)
			limits, err := k.Limits(rig.Target)
			if needs > has {
				text := fmt.Sprintf("kernel %s take %d bytes of a group's memory, and %s has %d", name, needs, rig.Target.Info().ID, has)
				assert.ErrorIs(t, err, devices.ErrUnsupported)
				assert.ErrorContains(t, err, text)
				assert.ErrorContains(t, prog.Build(t.Context(), rig.Target), text)
				r := rig.Start(t)
				assert.ErrorContains(t, r.Stream.Launch(k, kernels.Groups(1), nil, 0), text)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, has-needs, limits.LocalMemory)

			r, n := rig.Start(t), needs/4
			want := ramp[int32](2 * n)
			x := upload(r, want...)
			r.OK(r.Stream.Launch(k, kernels.Groups(2), x, 0))
			slices.Reverse(want[:n])
			slices.Reverse(want[n:])
			assert.True(t, slices.Equal(want, read(r, x)))
		})
	}
}

func TestTheCPUHasRoomForAnyVariables(t *testing.T) {
	r := rig.StartOn(t, rig.Host)
	r.OK(prog.Build(t.Context(), rig.Host))
	x := upload(r, ramp[int32](len(kib250{}))...)
	r.OK(prog.MirrorKib250(r.Stream, kernels.Groups(1), x, 0))
	assert.EqualValues(t, x.Len()-1, read(r, x)[0])
}

func mixed(r *rig.Rig, wide int) []int64 {
	out := zeros[int64](r, 128)
	r.OK(prog.Mixed(r.Stream, kernels.Groups(2), kernels.Local[uint8](67), kernels.Local[int64](wide), out, false))
	return read(r, out)
}

func TestLargeVariablesLeaveTheRestToLocalArguments(t *testing.T) {
	rig.Need(t, rig.Target != rig.Host, "a GPU back end")
	left := rig.Must(rig.Must(prog.Kernel("Mixed"))(t).Limits(rig.Target))(t).LocalMemory
	assert.InDelta(t, rig.Target.Info().LocalMemory-60<<10, left, 2<<10)
	r, most := rig.Start(t), (left-128)/128*16
	for _, wide := range []int{1, most} {
		assert.Equal(t, mixed(rig.StartOn(t, rig.Host), wide), mixed(r, wide))
	}
	err := prog.Mixed(r.Stream, kernels.Groups(1), kernels.Local[uint8](67), kernels.Local[int64](most+1), zeros[int64](r, 64), false)
	refused(r, err, fmt.Sprintf("more than the %d that it has left", left))
}

func TestGraphsAndBatchesProvideLargeVariables(t *testing.T) {
	r := rig.Start(t)
	want, out := mixed(rig.StartOn(t, rig.Host), 100), zeros[int64](r, 128)
	odd := kernels.Local[uint8](67)
	g := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error {
		return prog.Mixed(s, kernels.Groups(1), odd, kernels.Local[int64](1), out, false)
	}))(t)
	defer g.Close()
	r.OK(r.Stream.Replay(g))
	r.OK(g.Update(0, kernels.Groups(2), odd, kernels.Local[int64](100), out, false))
	r.OK(r.Stream.Replay(g))
	assert.Equal(t, want, read(r, out))

	// Mixed may print, which keeps it out of a native graph.
	x := upload(r, ramp[int32](len(kib60{}))...)
	mirror := func(s *queue.Stream) error { return prog.MirrorKib60(s, kernels.Groups(1), x, 0) }
	native := rig.Must(queue.NewGraph(rig.Target, mirror))(t)
	defer native.Close()
	r.OK(r.Stream.Replay(native))
	for range 3 {
		r.OK(r.Stream.Batch(func() error { return errors.Join(mirror(r.Stream), mirror(r.Stream)) }))
	}
	assert.EqualValues(t, x.Len()-1, read(r, x)[0])
}

func TestAKernelWithLargeVariablesReportsAFailedCheck(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		r.OK(prog.Collide(r.Stream, kernels.Groups(1), upload[int32](r, 0, 15360)))
		assert.ErrorContains(r, r.Stream.Sync(r.Context()), "index out of range [15360] with length 15360")
	})
}

func TestOccupancyCountsLargeVariables(t *testing.T) {
	rig.Need(t, rig.Target != rig.Host, "a GPU back end")
	info := rig.Target.Info()
	k := rig.Must(prog.Kernel("MirrorKib60"))(t)
	groups := rig.Must(k.Occupancy(rig.Target, 128, 0))(t)
	assert.Positive(t, groups)
	// No unit has more than twice the memory that one group may use.
	assert.LessOrEqual(t, groups, info.ComputeUnits*(2*info.LocalMemory/(60<<10)))
	_, err := k.Occupancy(rig.Target, 128, info.LocalMemory-60<<10+1)
	assert.ErrorIs(t, err, devices.ErrBadArgument)
}
