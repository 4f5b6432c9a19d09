package stream

import (
	"runtime"

	"github.com/hoist-gpu/hoist/internal/program"
)

// Launch enqueues a run of k. It is a concrete call all the way to the packer,
// because args would escape to the heap through an interface.
//
// A driver's launch empties the processor's caches, so each function that a launch
// passes through shows in its time. A routine one therefore takes the steps of begin and end here.
func (h *Handle) Launch(k *program.Kernel, grid *program.Grid, args []any) error {
	if h == nil || h.stream == nil {
		return h.launchInSteps(k, grid, args)
	}
	s := h.stream
	kernel := k.Ready(s.dev)
	if kernel == nil {
		return h.launchInSteps(k, grid, args)
	}
	s.mu.Lock()
	seq := s.Accepted.Load() + 1
	if !s.isRoutineLocked(seq) || !h.scope.sendsAtOnce() {
		s.mu.Unlock()
		return h.launchInSteps(k, grid, args)
	}
	s.Accept(seq)
	d := &s.draft
	d.access.Reset(seq)
	l := &d.launch.Launch
	l.Faults = h.scope
	d.launch.Buffers = d.launch.Buffers[:0]
	err := d.launch.Pack(kernel, grid, args, &d.access)
	runtime.KeepAlive(k)
	if err != nil || l.Groups[0] == 0 || len(d.access.After) > 0 {
		return h.endLaunch(kernel, d, err)
	}
	if l.Checked {
		err = s.launchLocked(l)
	} else {
		err = s.native.Launch(l)
	}
	s.sent.Store(seq)
	if s.marks.wanted.Load() >= seq && s.marks.counter != nil {
		s.signalLocked()
	}
	s.mu.Unlock()
	if err != nil {
		return launchFailed(kernel, s.dev.Check(err))
	}
	return nil
}

// isRoutineLocked reports that a command numbered seq, unless it has a blocker of its own, is
// accepted and sent at once, with no batch to flush, no mark and no tracing.
func (s *Stream) isRoutineLocked(seq uint64) bool {
	return seq < s.routineBefore && s.marks.wanted.Load() <= s.lastKnown()
}

// allowRoutineLocked works out for how many commands isRoutineLocked holds. Whatever else
// could change its answer sets routineBefore to zero.
func (s *Stream) allowRoutineLocked() {
	s.routineBefore = 0
	if s.shortcuts && !s.closed && s.batch.empty() && s.backlog.len() == 0 && s.marks.soon <= s.lastKnown() {
		nextMark := (s.Accepted.Load()/markEvery + 1) * markEvery
		s.routineBefore = min(nextMark, s.Completed.Load()+window)
	}
}

// launchInSteps is Launch with no shortcut.
func (h *Handle) launchInSteps(k *program.Kernel, grid *program.Grid, args []any) (err error) {
	if h == nil || h.scope == nil {
		return errNoStream
	}
	kernel := k.Ready(h.scope.dev)
	if kernel == nil {
		kernel, err = h.build(k)
		if err != nil {
			return err
		}
	}
	d, err := h.begin()
	if err != nil {
		return err
	}
	d.launch.Faults = h.scope
	d.launch.Buffers = d.launch.Buffers[:0]
	err = d.launch.Pack(kernel, grid, args, &d.access)
	runtime.KeepAlive(k)
	return h.endLaunch(kernel, d, err)
}

// endLaunch is end for the launch in d.
func (h *Handle) endLaunch(kernel *program.Bound, d *draft, err error) error {
	c := command{op: opLaunch, kernel: kernel, launch: &d.launch.Launch}
	if d.launch.Groups[0] == 0 {
		c.op = opNothing
	}
	return h.end(&c, err)
}

func (h *Handle) build(k *program.Kernel) (*program.Bound, error) {
	if err := h.Err(); err != nil {
		return nil, err
	}
	return k.On(h.scope.dev)
}
