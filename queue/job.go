package queue

import (
	"context"
	"fmt"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/pool"
	"github.com/hoist-gpu/hoist/queue/internal/sched"
	"github.com/hoist-gpu/hoist/queue/internal/stream"
)

// Job is what a job's function works with. It is safe for concurrent use until
// that function returns. After that, its stream and [Scratch] give errors.
type Job struct {
	task   *task
	device *jobDevice
	// base is the context of Submit.
	base context.Context

	// lease stays nil if the function never asks for its stream.
	leaseOnce sync.Once
	lease     *stream.Lease
	memory    jobMemory
	context   lazyContext
	// result holds the function's error, and then the job's result.
	result sched.Result
}

var errNoJob = fmt.Errorf("%w: the job is nil, or not one that a queue gave", devices.ErrBadArgument)

func (j *Job) given() bool { return j != nil && j.task != nil }

// isCurrentLocked reports whether the scheduler still has j's task running as j.
func (j *Job) isCurrentLocked() bool { return j.task.attempt.Load() == j }

// Device returns the device that the job was given.
func (j *Job) Device() devices.Device {
	if !j.given() {
		return nil
	}
	return j.device.dev
}

// Stream returns the stream for the job's commands, which the job does not
// close. A fault among them fails the job, unless its function got that from Sync.
func (j *Job) Stream() *Stream {
	if !j.given() {
		return nil
	}
	j.leaseOnce.Do(j.takeLease)
	if j.lease == nil {
		return (*Stream)(stream.Ended(j.device.dev))
	}
	return (*Stream)(j.lease.Handle())
}

func (j *Job) takeLease() {
	streams := j.device.regular
	if j.task.Urgent() {
		streams = j.device.urgent
	}
	j.lease = streams.Take((*borrower)(j), j.task.Merges())
}

// seal ends the function's use of j. Its results are those of Lease.Seal.
func (j *Job) seal() (hasCommands, merged bool) {
	j.memory.seal()
	j.leaseOnce.Do(func() {}) // No lease is taken from here on.
	return j.lease.Seal()
}

// borrower is a Job as its lease sees it.
type borrower Job

// Name implements stream.Borrower.
func (b *borrower) Name() string { return b.task.Name }

// Allocated implements stream.Borrower.
func (b *borrower) Allocated(r pool.Ref) { (*Job)(b).charge(b.memory.noteAlloc(r, b.task.Memory)) }
