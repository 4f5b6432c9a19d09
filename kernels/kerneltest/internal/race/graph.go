package race

// eventID is an index in a graph's events. Zero stands for none.
type eventID uint32

// event is an ordered atomic, or else it has no time and only joins two others,
// as a barrier does, or a release that follows one which it did not acquire.
// Whoever follows it follows two earlier events too, all that its item did up
// to its time, and all that its group did before phaseStart.
type event struct {
	group, rank      uint32
	time, phaseStart uint32
	previous, source eventID
	// search is the last one that came here.
	search uint32
}

// maxEvents bounds the graph to a few hundred megabytes.
const maxEvents = 1 << 23

// graph holds the events of a launch, and a search that goes back from one of
// them. The search is breadth first, since the access that is looked for is most
// often a few steps away. It is kept, since the next question often has the same
// start, or one that follows it.
type graph struct {
	events []event

	search uint32
	start  eventID
	// frontier has the events that were reached, and whose earlier ones were not yet.
	frontier []eventID
	// The search has found all that an item did up to a time, and that a group did before one.
	items  map[itemID]uint32
	groups map[uint32]uint32
}

type itemID struct{ group, rank uint32 }

// add returns the id of a new event, or zero if there is no room.
func (d *Detector) add(e event) eventID {
	g := &d.graph
	if len(g.events) == maxEvents {
		d.exhausted = true
		return 0
	}
	if g.events == nil {
		g.events = make([]event, 1)
	}
	g.events = append(g.events, e)
	return eventID(len(g.events) - 1)
}

// leadsTo reports whether an access comes before an event.
func (g *graph) leadsTo(a Access, to eventID) bool {
	if to == 0 {
		return false
	}
	g.searchFrom(to)
	for !g.found(a) {
		if len(g.frontier) == 0 {
			return false
		}
		e := &g.events[g.frontier[0]]
		g.frontier = g.frontier[1:]
		g.reach(e.source)
		g.reach(e.previous)
	}
	return true
}

func (g *graph) searchFrom(start eventID) {
	if !g.extends(start) {
		g.forget()
	}
	g.start = start
	g.reach(start)
}

// maxLookBack is how many of an item's events are tried for the start of the last search.
const maxLookBack = 64

// extends reports that all which the search has found comes before an event.
// Without it, an item that alternates atomics and reads would search anew for each.
func (g *graph) extends(id eventID) bool {
	for steps := 0; steps < maxLookBack && id > g.start; steps++ {
		if g.events[id].source == g.start {
			return g.start != 0
		}
		id = g.events[id].previous
	}
	return id == g.start && id != 0
}

// smallSearch is the number of items up to which clearing the maps costs less than new ones.
const smallSearch = 32

func (g *graph) forget() {
	if g.items == nil || len(g.items) > smallSearch {
		g.items = map[itemID]uint32{}
		g.groups = map[uint32]uint32{}
	}
	clear(g.items)
	clear(g.groups)
	g.search++
	g.frontier = g.frontier[:0]
}

func (g *graph) reach(id eventID) {
	e := &g.events[id]
	if id == 0 || e.search == g.search {
		return
	}
	e.search = g.search
	g.frontier = append(g.frontier, id)
	item := itemID{e.group, e.rank}
	g.items[item] = max(g.items[item], e.time)
	g.groups[e.group] = max(g.groups[e.group], e.phaseStart)
}

func (g *graph) found(a Access) bool {
	return a.time < g.groups[a.group] || a.time <= g.items[itemID{a.group, a.Rank()}]
}
