package bench

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

func launchCases() []benchCase {
	cases := []benchCase{
		{name: "launch", what: "one launch among many, with one wait at the end", anyKernel: true, prepare: pipelined},
		{name: "launch-changing", what: "one launch among many, with four arguments that all change", prepare: changing},
		{name: "submit", what: "the call that enqueues a launch, leaving out all waiting", anyKernel: true, prepare: submit},
		{name: "round-trip", what: "a launch and a wait for it", anyKernel: true, prepare: roundTrip},
		{name: "event", what: "a launch and an event after it, among many", anyKernel: true, prepare: withEvents},
	}
	for _, n := range []int{1, 2, 4, 8, 16} {
		cases = append(cases, benchCase{
			name: fmt.Sprint("goroutines/", n), what: "one launch among many, from that many goroutines with a stream each", unit: 64 * n,
			prepare: func(r *rig) (operation, error) { return parallel(r, n) },
		})
	}
	return cases
}

func (w *Workload) launch(s *queue.Stream, n int) error {
	for range n {
		if err := s.Launch(w.Kernel, w.Grid, w.Args...); err != nil {
			return err
		}
	}
	return nil
}

func pipelined(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	return func(n int) error {
		*launches += uint32(n)
		return errors.Join(w.launch(s, n), s.Sync(r.ctx))
	}, r.err
}

func changing(r *rig) (operation, error) {
	s, k := r.stream(), r.kernel("tick4")
	var counts [2]memory.Buffer[uint32]
	var wants [2]*uint32
	for i := range counts {
		counts[i], wants[i] = r.counter(s)
	}
	return func(n int) error {
		for i := range uint32(n) {
			*wants[i%2] += 3*i + 3
			if err := s.Launch(k, warp, counts[i%2], i, i+1, i+2); err != nil {
				return err
			}
		}
		return s.Sync(r.ctx)
	}, r.err
}

// submit launches in bursts that are too short to fill any queue.
func submit(r *rig) (operation, error) {
	const burst = 10
	s := r.stream()
	w, launches := r.workload(s)
	r.counted = new(time.Duration)
	return func(n int) error {
		*launches, *r.counted = *launches+uint32(n), 0
		for ; n > 0; n -= burst {
			start := time.Now()
			err := w.launch(s, min(n, burst))
			took := time.Since(start)
			*r.counted += took
			r.lap(took / time.Duration(min(n, burst)))
			if err = errors.Join(err, s.Sync(r.ctx)); err != nil {
				return err
			}
		}
		return nil
	}, r.err
}

func roundTrip(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	return r.each(func() error {
		*launches++
		if err := w.launch(s, 1); err != nil {
			return err
		}
		return s.Sync(r.ctx)
	}), r.err
}

func withEvents(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	return func(n int) (err error) {
		*launches += uint32(n)
		var last *queue.Event
		for range n {
			if err := w.launch(s, 1); err != nil {
				return err
			}
			if last, err = s.Record(); err != nil {
				return err
			}
		}
		return last.Wait(r.ctx)
	}, r.err
}

func parallel(r *rig, goroutines int) (operation, error) {
	ops := make([]operation, goroutines)
	for i := range ops {
		ops[i], _ = pipelined(r) // whose error is r.err
	}
	return func(n int) error {
		var all errgroup.Group
		for _, op := range ops {
			all.Go(func() error { return op(n / goroutines) })
		}
		return all.Wait()
	}, r.err
}
