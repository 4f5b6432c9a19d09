package sched

import (
	"math"
	"slices"

	"github.com/hoist-gpu/hoist/internal/list"
)

// lane is a line of ready tasks that start in order.
type lane uint8

// The first two lanes are for tasks that are needed and urgent, and the next two
// for other needed tasks. The rest are for ordinary tasks, by priority.
const (
	urgentLeadLane lane = iota
	urgentNeededLane
	leadLane
	neededLane
	highLane
	normalLane
	lowLane
	laneCount
)

func laneOfPriority(p Priority) lane { return highLane + lane(p) }

// laneOf returns the lane that t belongs in now.
func laneOf(t *Task) lane {
	d := t.demand()
	isUrgent := d&urgent != 0 || t.Priority == High
	switch {
	case d == 0:
		return laneOfPriority(t.Priority)
	case d&leading != 0 && isUrgent:
		return urgentLeadLane
	case d&leading != 0:
		return leadLane
	case isUrgent:
		return urgentNeededLane
	}
	return neededLane
}

func (l lane) isLead() bool   { return l == urgentLeadLane || l == leadLane }
func (l lane) isNeeded() bool { return l < highLane }

// room returns the room of a device that the lane's tasks run in.
func (l lane) room() roomKind {
	if l == urgentLeadLane || l == urgentNeededLane || l == highLane {
		return urgentRoom
	}
	return regularRoom
}

// class holds the ready tasks that can use one set of devices. A task gets its
// device only as it starts, and one that finds none holds up only its own class.
type class struct {
	devices DeviceSet
	lanes   [laneCount]list.List[Task]
	len     int
}

// readyTasks holds every task in the state Ready.
type readyTasks struct {
	classes []*class
	len     int
	inLane  [laneCount]int
	// busy has the turns whose lanes have tasks.
	busy turnSet
	// The tickets that have been given out run from firstTicket to lastTicket.
	firstTicket, lastTicket int64
}

// side is where a task joins a lane.
type side uint8

const (
	atBack side = iota
	atFront
	// byTicket is the place that it had before it started. Only tasks that have come back too are ahead of that.
	byTicket
)

func (r *readyTasks) find(devices DeviceSet) *class {
	for _, c := range r.classes {
		if c.devices == devices {
			return c
		}
	}
	return nil
}

// keptClasses is how many classes there may be before the empty ones are dropped.
const keptClasses = 8

func (r *readyTasks) classFor(devices DeviceSet) *class {
	if c := r.find(devices); c != nil {
		return c
	}
	if len(r.classes) >= keptClasses {
		r.classes = slices.DeleteFunc(r.classes, func(c *class) bool { return c.len == 0 })
	}
	c := &class{devices: devices}
	r.classes = append(r.classes, c)
	return c
}

func (r *readyTasks) add(t *Task, where side) {
	t.lane = laneOf(t)
	t.class = r.classFor(t.Devices)
	tasks := &t.class.lanes[t.lane]
	switch where {
	case atFront:
		r.firstTicket--
		t.ticket = r.firstTicket
		tasks.PushFront(t, &t.queueNode)
	case atBack:
		r.lastTicket++
		t.ticket = r.lastTicket
		tasks.PushBack(t, &t.queueNode)
	case byTicket:
		insertByTicket(tasks, t)
	}
	t.class.len++
	r.len++
	r.inLane[t.lane]++
	r.busy |= turnOfLane[t.lane].bit()
}

func insertByTicket(tasks *list.List[Task], t *Task) {
	var before *Task
	for next := tasks.Front(); next != nil && next.ticket < t.ticket; next = next.queueNode.Next() {
		before = next
	}
	if before == nil {
		tasks.PushFront(t, &t.queueNode)
	} else {
		tasks.InsertAfter(t, &t.queueNode, &before.queueNode)
	}
}

func (r *readyTasks) remove(t *Task) {
	t.class.lanes[t.lane].Remove(&t.queueNode)
	t.class.len--
	t.class = nil
	r.len--
	r.inLane[t.lane]--
	turn := turnOfLane[t.lane]
	if lanes := lanesOfTurn[turn]; r.inLane[lanes.first] == 0 && r.inLane[lanes.last] == 0 {
		r.busy &^= turn.bit()
	}
}

// firstAfter looks at the first task of lane l in each class, and returns the
// one with the earliest ticket after the given one, or nil.
func (r *readyTasks) firstAfter(l lane, ticket int64) (first *Task) {
	for _, c := range r.classes {
		t := c.lanes[l].Front()
		if t != nil && t.ticket > ticket && (first == nil || t.ticket < first.ticket) {
			first = t
		}
	}
	return first
}

// first returns the oldest task of lane l, or nil.
func (r *readyTasks) first(l lane) *Task { return r.firstAfter(l, math.MinInt64) }

// makeReady puts t, which is in no lane, in its own. It fails t if all its devices are down.
func (s *Scheduler) makeReady(t *Task, where side) {
	if s.devices.usable(t.Devices) == 0 {
		s.end(t, Result{Err: s.devices.noneLeft(t.Devices)})
		return
	}
	t.state = Ready
	s.ready.add(t, where)
}

// unlist takes a task out of the state Waiting or Ready, if it is in either.
func (s *Scheduler) unlist(t *Task) {
	if t.state == Waiting {
		s.waiting--
	}
	if t.state == Ready {
		s.ready.remove(t)
		s.turns.passedOver &= s.ready.busy
		s.devices.dropClaims(t)
	}
	t.state = New
}

// HasReady reports whether a new task of this priority and these devices would be queued behind another.
func (s *Scheduler) HasReady(p Priority, devices DeviceSet) bool {
	c := s.ready.find(devices)
	return c != nil && c.lanes[laneOfPriority(p)].Len() > 0
}
