package parameters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestReadOnlyBuffersMayOverlapOneAnotherAndTouchOthers(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		all := upload[int32](r, 0, 0, 1, 2, 0, 0)
		view := func(from, to int) memory.Buffer[int32] { return rig.Must(all.View(from, to))(r) }
		r.OK(prog.Add(r.Stream, kernels.Over(2), view(2, 4), view(2, 4), view(0, 2)))
		r.OK(prog.Add(r.Stream, kernels.Over(2), view(0, 3), view(2, 4), view(4, 6)))
		r.OK(prog.Add(r.Stream, kernels.Over(2), all, all, view(3, 3)))
		r.OK(r.Stream.Launch(rig.Must(prog.Kernel("Add"))(r), kernels.Over(2), nil, all, nil))
		assert.Equal(r, []int32{2, 4, 1, 2, 3, 6}, read(r, all))
	})
}

func TestAReadOnlyBufferThatOverlapsAWritableOneIsRefused(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		x, other := upload[int32](r, 1, 2, 3), zeros[int32](r, 3)
		const overlap = "bad argument: it is a kernels.ReadOnly, and its buffer overlaps that of argument 3"
		refused(r, prog.Add(r.Stream, kernels.Over(3), x, other, x), "kernel Add: argument 1: "+overlap)
		refused(r, prog.Add(r.Stream, kernels.Over(0), x, other, x), "kernel Add: argument 1: "+overlap)
		refused(r, prog.Add(r.Stream, kernels.Over(2), other, rig.Must(x.View(0, 2))(r), rig.Must(x.View(1, 3))(r)), "argument 2: "+overlap)
		assert.Equal(r, []int32{1, 2, 3}, read(r, x))

		w := work(r)
		w.Result.Out2 = w.Strided.Data
		refused(r, prog.GatherInt32(r.Stream, kernels.Over(64), 0, w, 0), "field Strided.Data: bad argument: it is a kernels.ReadOnly, and its buffer overlaps that of argument 2, field result.out")
	})
}

func TestAGraphIsNotUpdatedToAnOverlap(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		x, out := upload[int32](r, 4), zeros[int32](r, 1)
		_, err := queue.NewGraph(r.Stream.Device(), func(s *queue.Stream) error { return prog.Add(s, kernels.Over(1), x, x, x) })
		refused(r, err, "overlaps")
		g := rig.Must(queue.NewGraph(r.Stream.Device(), func(s *queue.Stream) error { return prog.Add(s, kernels.Over(1), x, x, out) }))(r)
		defer g.Close()
		refused(r, g.Update(0, kernels.Over(1), x, x, x), "overlaps")
		r.OK(r.Stream.Replay(g))
		assert.Equal(r, []int32{8}, read(r, out))
	})
}

func TestAReadOnlySeesWhatItsKernelWritesToAGlobal(t *testing.T) {
	onBoth(t, func(r *rig.Rig) {
		totals := rig.Must(prog.Totals(r.Stream.Device()))(r)
		r.OK(queue.Upload(r.Stream, totals, []int32{1, 0}))
		r.OK(prog.Accumulate(r.Stream, kernels.Groups(1), totals))
		assert.Equal(r, []int32{7, 0}, read(r, totals))
	})
}

func TestTwoProgramsHandlesOfOneGlobalOverlap(t *testing.T) {
	twin := rig.Must(LoadKernels(rig.Engine))(t)
	defer twin.Close()
	onBoth(t, func(r *rig.Rig) {
		x, out := rig.Must(prog.Totals(r.Stream.Device()))(r), rig.Must(twin.Totals(r.Stream.Device()))(r)
		refused(r, prog.Add(r.Stream, kernels.Over(2), x, x, out), "overlaps")
	})
}
