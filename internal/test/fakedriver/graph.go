package fakedriver

import "github.com/hoist-gpu/hoist/internal/driver"

// graph is a list of steps. A launch enqueues a copy of each, which is why a
// later update does not affect it.
type graph struct {
	handle
	stream *Stream
	steps  []driver.Step
}

func (s stream) NewGraph(steps []driver.Step) (driver.Graph, error) {
	g := &graph{stream: s.Stream, steps: make([]driver.Step, len(steps))}
	err := s.submit(NewGraph, func() error {
		if s.dev.gpu.options.NoGraphs || len(steps) == 0 {
			return s.dev.refuseLocked(NewGraph, "the device has no graphs, or this one has no steps")
		}
		for i := range steps {
			if err := s.dev.checkStepLocked(NewGraph, &steps[i]); err != nil {
				return err
			}
			g.steps[i].CopyFrom(&steps[i])
			g.steps[i].Pattern = append([]byte(nil), steps[i].Pattern...)
			g.steps[i].Launch.Faults = nil // The fake reports none, and must not keep their receiver alive.
		}
		g.handle = s.dev.newHandleLocked("graph")
		return nil
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

func (g *graph) Update(step int, l *driver.Launch) error {
	return g.stream.submit(UpdateGraph, func() error {
		if step < 0 || step >= len(g.steps) || g.steps[step].Launch.Kernel != l.Kernel {
			return g.dev.refuseLocked(UpdateGraph, "the step is not a launch of that kernel")
		}
		if err := g.dev.checkLaunchLocked(UpdateGraph, l); err != nil {
			return err
		}
		g.steps[step].Launch.CopyFrom(l)
		g.steps[step].Launch.Faults = nil
		return g.checkLocked(g.dev, UpdateGraph)
	})
}

func (g *graph) Launch() error {
	return g.stream.submit(LaunchGraph, func() error {
		if err := g.checkLocked(g.dev, LaunchGraph); err != nil {
			return err
		}
		// A module may have been closed since the graph was made.
		for i := range g.steps {
			if err := g.dev.checkStepLocked(LaunchGraph, &g.steps[i]); err != nil {
				return err
			}
		}
		for i := range g.steps {
			g.stream.pushStepLocked(&g.steps[i], g)
		}
		return nil
	})
}

// Stale is false because addresses are only numbers until a command runs, as on CUDA.
func (g *graph) Stale() bool { return false }

func (g *graph) Close() error {
	g.stream.submitting.enter(g.dev, "a stream's commands")
	defer g.stream.submitting.leave()
	return g.dev.closingCall(CloseGraph, g.closeLocked)
}
