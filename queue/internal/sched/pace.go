package sched

import "time"

// pace estimates the time from one finished task to the next, on a device that has work.
type pace struct {
	// perTask is zero while it is unknown.
	perTask time.Duration
	samples int
	// provisional reports that perTask is from a GPU's first task, which also built its kernels.
	provisional bool
	// progressed is when the device last finished a task, or got one while it was idle.
	progressed time.Duration
	// streak counts the tasks that it has finished since it was last idle for long.
	streak int
	// rested is how long other devices have worked since this one last did.
	rested time.Duration

	// tasks counts those that the device is thought to be working on, and onDevice
	// those of them that have nothing left to do on the host.
	tasks, onDevice int
	// epoch counts the write-offs. A task from an earlier epoch is no longer counted.
	epoch uint32
	// writtenOffAfter is how overdue the last write-off was. It is zero once a task has finished since.
	writtenOffAfter time.Duration
}

const (
	// paceMemory is about how many tasks an estimate covers.
	paceMemory = 64
	// An estimate is forgotten once others have worked for restFactor times as long,
	// and for at least minRest. Trying a slow device again thus costs little.
	restFactor = 30
	minRest    = 10 * time.Second
	// Tasks are written off once they have taken overdueFactor times as long as expected, and at least minOverdue.
	overdueFactor = 8
	minOverdue    = 10 * time.Millisecond
)

func (p *pace) known() bool { return p.perTask > 0 }

// settled returns the estimate if it is more than provisional, and otherwise zero.
func (p *pace) settled() time.Duration {
	if p.provisional {
		return 0
	}
	return p.perTask
}

func (p *pace) tally(r *run, sign int) {
	if r.waits || r.epoch != p.epoch {
		return
	}
	p.tasks += sign
	if r.returned && !r.heldOnHost {
		p.onDevice += sign
	}
}

// writeOffIfOverdue stops counting tasks that are long overdue and may be blocked
// on the host. They would otherwise make an idle GPU look slow for as long as they
// last. In case it really is slow, each write-off in a row comes four times later.
func (p *pace) writeOffIfOverdue(now time.Duration) {
	if p.tasks == 0 || p.onDevice > 0 {
		return
	}
	expected := overdueFactor * p.perTask * time.Duration(p.tasks)
	if !p.known() {
		expected = longestTrial
	}
	if taken := now - p.progressed; taken >= max(expected, minOverdue, 4*p.writtenOffAfter) {
		p.writtenOffAfter = taken
		p.tasks = 0
		p.epoch++
	}
}

// resume notes that an idle device has got a task.
func (p *pace) resume(now time.Duration) {
	if now-p.progressed > p.perTask {
		p.streak = 0
	}
	p.progressed = now
	p.rested = 0
}

// measure notes that a task has finished, and returns the time since the last progress.
func (p *pace) measure(now time.Duration, cpu bool) time.Duration {
	took := now - p.progressed
	p.progressed = now
	p.streak++
	p.writtenOffAfter = 0
	p.provisional = !cpu && !p.known()
	if !p.provisional {
		p.samples = min(p.samples+1, paceMemory)
	}
	p.perTask = max(1, p.perTask+(took-p.perTask)/time.Duration(max(p.samples, 1)))
	return took
}

// rest notes that another device has worked while this one was idle.
func (p *pace) rest(d time.Duration) {
	p.rested += d
	if p.rested >= minRest && p.rested/restFactor >= p.perTask {
		*p = pace{}
	}
}
