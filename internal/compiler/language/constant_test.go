package language

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/internal/test/rig"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestNoWayOfLaunchingLetsAKernelWriteAConstant(t *testing.T) {
	rig.Need(t, rig.Target.Info().Backend == "levelzero", "SPIR-V, whose globals alone can be constants")
	r := rig.Start(t)
	module := rig.Must(rig.Engine.Load(features.Images("globals.spv")...))(t)
	defer module.Close()
	primes := rig.Must(rig.Must(globals.LookupArray[int16](module, "primes"))(t).On(rig.Target))(t)
	constant := rig.Must(memory.Cast[int32](rig.Must(primes.View(2, 4))(t)))(t)
	plain := rig.Upload(r, rig.Zeros[int32](1))

	graph := rig.Must(queue.NewGraph(rig.Target, func(s *queue.Stream) error { return prog.Bump(s, single, 0, plain.Buffer) }))(t)
	defer graph.Close()
	_, recording := queue.NewGraph(rig.Target, func(s *queue.Stream) error { return prog.Bump(s, single, 0, constant) })
	for way, err := range map[string]error{
		"launch":    prog.Bump(r.Stream, single, 0, constant),
		"unchecked": prog.BumpUnchecked(r.Stream, single, 0, constant),
		"batch":     r.Stream.Batch(func() error { return prog.Bump(r.Stream, single, 0, constant) }),
		"graph":     recording,
		"update":    graph.Update(0, single, 0, constant),
	} {
		assert.ErrorIs(t, err, devices.ErrBadArgument, way)
		assert.ErrorContains(t, err, "constant", way)
	}

	r.OK(r.Stream.Replay(graph))
	got := make([]int16, primes.Len())
	r.OK(queue.Download(r.Stream, got, primes))
	assert.Equal(t, []int32{1}, plain.Contents(r))
	assert.Equal(t, []int16{2, 3, 5, 7}, got)
}
