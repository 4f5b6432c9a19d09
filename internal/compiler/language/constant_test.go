package language

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/globals"
	"github.com/hoist-gpu/hoist/internal/test/testkernels/features"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func TestNoWayOfLaunchingLetsAKernelWriteAConstant(t *testing.T) {
	need(t, target.Info().Backend == "levelzero", "SPIR-V, whose globals alone can be constants")
	r := start(t)
	module := must(eng.Load(features.Images("globals.spv")...))(t)
	defer module.Close()
	primes := must(must(globals.LookupArray[int16](module, "primes"))(t).On(target))(t)
	constant := must(memory.Cast[int32](must(primes.View(2, 4))(t)))(t)
	plain := upload(r, zeros[int32](1))

	graph := must(queue.NewGraph(target, func(s *queue.Stream) error { return prog.Bump(s, single, 0, plain.Buffer) }))(t)
	defer graph.Close()
	_, recording := queue.NewGraph(target, func(s *queue.Stream) error { return prog.Bump(s, single, 0, constant) })
	for way, err := range map[string]error{
		"launch":    prog.Bump(r.s, single, 0, constant),
		"unchecked": prog.BumpUnchecked(r.s, single, 0, constant),
		"batch":     r.s.Batch(func() error { return prog.Bump(r.s, single, 0, constant) }),
		"graph":     recording,
		"update":    graph.Update(0, single, 0, constant),
	} {
		assert.ErrorIs(t, err, devices.ErrBadArgument, way)
		assert.ErrorContains(t, err, "constant", way)
	}

	r.ok(r.s.Replay(graph))
	got := make([]int16, primes.Len())
	r.ok(queue.Download(r.s, got, primes))
	assert.Equal(t, []int32{1}, plain.read(r))
	assert.Equal(t, []int16{2, 3, 5, 7}, got)
}
