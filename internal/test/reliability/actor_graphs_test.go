package reliability

import (
	"slices"

	"github.com/hoist-gpu/hoist/kernels"
	"github.com/hoist-gpu/hoist/queue"
)

const maxGraphs = 3

// graph keeps what it uses, so its commands ignore later closes. The first is a launch of Mix.
type graph struct {
	life
	*queue.Graph
	commands []command
}

func (g *graph) add(c command) {
	for _, b := range c.buffers {
		b.recorded = true
	}
	g.commands = append(g.commands, c)
}

func (a *actor) record() {
	g, first := new(graph), a.mixing(a.view(), a.rng.Uint32())
	if first.buffers[0].closed.Load() {
		return
	}
	var err error
	g.Graph, err = queue.NewGraph(a.dev, func(s *queue.Stream) error {
		for c, left := first, a.rng.IntN(6); left >= 0; c, left = a.randomCommand(true), left-1 {
			if a.accepted(func() error { return c.send(s) }, c.lives()...) {
				g.add(c)
			}
		}
		return nil
	})
	a.ok(err)
	if a.graphs = append(a.graphs, g); len(a.graphs) > maxGraphs {
		a.ok(a.graphs[0].Close())
		a.graphs = slices.Delete(a.graphs, 0, 1)
	}
}

func (a *actor) replay(l *lane) {
	if len(a.graphs) == 0 {
		return
	}
	g := pick(a, a.graphs)
	for _, c := range g.commands {
		a.order(l, c.buffers...)
	}
	for range 1 + a.rng.IntN(3) {
		if a.accepted(func() error { return l.s.Replay(g.Graph) }, &g.life) {
			for _, c := range g.commands {
				c.apply()
			}
		}
	}
}

func (a *actor) update() {
	if len(a.graphs) == 0 {
		return
	}
	g, v, value := pick(a, a.graphs), a.view(), a.rng.Uint32()
	if a.accepted(func() error { return g.Update(0, kernels.Over(len(v.want)), v.Buffer, value) }, &g.life, &v.of.life) {
		g.commands[0], v.of.recorded = a.mixing(v, value), true
	}
}

func (a *actor) closeGraph() {
	if len(a.graphs) > 0 {
		g := pick(a, a.graphs)
		a.ok(g.end(g.Close))
	}
}
