package parameters

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

var transposed = []float32{0, 3, 1, 4, 2, 5}

// matrices returns the arguments with which Transpose gives transposed.
func matrices(r *rig.Rig) (in, out KernelsMatrix) {
	return KernelsMatrix{upload(r, ramp[float32](6)...), 2, 3}, KernelsMatrix{zeros[float32](r, 6), 3, 2}
}

func TestAMatrixIsOneArgument(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		in, out := matrices(r)
		r.OK(prog.Transpose(r.Stream, kernels.Over(6), in, out))
		assert.Equal(r, transposed, read(r, out.Data))
	})
}

func TestALaunchTakesAnyStructOfTheSameShape(t *testing.T) {
	type padded struct {
		_      [3]byte
		values memory.Buffer[float32]
		height int64
		_      int32
		width  uint64
	}
	onBoth(t, func(r *rig.Rig) {
		in, out := matrices(r)
		r.OK(r.Stream.Launch(rig.Must(prog.Kernel("Transpose"))(r), kernels.Over(6), padded{values: in.Data, height: 2, width: 3}, out))
		assert.Equal(r, transposed, read(r, out.Data))
	})
}

func work(r *rig.Rig) (w KernelsWorkInt32) {
	w.Strided = KernelsStridedInt32{Step: 2, Data: upload(r, ramp[int32](128)...)}
	w.Bias = Pair[int32]{3, 1000}
	w.Result = KernelsWorkInt32Result{Tile: kernels.Local[int32](32), Out2: zeros[int32](r, 64), Out: true}
	w.Weights = [3]uint8{10, 20, 30}
	return w
}

func TestEveryKindOfFieldArrives(t *testing.T) {
	var want []int32
	for i := range int32(64) {
		mirrored := i/32*32 + 31 - i%32
		want = append(want, mirrored*2*3+1000+5+10*(i%32%3+1)-7)
	}
	onBoth(t, func(r *rig.Rig) {
		w := work(r)
		r.OK(prog.GatherInt32(r.Stream, kernels.Over(64), 5, w, -7))
		assert.Equal(r, want, read(r, w.Result.Out2))
	})
}

func TestAStructOfAnotherPackageMayHideItsFieldsAndTheirTypes(t *testing.T) {
	type entry = struct {
		At    int32
		Value float32
	}
	onBoth(t, func(r *rig.Rig) {
		dense := zeros[float32](r, 4)
		v := KernelsVector{Entries: upload(r, entry{0, 7}, entry{2, 8}), First: 1}
		r.OK(prog.Scatter(r.Stream, kernels.Over(2), v, KernelsScatterTo{dense}))
		assert.Equal(r, []float32{0, 7, 0, 8}, read(r, dense))
	})
}

func TestEachGroupHasItsOwnCopyOfAStruct(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		a, b := KernelsMatrix{Data: upload(r, ramp[float32](32)...), Rows: 100}, KernelsMatrix{Data: zeros[float32](r, 32), Rows: 1000}
		r.OK(prog.Rounds(r.Stream, kernels.Groups(1), a, b, 3))
		assert.Equal(r, []float32{1203, 1204}, read(r, b.Data)[:2])
	})
}

func TestAFieldHasItsOwnLength(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		in, out := matrices(r)
		out.Data = rig.Must(out.Data.View(0, 5))(r)
		r.OK(prog.Transpose(r.Stream, kernels.Over(6), in, out))
		assert.ErrorContains(r, r.Stream.Sync(r.Context()), "index out of range [5] with length 5")
	})
}

func TestABadBufferInAStructIsRefusedByItsField(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		launch := func(change func(*KernelsWorkInt32)) error {
			w := work(r)
			change(&w)
			return prog.GatherInt32(r.Stream, kernels.Over(64), 0, w, 0)
		}
		err := launch(func(w *KernelsWorkInt32) { r.OK(w.Result.Out2.Close()) })
		assert.ErrorIs(r, err, devices.ErrClosed)
		assert.ErrorContains(r, err, "kernel GatherInt32: argument 2, field result.out: ")
		refused(r, launch(func(w *KernelsWorkInt32) { w.Strided.Data = memory.Buffer[int32]{} }), "argument 2, field Strided.Data: bad argument: the buffer is the zero Buffer")
		refused(r, launch(func(w *KernelsWorkInt32) { w.Result.Tile = kernels.Local[int32](1 << 28) }), "argument 2, field result.tile: ")
	})
	t.Run("of another device", func(t *testing.T) {
		rig.Need(t, rig.Target != rig.Host, "a GPU back end")
		r := rig.Start(t)
		in, out := matrices(r)
		out.Data = zeros[float32](rig.StartOn(t, rig.Host), 6)
		refused(r, prog.Transpose(r.Stream, kernels.Over(6), in, out), "argument 2, field Data: bad argument: the buffer belongs to host")
	})
}

func TestAStructOfAnotherShapeIsRefusedByItsField(t *testing.T) {
	type floats = memory.Buffer[float32]
	type (
		short struct {
			Data floats
			Rows int
		}
		long struct {
			Data              floats
			Rows, Cols, Pitch int
		}
		swapped struct {
			Data       floats
			Cols, Rows int
		}
		narrow struct {
			Data floats
			Rows int
			Cols int32
		}
		holding[T any] struct {
			Data       T
			Rows, Cols int
		}
	)
	onBoth(t, func(r *rig.Rig) {
		in, out := matrices(r)
		transpose := rig.Must(prog.Kernel("Transpose"))(r)
		for text, arg := range map[string]any{
			"argument 2: bad argument: got nil, want a struct with the fields of parameters.Matrix":  nil,
			"got Buffer[float32], want a struct":                                                     out.Data,
			"got int, want a struct":                                                                 3,
			"pass the struct, not its address":                                                       &out,
			"it has no field for Cols":                                                               short{},
			"its field Pitch is one too many":                                                        long{},
			"its field Cols is in the place of Rows":                                                 swapped{},
			"field Cols: bad argument: got int32":                                                    narrow{Data: out.Data},
			"field Data: bad argument: got []float32, want *float32: make the field a memory.Buffer": Matrix{},
			"field Data: bad argument: got Buffer[int32]":                                            holding[memory.Buffer[int32]]{},
			"field Data: bad argument: got interface {}":                                             holding[any]{Data: out.Data},
			"pass the Buffer, not its address":                                                       holding[*floats]{Data: &out.Data},
		} {
			refused(r, r.Stream.Launch(transpose, kernels.Over(6), in, arg), text)
		}
		refused(r, r.Stream.Launch(transpose, kernels.Over(6), in.Data, 2, 3, out.Data, 3, 2), "got 6 arguments, want the 2")
		r.OK(r.Stream.Launch(transpose, kernels.Over(6), in, out))
		assert.Equal(r, transposed, read(r, out.Data))
	})
}

func TestAGraphHoldsAndUpdatesTheBuffersOfAStruct(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		in, out := matrices(r)
		g := rig.Must(queue.NewGraph(r.Stream.Device(), func(s *queue.Stream) error { return prog.Transpose(s, kernels.Over(6), in, out) }))(r)
		defer g.Close()
		r.OK(in.Data.Close())
		upload[float32](r, 9, 9, 9, 9, 9, 9) // It would get the memory that was closed, if the graph did not hold that.
		r.OK(r.Stream.Replay(g))
		assert.Equal(r, transposed, read(r, out.Data))

		back := KernelsMatrix{zeros[float32](r, 6), 2, 3}
		r.OK(g.Update(0, kernels.Over(6), out, back))
		assert.ErrorIs(r, g.Update(0, kernels.Over(6), in, back), devices.ErrClosed)
		r.OK(r.Stream.Replay(g))
		assert.Equal(r, ramp[float32](6), read(r, back.Data))
	})
}

func TestAJobMayPassItsScratchInAStruct(t *testing.T) {
	rig.NeedExecution(t)
	q := rig.Must(rig.Engine.NewJobQueue(queue.JobQueueOptions{}))(t)
	defer q.Close()
	future := rig.Must(queue.Submit(t.Context(), q, queue.JobOptions{Device: rig.Target}, func(j *queue.Job) ([]float32, error) {
		both, err := queue.Scratch[float32](j, 12)
		if err != nil {
			return nil, err
		}
		in, inErr := both.View(0, 6)
		out, outErr := both.View(6, 12)
		s, got := j.Stream(), make([]float32, 6)
		return got, errors.Join(inErr, outErr, queue.Upload(s, in, ramp[float32](6)),
			prog.Transpose(s, kernels.Over(6), KernelsMatrix{in, 2, 3}, KernelsMatrix{out, 3, 2}), queue.Download(s, got, out))
	}))(t)
	assert.Equal(t, transposed, rig.Must(future.Wait(t.Context()))(t))
}

func TestALaunchWithAStructAllocatesNothing(t *testing.T) {
	rig.Need(t, rig.Target != rig.Host && rig.Target.Info().Backend != rig.Checker, "a GPU's driver")
	r := rig.Start(t)
	w := work(r)
	var err error
	allocations := testing.AllocsPerRun(200, func() { err = prog.GatherInt32(r.Stream, kernels.Over(64), 0, w, 0) })
	require.NoError(t, err)
	assert.Zero(t, allocations)
	r.OK(r.Stream.Sync(t.Context()))
}

func TestAHandWrittenFunctionTakesAStructOnTheCPU(t *testing.T) {
	r := rig.StartOn(t, rig.Host)
	p := rig.Must(rig.Engine.LoadSource(kernels.Source{Funcs: map[string]any{"transpose": Transpose}}))(t)
	defer p.Close()
	in, out := matrices(r)
	r.OK(r.Stream.Launch(rig.Must(p.Kernel("transpose"))(t), kernels.Over(6), in, out))
	assert.Equal(t, transposed, read(r, out.Data))

	type named struct {
		Matrix
		Name string
	}
	_, err := rig.Engine.LoadSource(kernels.Source{Funcs: map[string]any{"k": func(kernels.Group, struct{ Of named }) {}}})
	refused(r, err, "parameter 1 after the group: field Of.Name: string refers to Go memory")
	_, err = rig.Engine.LoadSource(kernels.Source{Funcs: map[string]any{"k": func(kernels.Group, kernels.ItemVar[int32]) {}}})
	refused(r, err, "refers to Go memory")
}

func TestALoadNoticesAChangeInsideAStruct(t *testing.T) {
	type (
		ints struct {
			Data       []int32
			Rows, Cols int
		}
		promised struct {
			Data       kernels.ReadOnly[float32]
			Rows, Cols int
		}
		local struct {
			Data       kernels.LocalSlice[float32]
			Rows, Cols int
		}
	)
	for _, f := range []any{func(kernels.Group, ints, Matrix) {}, func(kernels.Group, promised, Matrix) {}, func(kernels.Group, local, Matrix) {}} {
		_, err := LoadKernels(rig.Engine, func(src *kernels.Source) { src.Funcs["Transpose"] = f })
		assert.ErrorIs(t, err, devices.ErrBadImage, "%T", f)
	}
}
