package queue

import (
	"runtime"

	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/kernels"
)

// Launch enqueues a run of k over grid. It allocates nothing on a GPU. The
// first launch on a device builds the program there.
//
// Each argument is checked against the kernel's signature, and copied:
//   - for a number or a struct, a Go value of the same size and layout, such
//     as an int32 or uint32 for C's int;
//   - for a pointer or a slice, a [memory.Buffer] of the stream's device, or nil;
//   - for local memory, a [kernels.Local].
func (s *Stream) Launch(k *kernels.Kernel, grid kernels.Grid, args ...any) error {
	if s == nil || s.core == nil {
		return s.err()
	}
	core := s.core
	bound := (*program.Kernel)(k).Ready(core.dev)
	var err error
	if bound == nil {
		if bound, err = s.bind(k); err != nil {
			return err
		}
	}
	if err := s.begin(); err != nil {
		return err
	}
	l, seq := &core.launch, core.access.Point.Seq
	l.Faults = s.scope
	err = l.Pack(bound, (*program.Grid)(&grid), args, &core.access)
	runtime.KeepAlive(k)
	if err != nil || l.Groups[0] == 0 || s.scope.gathers > 0 || !core.plainLocked(seq) {
		return s.endLaunch(bound, err)
	}
	// This is all that end would do. It is the hottest path, so it is kept short.
	if l.Checked {
		err = core.launchLocked(&l.Launch)
	} else {
		err = core.native.Launch(&l.Launch)
	}
	core.issued.Store(seq)
	if core.wanted.Load() >= seq && core.counter != nil {
		core.signalLocked()
	}
	core.mu.Unlock()
	if err != nil {
		return (&command{op: opLaunch, kernel: bound}).failed(core.dev.Check(err))
	}
	return nil
}

// plainLocked reports whether the command numbered seq needs nothing but to be sent.
func (s *stream) plainLocked(seq uint64) bool {
	return s.backlog.len() == 0 && len(s.access.After) == 0 && seq%markEvery != 0 && s.gathered.first == 0 && s.mayGather() &&
		max(s.wanted.Load(), s.markAt) <= max(s.marked.Load(), s.Completed.Load())
}

func (s *Stream) bind(k *kernels.Kernel) (*program.Bound, error) {
	if err := s.err(); err != nil {
		return nil, err
	}
	return (*program.Kernel)(k).On(s.core.dev)
}

func (s *Stream) endLaunch(bound *program.Bound, err error) error {
	c := command{op: opLaunch, launch: &s.core.launch.Launch, kernel: bound}
	if c.launch.Groups[0] == 0 {
		c.op = opNothing
	}
	return s.end(&c, err)
}
