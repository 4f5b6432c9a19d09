package parameters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func sums[T number](r *rig.Rig, launch func(*queue.Stream, kernels.Grid, memory.Buffer[T], memory.Buffer[T]) error) []T {
	out := zeros[T](r, 2)
	r.OK(launch(r.Stream, kernels.Over(100), upload(r, ramp[T](100)...), out))
	return read(r, out)
}

func TestEachInstanceComputesInItsOwnType(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		assert.Equal(r, []float32{2016, 2934}, sums(r, prog.SumFloat32))
		assert.Equal(r, []int32{2016, 2934}, sums(r, prog.SumInt32))
		assert.Equal(r, []byte{2016 % 256, 2934 % 256}, sums(r, prog.SumByte))
		assert.Equal(r, []Metres{2016, 2934}, sums(r, prog.SumMetres))
	})
}

func TestAKernelMayHaveSeveralTypeParameters(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		floats, shorts := zeros[float32](r, 2), zeros[int16](r, 2)
		r.OK(prog.ConvertUint8Float32(r.Stream, kernels.Over(2), upload[uint8](r, 1, 255), 0.5, floats))
		r.OK(prog.ConvertInt64Int16(r.Stream, kernels.Over(2), upload[int64](r, -1, 1<<16+5), -2, shorts))
		assert.Equal(r, []float32{1.5, 255.5}, read(r, floats))
		assert.Equal(r, []int16{-3, 3}, read(r, shorts))
	})
}

func TestATypeArgumentMayBeAnArrayAStructOrAnOperation(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		one := kernels.Over(1)
		arrays, pairs, bools, x := zeros[[3]int16](r, 1), zeros[Pair[float32]](r, 1), zeros[bool](r, 1), upload[int32](r, 7)
		r.OK(prog.Set3Int16(r.Stream, one, arrays, [3]int16{1, -2, 3}))
		r.OK(prog.SetPairFloat32(r.Stream, one, pairs, Pair[float32]{4, 5}))
		r.OK(prog.SetBool(r.Stream, one, bools, true))
		halves := zeros[kernels.Float16](r, 1)
		r.OK(prog.SetFloat16(r.Stream, one, halves, kernels.ToFloat16(1.5)))
		assert.Equal(r, []kernels.Float16{kernels.ToFloat16(1.5)}, read(r, halves))
		r.OK(prog.ApplyDouble(r.Stream, one, x))
		r.OK(prog.ApplyNegate(r.Stream, one, x))
		assert.Equal(r, [][3]int16{{1, -2, 3}}, read(r, arrays))
		assert.Equal(r, []Pair[float32]{{4, 5}}, read(r, pairs))
		assert.Equal(r, []bool{true}, read(r, bools))
		assert.Equal(r, []int32{-14}, read(r, x))
	})
}

func TestAnInstanceIsFoundByItsNameAndTakesOnlyItsTypes(t *testing.T) {
	assert.NotContains(t, prog.KernelNames(), "Sum")
	onBoth(t, func(r *rig.Rig) {
		ints := zeros[int32](r, 1)
		refused(r, r.Stream.Launch(rig.Must(prog.Kernel("SumFloat32"))(r), kernels.Over(1), ints, ints), "kernel SumFloat32: argument 1: bad argument: got Buffer[int32]")
	})
}
