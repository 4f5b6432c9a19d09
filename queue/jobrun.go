package queue

import (
	"time"
)

// outcome is where a job stands once its worker is done with it.
type outcome uint8

const (
	// notRun says that its function was not called. Its result has the error of its context, if any.
	notRun outcome = iota
	// ended says that it had no commands, and has been released.
	ended
	// enqueued says that it has commands, and merged that they all go out with other jobs'.
	enqueued
	merged
	// adopted is enqueued for a job whose worker polls its commands.
	adopted
)

// run calls the job's function, unless the job has been cancelled or its device has failed.
func (j *Job) run(now time.Duration) {
	t := j.task
	j.result.Err = j.base.Err()
	if j.result.Err != nil || t.cancelled.Load() != nil || j.device.dev.Err() != nil {
		return
	}
	j.outcome = ended
	t.device = j.device
	t.started = now
	j.result.Err = t.body.run(j)
}

// seal follows run, however that has ended, and ends the function's use of j. It returns the time.
func (j *Job) seal() time.Duration {
	t, now := j.task, j.task.q.clock.read()
	if j.outcome == notRun {
		return now
	}
	t.host = now - t.started
	var fault error
	if hasNone := j.parts.CompareAndSwap(nil, noParts); !hasNone {
		j.outcome = j.sealParts()
		if j.outcome == ended {
			fault = j.lease().Fault()
		}
		now = j.task.q.clock.read()
	}
	j.kit = nil
	j.took = now - t.started
	if j.outcome == ended {
		j.release(fault)
	}
	return now
}

func (j *Job) sealParts() outcome {
	p := j.lockParts()
	p.sealed = true
	p.memory.seal()
	p.mu.Unlock()
	switch hasCommands, allMerged := p.lease.Seal(&j.kit.keeper); {
	case allMerged:
		return merged
	case hasCommands:
		return enqueued
	}
	return ended
}

// canBeFollowed reports whether a sealed job's worker may run another before it settles this one.
// A failure must be known at once, since it may cancel the next job.
func (j *Job) canBeFollowed() bool {
	return (j.outcome == ended || j.outcome == merged) && j.result.Err == nil
}

// hurry has the commands of a lone job sent, although its function has not returned.
func (j *Job) hurry() {
	p := j.lockParts()
	p.hurried = true
	leased := !p.sealed && p.lease.Taken()
	p.mu.Unlock()
	if leased {
		p.lease.Hurry()
	}
}
