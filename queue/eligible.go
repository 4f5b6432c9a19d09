package queue

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/program"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
)

// eligibility remembers the devices that run all of an engine's open programs.
type eligibility struct{ last atomic.Pointer[eligibleAt] }

type eligibleAt struct {
	changes uint64
	set     sched.DeviceSet
}

// devicesFor returns the devices that a job may ever run on, or why there are none.
func (q *JobQueue) devicesFor(opts *JobOptions) (can sched.DeviceSet, err error) {
	can = q.devices.all()
	if opts.Device != nil {
		d := q.devices.find(opts.Device)
		if d == nil {
			return 0, fmt.Errorf("%w: %v is not one of the job queue's devices", devices.ErrBadArgument, opts.Device)
		}
		can = sched.Only(d.index)
	} else if len(opts.Programs) == 0 && len(q.devices) > 1 {
		can = q.eligible.forOpenPrograms(q.devices)
	}
	for _, handle := range opts.Programs {
		can, err = q.devices.thatRun((*program.Handle)(handle).Program(), can)
		if err != nil {
			return 0, err
		}
	}
	if opts.Memory == 0 {
		return can, nil
	}
	return q.devices.thatHold(opts.Memory, can)
}

// thatHold returns those of among whose limit is at least the given bytes.
func (l deviceList) thatHold(bytes int64, among sched.DeviceSet) (sched.DeviceSet, error) {
	var most int64
	var large sched.DeviceSet
	for _, d := range l {
		if !among.Has(d.index) {
			continue
		}
		most = max(most, d.config.Memory)
		if d.config.Memory >= bytes {
			large |= sched.Only(d.index)
		}
	}
	if large == 0 {
		return 0, fmt.Errorf("%w: the job declares %d bytes, and can never fit in the %d that the queue has on a device for it",
			devices.ErrOutOfMemory, bytes, most)
	}
	return large, nil
}

// thatRun returns those of among that have every kernel of prog, or else those that have any.
func (l deviceList) thatRun(prog *program.Program, among sched.DeviceSet) (sched.DeviceSet, error) {
	var whole, part sched.DeviceSet
	var failure error
	for _, d := range l {
		if !among.Has(d.index) {
			continue
		}
		all, err := prog.Runs(d.dev)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		part |= sched.Only(d.index)
		if all {
			whole |= sched.Only(d.index)
		}
	}
	if part == 0 {
		return 0, failure
	}
	return cmp.Or(whole, part), nil
}

// forOpenPrograms guesses for a job that names no program. Where no device
// runs them all, it keeps to those that suit the programs loaded first.
func (e *eligibility) forOpenPrograms(l deviceList) sched.DeviceSet {
	registry := program.RegistryOf(l[0].dev)
	changes := registry.Changes()
	if last := e.last.Load(); last != nil && last.changes == changes {
		return last.set
	}
	can := l.all()
	for _, prog := range registry.Open() {
		if narrower, err := l.thatRun(prog, can); err == nil {
			can = narrower
		}
	}
	e.last.Store(&eligibleAt{changes, can})
	return can
}
