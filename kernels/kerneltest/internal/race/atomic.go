package race

// Order says what an atomic does for other accesses. The zero Order is that of a
// relaxed load or update, which does nothing for them.
type Order uint8

// The parts of an Order. Only a write can release or replace.
const (
	// Acquire has the item learn all that has been released at the place.
	Acquire Order = 1 << iota
	// Release adds to that all that the item has done and learned.
	Release
	// Replace drops what others have released there. A store does so, and an update does not.
	Replace
)

// Atomic is Access for an atomic, whose kind is AtomicRead or AtomicWrite.
func (d *Detector) Atomic(h *History, it *Item, kind Kind, order Order, offset, size int, site uint32) *Conflict {
	if kind == AtomicRead {
		order &= Acquire
	}
	if order == 0 {
		return d.Access(h, it, kind, offset, size, site)
	}
	// An item that spins on a load learns nothing new, and must not fill the graph.
	var news eventID
	if source := h.released[offset]; order&Acquire != 0 && source != it.learned {
		news = source
		it.learned = source
	}
	if news != 0 || order&Release != 0 {
		g := it.group
		it.last = d.add(event{group: g.id, rank: it.rank, time: d.clock, phaseStart: g.phaseStart, previous: it.latest(), source: news})
	}
	conflict := d.Access(h, it, kind, offset, size, site)
	if order&Replace != 0 {
		delete(h.released, offset)
	}
	if order&Release != 0 {
		d.release(h, it, offset)
	}
	return conflict
}

// release adds the item's last event to what an acquire at the offset learns.
func (d *Detector) release(h *History, it *Item, offset int) {
	all := it.last
	// The earlier releases stay in force, though the item may not have learned of them.
	if earlier := h.released[offset]; earlier != 0 && earlier != it.learned {
		all = d.add(event{previous: earlier, source: it.last})
	}
	h.release(offset, all)
	d.tick()
}
