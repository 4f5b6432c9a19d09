// Package race finds the accesses of one launch that conflict and have no order.
//
// One access comes before another if one item made both, if a barrier of their
// group lies between them, or if a chain of those and of releases that are
// acquired leads from the first to the second. The first two take a comparison to tell.
// For the third, a [Detector] keeps a graph of the atomics, and searches it only when
// two accesses conflict, so that an atomic costs the same however many came before.
//
// What it reports is always a race. It remembers the last store to each place,
// and two accesses of each other kind, so it can miss a race that needs a third.
// Nothing here is safe for concurrent use.
package race

import "math"

// Kind is the way in which an access uses memory.
type Kind uint8

// The kinds.
const (
	Write Kind = iota
	Read
	AtomicWrite
	AtomicRead
)

// Detector follows one launch.
type Detector struct {
	// clock advances at each start of a group, barrier and release.
	clock uint32
	graph graph
	// exhausted is set once the clock or the graph is full. Nothing more is reported.
	exhausted bool
}

// Group is the state of a work-group.
type Group struct {
	id uint32
	// phaseStart is the time of its last barrier, or of its start.
	phaseStart uint32
	// joined leads to all that its items had learned by then.
	joined eventID
}

// Item is the state of a work-item.
type Item struct {
	group *Group
	rank  uint32
	// last is its latest event since the group's last barrier, if it has one.
	last eventID
	// learned is the last event of another item that it has followed.
	learned eventID
}

// rankBits is enough for the 1,024 items of a group, and leaves the rest of a word to a site.
const rankBits = 10

// Access is a use of memory. The zero Access stands for none.
type Access struct {
	time, group, siteAndRank uint32
}

// Group returns the number of the group that made a.
func (a Access) Group() uint32 { return a.group }

// Rank returns the number in its group of the item that made a.
func (a Access) Rank() uint32 { return a.siteAndRank & (1<<rankBits - 1) }

// Site returns what the caller gave for the place of a in its source.
func (a Access) Site() uint32 { return a.siteAndRank >> rankBits }

// Conflict is an earlier access that has no order with the current one.
type Conflict struct {
	Access
	Kind Kind
	// Offset is that of a byte that both use.
	Offset int
}

func (d *Detector) tick() {
	if d.clock == math.MaxUint32 {
		d.exhausted = true
		return
	}
	d.clock++
}

// Start makes g the group of that number, which has done nothing yet.
func (d *Detector) Start(g *Group, id uint32) {
	d.tick()
	*g = Group{id: id, phaseStart: d.clock}
}

// Start makes it an item of g that has done nothing yet.
func (it *Item) Start(g *Group, rank uint32) { *it = Item{group: g, rank: rank} }

// Arrive notes that an item is at a barrier. Once all of the group's are, it
// is called for each of them, and then Depart.
func (d *Detector) Arrive(it *Item) {
	if it.last == 0 {
		return
	}
	g := it.group
	g.joined = d.add(event{group: g.id, previous: g.joined, source: it.last})
	it.last = 0
}

// Depart ends a barrier.
func (d *Detector) Depart(g *Group) {
	d.tick()
	g.phaseStart = d.clock
}

// latest returns the event that leads to all that the item has learned.
func (it *Item) latest() eventID {
	if it.last != 0 {
		return it.last
	}
	return it.group.joined
}

// follows reports whether a is before the item's next access, with no help from atomics.
func (it *Item) follows(a Access) bool {
	return a.group == it.group.id && (a.time < it.group.phaseStart || a.Rank() == it.rank)
}

// ordered reports whether a, which may be none, is before the item's next access.
func (d *Detector) ordered(a Access, it *Item) bool {
	return a.time == 0 || it.follows(a) || d.exhausted || d.graph.leadsTo(a, it.latest())
}

// Access notes that an item uses size bytes of h's memory, and returns what that races with, or nil.
func (d *Detector) Access(h *History, it *Item, kind Kind, offset, size int, site uint32) *Conflict {
	now := Access{time: d.clock, group: it.group.id, siteAndRank: site<<rankBits | it.rank}
	// No cell may reach beyond the access, at either end.
	edges := offset | size | maxCell
	for end := offset + size; offset < end; {
		p := h.pageAt(offset, edges&-edges)
		cell := offset % pageSize >> p.shift
		for slots := p.used & conflicts[kind]; slots != 0; slots = slots.rest() {
			slot := slots.first()
			if earlier := p.slots[slot][cell]; !d.ordered(earlier, it) {
				return &Conflict{Access: earlier, Kind: slotKinds[slot], Offset: offset}
			}
		}
		p.record(cell, kind, now, it)
		offset += 1 << p.shift
	}
	return nil
}
