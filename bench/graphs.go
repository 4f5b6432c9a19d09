package bench

import "github.com/hoist-gpu/hoist/queue"

const (
	graphLaunches = 100
	batchLaunches = 1024
)

func graphCases() []benchCase {
	return []benchCase{
		{name: "graph/100", what: "one launch of a graph of 100, replayed many times", anyKernel: true, unit: graphLaunches, prepare: replay},
		{name: "batch", what: "one launch of a batch of 1,024, each with other arguments", unit: batchLaunches, prepare: batch},
	}
}

func replay(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	g, err := queue.NewGraph(r.dev, func(s *queue.Stream) error { return w.launch(s, graphLaunches) })
	r.fail(err)
	r.closers = append(r.closers, g)
	return func(n int) error {
		*launches += uint32(n)
		for range n / graphLaunches {
			if err := s.Replay(g); err != nil {
				return err
			}
		}
		return s.Sync(r.ctx)
	}, r.err
}

func batch(r *rig) (operation, error) {
	s, k := r.stream(), r.kernel("tick")
	count, want := r.counter(s)
	var step uint32
	burst := func() error {
		for range batchLaunches {
			step++
			*want += step
			if err := s.Launch(k, warp, count, step, uint32(0)); err != nil {
				return err
			}
		}
		return nil
	}
	return func(n int) error {
		for range n / batchLaunches {
			if err := s.Batch(burst); err != nil {
				return err
			}
		}
		return s.Sync(r.ctx)
	}, r.err
}
