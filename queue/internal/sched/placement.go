package sched

import (
	"cmp"
	"time"
)

const (
	// unknownPace is assumed while no device has been measured.
	unknownPace = time.Millisecond
	// cpuSlowdown is how much slower than the best device the CPU is assumed to be, until it is measured.
	cpuSlowdown = 50
)

// exception is a relaxation of the bounds that a task is granted when it would otherwise never start.
type exception uint8

const (
	noException exception = iota
	// mayOverdraw lets a lead exceed the memory limit when only waiting tasks hold memory, so that none would ever be freed.
	mayOverdraw
	// mayBorrow lets an ordinary task take a place that is lent.
	mayBorrow
)

// place returns the device that would finish t soonest, or nil if t should not start
// yet. In that case t may have claimed memory, or asked to be considered again later.
func (s *Scheduler) place(t *Task, granted exception) *device {
	among := s.devices.usable(t.Devices)
	hasChoice := among&(among-1) != 0
	if hasChoice {
		s.devices.writeOffOverdue(s.now)
	}
	var best *device
	var soonest time.Duration
	for i := range s.devices.all {
		d := &s.devices.all[i]
		if !among.Has(i) || d.load(t.lane, granted) >= s.devices.inFlight {
			continue
		}
		if !d.hasMemoryFor(t, granted) {
			d.claimFor(t)
			continue
		}
		if !hasChoice {
			return d
		}
		finish := s.paceOf(d) * time.Duration(d.pace.tasks+1)
		if s.isOnTrial(d, t.lane) || s.othersAreSooner(d, among, t.lane, finish) {
			s.recheckLater()
			continue
		}
		if best == nil || finish < soonest {
			best = d
			soonest = finish
		}
	}
	return best
}

// longestTrial is how long a device's trial may last. Its one task may be of a kind that never ends.
const longestTrial = 5 * time.Second

// isOnTrial reports whether d must finish a task before it gets another. A device
// whose pace is unknown or in doubt gets one at a time. The CPU starts so after each pause,
// because its pace says little of how it will do on larger tasks.
func (s *Scheduler) isOnTrial(d *device, l lane) bool {
	r := &d.rooms[l.room()]
	active := min(r.inFlight-r.waiting, d.pace.tasks)
	switch {
	case active == 0, s.now-d.pace.progressed >= longestTrial:
		return false
	case d.CPU:
		return active > d.pace.streak
	case d.pace.known():
		return d.pace.writtenOffAfter > 0
	}
	// With an unknown pace, a write-off comes only after the longest trial.
	return d.pace.writtenOffAfter == 0
}

// othersAreSooner reports whether the other devices would finish the whole
// backlog before d, which would need the given time, finished one task of it.
func (s *Scheduler) othersAreSooner(d *device, among DeviceSet, l lane, finish time.Duration) bool {
	others := among &^ Only(int(d.index))
	var capacity int64
	for i := range s.devices.all {
		if other := &s.devices.all[i]; others.Has(i) {
			capacity += max(0, int64((finish-1)/s.paceOf(other))-int64(other.pace.tasks))
		}
	}
	return capacity > 0 && capacity >= s.backlog(others, l)
}

// backlog counts the ready tasks that the given devices may run, in lane l and in more urgent lanes.
func (s *Scheduler) backlog(devices DeviceSet, l lane) (n int64) {
	if l >= normalLane {
		n = int64(s.admission.intake)
	}
	for _, c := range s.ready.classes {
		if s.devices.usable(c.devices)&devices == 0 {
			continue
		}
		for earlier := range l + 1 {
			n += int64(c.lanes[earlier].Len())
		}
	}
	return n
}

// paceOf returns the time that d is expected to need for each task.
func (s *Scheduler) paceOf(d *device) time.Duration {
	estimate := d.pace.perTask
	active := d.pace.tasks
	switch {
	case estimate == 0 && d.CPU:
		estimate = cpuSlowdown * s.bestPace()
	case estimate == 0:
		estimate = s.bestPace()
	case d.pace.provisional && active == 0:
		// It needs a second task to show its real pace.
		estimate = min(estimate, s.bestPace())
	}
	if active == 0 {
		return estimate
	}
	// A device that is overdue is slower than it was.
	return max(estimate, (s.now-d.pace.progressed)/time.Duration(active))
}

// bestPace returns that of the fastest healthy device that has been measured.
func (s *Scheduler) bestPace() (best time.Duration) {
	for i := range s.devices.all {
		d := &s.devices.all[i]
		if d.cause == nil && d.pace.known() && (best == 0 || d.pace.perTask < best) {
			best = d.pace.perTask
		}
	}
	return cmp.Or(best, unknownPace)
}
