package parameters

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestReadOnlyBuffersMayOverlapOneAnotherAndTouchOthers(t *testing.T) {
	onBoth(t, func(r *rig) {
		all := upload[int32](r, 0, 0, 1, 2, 0, 0)
		view := func(from, to int) memory.Buffer[int32] { return must(all.View(from, to))(r) }
		r.ok(prog.Add(r.s, kernels.Over(2), view(2, 4), view(2, 4), view(0, 2)))
		r.ok(prog.Add(r.s, kernels.Over(2), view(0, 3), view(2, 4), view(4, 6)))
		r.ok(prog.Add(r.s, kernels.Over(2), all, all, view(3, 3)))
		r.ok(r.s.Launch(must(prog.Kernel("Add"))(r), kernels.Over(2), nil, all, nil))
		assert.Equal(r, []int32{2, 4, 1, 2, 3, 6}, read(r, all))
	})
}

func TestAReadOnlyBufferThatOverlapsAWritableOneIsRefused(t *testing.T) {
	onBoth(t, func(r *rig) {
		x, other := upload[int32](r, 1, 2, 3), zeros[int32](r, 3)
		const overlap = "bad argument: it is a kernels.ReadOnly, and its buffer overlaps that of argument 3"
		r.refused(prog.Add(r.s, kernels.Over(3), x, other, x), "kernel Add: argument 1: "+overlap)
		r.refused(prog.Add(r.s, kernels.Over(0), x, other, x), "kernel Add: argument 1: "+overlap)
		r.refused(prog.Add(r.s, kernels.Over(2), other, must(x.View(0, 2))(r), must(x.View(1, 3))(r)), "argument 2: "+overlap)
		assert.Equal(r, []int32{1, 2, 3}, read(r, x))

		w := work(r)
		w.Result.Out2 = w.Strided.Data
		r.refused(prog.GatherInt32(r.s, kernels.Over(64), 0, w, 0), "field Strided.Data: bad argument: it is a kernels.ReadOnly, and its buffer overlaps that of argument 2, field result.out")
	})
}

func TestAGraphIsNotUpdatedToAnOverlap(t *testing.T) {
	onBoth(t, func(r *rig) {
		x, out := upload[int32](r, 4), zeros[int32](r, 1)
		_, err := queue.NewGraph(r.dev, func(s *queue.Stream) error { return prog.Add(s, kernels.Over(1), x, x, x) })
		r.refused(err, "overlaps")
		g := must(queue.NewGraph(r.dev, func(s *queue.Stream) error { return prog.Add(s, kernels.Over(1), x, x, out) }))(r)
		defer g.Close()
		r.refused(g.Update(0, kernels.Over(1), x, x, x), "overlaps")
		r.ok(r.s.Replay(g))
		assert.Equal(r, []int32{8}, read(r, out))
	})
}

func TestAReadOnlySeesWhatItsKernelWritesToAGlobal(t *testing.T) {
	onBoth(t, func(r *rig) {
		totals := must(prog.Totals(r.dev))(r)
		r.ok(queue.Upload(r.s, totals, []int32{1, 0}))
		r.ok(prog.Accumulate(r.s, kernels.Groups(1), totals))
		assert.Equal(r, []int32{7, 0}, read(r, totals))
	})
}

func TestTwoProgramsHandlesOfOneGlobalOverlap(t *testing.T) {
	twin := must(LoadKernels(eng))(t)
	defer twin.Close()
	onBoth(t, func(r *rig) {
		x, out := must(prog.Totals(r.dev))(r), must(twin.Totals(r.dev))(r)
		r.refused(prog.Add(r.s, kernels.Over(2), x, x, out), "overlaps")
	})
}
