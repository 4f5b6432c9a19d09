package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// buffer returns 64 bytes of Ts.
func buffer[T any](r *rig, constant bool) pool.Typed[T] {
	span := driver.Span{Ptr: driver.GoPtr(make([]byte, 64)), Size: 64}
	return pool.As[T](pool.Wrap(r.dev, span, constant, func() {}))
}

func refusesConstant(t *testing.T, err error, argument string) {
	t.Helper()
	require.ErrorIs(t, err, devices.ErrBadArgument)
	assert.ErrorContains(t, err, argument)
	assert.ErrorContains(t, err, "constant")
}

func TestAKernelOfTheFirstReleaseIsNotGivenAConstantToWrite(t *testing.T) {
	r := start(t)
	number := r.bind(r.load(r.firstRelease()), "Number")
	constant := buffer[int64](r, true)
	refusesConstant(t, r.pack(number, constant), "argument 1")
	refusesConstant(t, r.pack(number, pool.As[int64](constant.Ref().Slice(8, 16))), "argument 1")
	assert.NoError(t, r.pack(number, buffer[int64](r, false)))
}

func TestAGoKernelMayReadAConstantThatFollowsAValueOfSeveralWords(t *testing.T) {
	r := start(t)
	scale := r.bind(r.load(r.compiled()), "Scale")
	assert.NoError(t, r.pack(scale, [3]int64{}, buffer[int64](r, true), buffer[int64](r, false)))
	refusesConstant(t, r.pack(scale, [3]int64{}, buffer[int64](r, false), buffer[int64](r, true)), "argument 3")
}

func TestAHeldKernelStillKnowsWhatItWritesOnceItsProgramIsClosed(t *testing.T) {
	r := start(t)
	h := r.load(r.compiled())
	scale := r.bind(h, "Scale")
	require.NoError(t, scale.Hold())
	defer scale.Drop()
	h.Program().Close()
	assert.NoError(t, r.pack(scale, [3]int64{}, buffer[int64](r, true), buffer[int64](r, false)))
	refusesConstant(t, r.pack(scale, [3]int64{}, nil, buffer[int64](r, true)), "argument 3")
}

func TestAGoKernelInAnotherFormatIsJudgedByItsSPIRVOrElseRefused(t *testing.T) {
	r := start(t)
	r.gpu.format = images.PTX
	src := r.compiled()
	assert.NoError(t, r.pack(r.bind(r.load(src), "Scale"), [3]int64{}, buffer[int64](r, true), nil))
	src.Images = src.Images[1:]
	refusesConstant(t, r.pack(r.bind(r.load(src), "Scale"), [3]int64{}, buffer[int64](r, true), nil), "argument 2")
}

func TestAForeignKernelIsRefusedAConstantOnlyWhereItsImageShowsAWrite(t *testing.T) {
	r := start(t)
	h := r.load(r.fromFile("kernels.spv"))
	constant := buffer[uint32](r, true)
	assert.NoError(t, r.pack(r.bind(h, "load_or"), constant, uint32(0), nil))
	refusesConstant(t, r.pack(r.bind(h, "load_or"), nil, uint32(0), constant), "argument 3")
	assert.NoError(t, r.pack(r.bind(h, "spin"), constant), "its pointer is not const, but is only read")

	opaque := start(t)
	opaque.gpu.format = images.PTX
	loadOr := opaque.bind(opaque.load(opaque.fromFile("kernels.ptx")), "load_or")
	assert.NoError(t, opaque.pack(loadOr, buffer[uint32](opaque, true), uint32(0), nil))
}

func TestLaunchesWithAConstantAllocateNothingAfterTheFirst(t *testing.T) {
	r := start(t)
	loadOr := r.bind(r.load(r.fromFile("kernels.spv")), "load_or")
	in, out := buffer[uint32](r, true), buffer[uint32](r, false)
	grid := &Grid{Spec{Unit: Groups, Extent: [3]int{1, 1, 1}}}
	a := &pool.Access{Device: r.dev, Point: device.Point{Timeline: new(device.Timeline)}}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		if err := r.packer.Pack(loadOr, grid, []any{in, uint32(0), out}, a); err != nil {
			t.Fatal(err)
		}
	}))
}
