package steps

import (
	"math/rand/v2"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

const graphItems = 1000

func (t *trial) graph(record func(*queue.Stream)) *queue.Graph {
	g, err := queue.NewGraph(t.dev, func(s *queue.Stream) error {
		return tried(func(*trial) { record(s) })(t.Session)
	})
	t.must(err)
	t.keep(g)
	return g
}

// graphReplay replays a fill, launches and a copy, on one stream and then on another.
func graphReplay(t *trial) {
	const filled = 10
	first := t.stream()
	want := random[uint32](graphItems)
	keys := random[uint32](3)
	value := rand.Uint32()
	x := uploaded(t, first, want)
	out := allocate(t, memory.AllocPinned[uint32], graphItems)
	g := t.graph(func(s *queue.Stream) {
		t.must(queue.Fill(s, view(t, x, 0, filled), value))
		for _, key := range keys {
			t.must(t.program.Mix(s, kernels.Over(graphItems), x, key, 1))
		}
		t.must(queue.Copy(s, out, x))
	})
	for _, s := range []*queue.Stream{first, t.stream()} {
		for range 4 {
			t.must(s.Replay(g))
			for i := range filled {
				want[i] = value
			}
			for _, key := range keys {
				mixAll(want, key, 1)
			}
		}
		expectOnHost(t, s, "replays of a graph", out, want)
	}
}

// graphUpdate changes a launch's grid, buffer and value while earlier replays may still run.
func graphUpdate(t *trial) {
	s := t.stream()
	want := random[uint32](graphItems)
	fixedKey := rand.Uint32()
	x := uploaded(t, s, want)
	kernel, err := t.program.Kernel("Mix")
	t.must(err)
	g := t.graph(func(s *queue.Stream) {
		t.must(s.Launch(kernel, kernels.Over(graphItems), x, fixedKey, 1))
		t.must(s.Launch(kernel, kernels.Over(1), x, uint32(0), 1))
	})
	for i, key := range random[uint32](8) {
		from := 100 * (i * 3 % 8)
		t.must(g.Update(1, kernels.Over(graphItems-from), view(t, x, from, graphItems), key, 1))
		t.must(s.Replay(g))
		mixAll(want, fixedKey, 1)
		mixAll(want[from:], key, 1)
	}
	expect(t, s, "replays of a graph whose arguments change", x, want)
}

// graphBatch repeats a burst, since only one that the stream has seen before goes out as a graph.
func graphBatch(t *trial) {
	s := t.stream()
	want := random[uint32](graphItems)
	x := uploaded(t, s, want)
	burst := tried(func(t *trial) {
		for range 128 {
			t.mixBoth(s, x, want, 1)
		}
	})
	for range 4 {
		t.must(s.Batch(func() error { return burst(t.Session) }))
		expect(t, s, "a batch of launches", x, want)
	}
}
