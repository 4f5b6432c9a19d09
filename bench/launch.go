package bench

func launchCases() []benchCase {
	return []benchCase{
		{name: "launch", what: "one launch among many, with one wait at the end", anyKernel: true, prepare: pipelined},
		{name: "round-trip", what: "a launch and a wait for it", anyKernel: true, prepare: roundTrip},
	}
}

func pipelined(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	return func(n int) error {
		*launches += uint32(n)
		for range n {
			if err := s.Launch(w.Kernel, w.Grid, w.Args...); err != nil {
				return err
			}
		}
		return s.Sync(r.ctx)
	}, r.err
}

func roundTrip(r *rig) (operation, error) {
	s := r.stream()
	w, launches := r.workload(s)
	return r.each(func() error {
		*launches++
		if err := s.Launch(w.Kernel, w.Grid, w.Args...); err != nil {
			return err
		}
		return s.Sync(r.ctx)
	}), r.err
}
