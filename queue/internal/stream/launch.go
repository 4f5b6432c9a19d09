package stream

import (
	"runtime"

	"github.com/hoist-gpu/hoist/internal/program"
)

// Launch enqueues a run of k. It is a concrete call all the way to the packer,
// because args would escape to the heap through an interface.
func (h *Handle) Launch(k *program.Kernel, grid *program.Grid, args []any) (err error) {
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
	err = d.launch.Pack(kernel, grid, args, &d.access)
	runtime.KeepAlive(k)
	c := command{op: opLaunch, kernel: kernel, launch: &d.launch.Launch}
	if d.launch.Groups[0] == 0 {
		c.op = opNothing
	}
	s := h.stream
	if err != nil || s == nil || c.op == opNothing {
		return h.end(&c, err)
	}
	h.identifyLocked(&c)
	if !s.isRoutineLocked(c.seq) || s.routeLocked(&c) != sendNow {
		return h.end(&c, nil)
	}

	// This is all that end would do. A driver's launch empties the processor's
	// caches, so each function that is skipped here shows in the launch's time.
	if c.launch.Checked {
		err = s.launchLocked(c.launch)
	} else {
		err = s.native.Launch(c.launch)
	}
	s.sent.Store(c.seq)
	if s.marks.wanted.Load() >= c.seq && s.marks.counter != nil {
		s.signalLocked()
	}
	s.mu.Unlock()
	if err != nil {
		return c.failed(s.dev.Check(err))
	}
	return nil
}

// isRoutineLocked reports that sending the command numbered seq involves no
// batch to flush, no mark and no tracing.
func (s *Stream) isRoutineLocked(seq uint64) bool {
	return s.shortcuts && s.batch.empty() && seq%markEvery != 0 && !s.markRequestedLocked()
}

func (h *Handle) build(k *program.Kernel) (*program.Bound, error) {
	if err := h.Err(); err != nil {
		return nil, err
	}
	return k.On(h.scope.dev)
}
