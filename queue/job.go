package queue

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/hot"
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

	// parts is nil until the function needs it. It is noParts if that has returned and never did.
	parts atomic.Pointer[jobParts]
	// kit is its worker's. The job may use it under its parts' mutex, until it is sealed.
	kit     *kit
	context atomic.Pointer[lazyContext]

	// Its worker sets these. result holds the function's error, and then the job's result.
	result  sched.Result
	outcome outcome
	urgent  bool
	company stream.Company
	// took is for how long it kept the worker.
	took time.Duration
}

// jobParts is what a job has taken.
type jobParts struct {
	// leased is set once the lease has been taken, which spares later calls the mutex.
	leased atomic.Bool
	mu     sync.Mutex // guards what follows, until sealed is set
	sealed bool
	// hurried reports that the function has run for too long to be treated as a lone job's.
	hurried bool
	lease   stream.Lease
	memory  jobMemory
	pins    []keyedPin
}

var noParts = &jobParts{sealed: true}

// ownParts returns j's parts, and makes them if it may still have any.
func (j *Job) ownParts() *jobParts {
	if j.parts.Load() == nil {
		made := new(jobParts)
		j.parts.CompareAndSwap(nil, made)
		hot.PrefetchNext(made)
	}
	return j.parts.Load()
}

// lockParts returns j's parts with their mutex locked.
func (j *Job) lockParts() *jobParts {
	p := j.ownParts()
	p.mu.Lock()
	return p
}

func (j *Job) lease() *stream.Lease { return &j.parts.Load().lease }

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
	if p := j.parts.Load(); p != nil && p.leased.Load() {
		return (*Stream)(p.lease.Handle())
	}
	p := j.lockParts()
	defer p.mu.Unlock()
	switch {
	case p.lease.Taken():
	case p.sealed:
		return (*Stream)(stream.Ended(j.device.dev))
	default:
		j.takeLeaseLocked(p)
	}
	return (*Stream)(p.lease.Handle())
}

func (j *Job) takeLeaseLocked(p *jobParts) {
	streams := j.device.regular
	if j.urgent {
		streams = j.device.urgent
	}
	company := j.company
	if company == stream.Alone && p.hurried {
		company = stream.Some
	}
	p.lease.Take(streams, &j.kit.keeper, (*borrower)(j), company)
	p.leased.Store(true)
}

// borrower is a Job as its lease sees it.
type borrower Job

// Name implements stream.Borrower.
func (b *borrower) Name() string { return b.task.Name }

// Allocated implements stream.Borrower.
func (b *borrower) Allocated(r pool.Ref) { (*Job)(b).charge((*Job)(b).noteAlloc(r)) }

// ScratchOf implements stream.Borrower.
func (b *borrower) ScratchOf(r pool.Ref) pool.Ref {
	p := (*Job)(b).lockParts()
	defer p.mu.Unlock()
	return p.memory.scratchOf(r)
}
