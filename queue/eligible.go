package queue

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/program"
)

// deviceSet has a bit for each of a queue's devices.
type deviceSet uint64

const maxDevices = 64

// eligibility remembers the devices that run all of an engine's open programs.
type eligibility struct{ last atomic.Pointer[eligibleAt] }

type eligibleAt struct {
	changes uint64
	set     deviceSet
}

// devicesFor returns the devices that a job may ever run on, or why there are none.
func (q *JobQueue) devicesFor(opts *JobOptions) (deviceSet, error) {
	can := q.all
	if opts.Device != nil {
		p := q.postOf(opts.Device)
		if p == nil {
			return 0, fmt.Errorf("%w: %v is not one of the job queue's devices", devices.ErrBadArgument, opts.Device)
		}
		can = p.set
	} else if len(opts.Programs) == 0 && len(q.posts) > 1 {
		can = q.runningOpenPrograms()
	}
	for _, handle := range opts.Programs {
		var err error
		if can, err = q.thatRun((*program.Handle)(handle).Program(), can); err != nil {
			return 0, err
		}
	}
	if opts.Memory == 0 {
		return can, nil
	}
	var most int64
	for _, p := range q.posts {
		if can&p.set != 0 {
			if most = max(most, p.limit); p.limit < opts.Memory {
				can &^= p.set
			}
		}
	}
	if can == 0 {
		return 0, fmt.Errorf("%w: the job declares %d bytes, and can never fit in the %d that the queue has on a device for it",
			devices.ErrOutOfMemory, opts.Memory, most)
	}
	return can, nil
}

// thatRun returns those of among that have every kernel of prog, or else those that have any.
func (q *JobQueue) thatRun(prog *program.Program, among deviceSet) (deviceSet, error) {
	var whole, part deviceSet
	var failure error
	for _, p := range q.posts {
		if among&p.set == 0 {
			continue
		}
		all, err := prog.Runs(p.dev)
		if failure = cmp.Or(failure, err); err == nil {
			part |= p.set
		}
		if all {
			whole |= p.set
		}
	}
	if part == 0 {
		return 0, failure
	}
	return cmp.Or(whole, part), nil
}

// runningOpenPrograms guesses for a job that names no program. Where no device
// runs them all, it keeps to those that suit the programs loaded first.
func (q *JobQueue) runningOpenPrograms() deviceSet {
	registry := program.RegistryOf(q.posts[0].dev)
	changes := registry.Changes()
	if last := q.eligible.last.Load(); last != nil && last.changes == changes {
		return last.set
	}
	can := q.all
	for _, prog := range registry.Open() {
		if narrower, err := q.thatRun(prog, can); err == nil {
			can = narrower
		}
	}
	q.eligible.last.Store(&eligibleAt{changes, can})
	return can
}

// noDevice is the error for a task all of whose devices are down.
func (q *JobQueue) noDevice(can deviceSet) error {
	var cause error
	for _, p := range q.posts {
		if can&p.set != 0 {
			cause = cmp.Or(cause, p.dev.Err())
		}
	}
	return fmt.Errorf("no device is left for the job: %w", cause)
}
