package sched

import (
	"math"
	"time"

	"github.com/hoist-gpu/hoist/internal/list"
)

// Config holds a scheduler's bounds. Each number is positive.
type Config struct {
	// MaxJobs bounds the tasks that are admitted, and apart from that each task's children.
	MaxJobs int
	// Workers bounds the functions that run at once.
	Workers int
	// InFlight bounds the running tasks in each room of a device.
	InFlight int
	// Devices has 1 to MaxDevices entries, best first.
	Devices []DeviceConfig
}

// Scheduler is the state of one job queue. It is not safe for concurrent use.
type Scheduler struct {
	now       time.Duration
	admission admission
	ready     readyTasks
	turns     turns
	workers   workers
	devices   devicePool
	parents   parents
	// waiting counts the tasks in that state.
	waiting int
	// recheckAt, unless it is zero, is when a task that was held back should be considered again.
	recheckAt time.Duration

	// One change can reach a long chain of tasks. These two hold the work that it
	// leaves, so that the chain is followed by a loop and not by recursion.
	justEnded list.Ring[*Task]
	staleSets list.Ring[*Set]

	events []Event
}

// EventKind says what has happened to a task.
type EventKind uint8

// The kinds of event. A task that is Admitted is later Resolved exactly once.
const (
	// Admitted reports that the task has got a place in the queue.
	Admitted EventKind = iota
	// Refused reports that a blocked task will get none. Its Result says why.
	Refused
	// Interrupted reports that a running task was cancelled. Its Result has the cause, until it ends.
	Interrupted
	// Repeated reports that the task is ready again, after its device was lost.
	Repeated
	// Resolved reports that the task has ended.
	Resolved
)

// Event is something that the scheduler's owner must act on.
type Event struct {
	Kind EventKind
	Task *Task
}

// NewScheduler returns a scheduler with no tasks.
func NewScheduler(c Config) *Scheduler {
	s := &Scheduler{workers: newWorkers(c.Workers), devices: newDevicePool(c)}
	s.admission.maxJobs = c.MaxJobs
	for _, d := range c.Devices {
		s.admission.memory += min(d.Memory, math.MaxInt64-s.admission.memory)
	}
	return s
}

// Advance tells the scheduler the time. An earlier time than it knows is ignored.
func (s *Scheduler) Advance(now time.Duration) { s.now = max(s.now, now) }

func (s *Scheduler) emit(kind EventKind, t *Task) { s.events = append(s.events, Event{kind, t}) }

// maxKeptEvents is the longest slice of events that is worth reusing.
const maxKeptEvents = 8192

// Events yields what has happened since it was last called, in order. The loop
// must take them all, and must not call the scheduler.
func (s *Scheduler) Events(yield func(Event) bool) {
	for i, e := range s.events {
		s.events[i].Task = nil
		yield(e)
	}
	s.events = s.events[:0]
	if cap(s.events) > maxKeptEvents {
		s.events = nil
	}
}

// settle follows up the consequences of a change. Every method that makes one ends with it.
func (s *Scheduler) settle() {
	for {
		switch {
		case s.justEnded.Len() > 0:
			s.unlink(s.justEnded.Pop())
		case s.staleSets.Len() > 0:
			s.spreadDemand(s.staleSets.Pop())
		default:
			if admitted := s.admitOneBlocked(); !admitted {
				return
			}
		}
	}
}

// recheckAfter is how soon a device or a worker that was held back is considered
// again. Those that were preferred to it may have stalled, which only time shows.
const recheckAfter = time.Millisecond

func (s *Scheduler) recheckLater() {
	if s.recheckAt == 0 {
		s.recheckAt = s.now + recheckAfter
		s.workers.beginStallCheck()
	}
}

// Deadline returns when Tick is due, or zero if the passing of time alone changes nothing.
func (s *Scheduler) Deadline() time.Duration {
	deadline := s.presumeAt()
	if deadline == 0 || s.recheckAt != 0 && s.recheckAt < deadline {
		return s.recheckAt
	}
	return deadline
}

// Tick acts on the passing of time. It may be called early or late.
func (s *Scheduler) Tick() {
	if s.recheckAt != 0 && s.now >= s.recheckAt {
		s.recheckAt = 0
		s.workers.endStallCheck()
	}
	s.presumeWaits()
	s.settle()
}

// Snapshot is a scheduler's counts.
type Snapshot struct {
	// These count the tasks in each state.
	Blocked, Waiting, Ready int
	// Functions counts the running tasks whose function has not returned.
	Functions int
	// Memory is what the admitted tasks declare, or have been charged if that is more.
	Memory  int64
	Devices []DeviceSnapshot
}

// DeviceSnapshot is one device's part of a Snapshot.
type DeviceSnapshot struct {
	InFlight int
	Finished int64
	Reserved int64
}

// Snapshot returns the current counts.
func (s *Scheduler) Snapshot() Snapshot {
	snapshot := Snapshot{
		Blocked: s.admission.blockedCount, Waiting: s.waiting, Ready: s.ready.len,
		Functions: s.workers.running, Memory: s.admission.declared,
	}
	for i := range s.devices.all {
		d := &s.devices.all[i]
		snapshot.Devices = append(snapshot.Devices, DeviceSnapshot{InFlight: d.inFlight(), Finished: d.finished, Reserved: d.reserved})
	}
	return snapshot
}
