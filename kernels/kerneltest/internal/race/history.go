package race

import "math/bits"

// History is what a launch has done to one piece of memory. It takes room only
// for the pages that are used, and for the kinds of access that each has seen.
type History struct {
	size  int
	pages []*page
	// released has, by offset, the event that leads to all that an acquire there learns.
	released map[int]eventID
}

const (
	pageSize = 1 << 10
	// maxCell is the size of the largest number.
	maxCell = 8
)

// page is divided into cells, which are as large as the smallest access so far.
type page struct {
	size int
	// shift is the logarithm of a cell's size.
	shift uint8
	// slots has an access for each cell, in each slot that is in used.
	used  slotSet
	slots [len(slotKinds)][]Access
}

// slotKinds has the kind of access that each slot holds. Accesses of one kind
// that is not Write need no order among them. With two slots for those, one at
// least is from another item than any that comes later.
var slotKinds = [...]Kind{Write, Read, Read, AtomicWrite, AtomicWrite, AtomicRead, AtomicRead}

// firstSlot has the first slot of each kind.
var firstSlot = [...]int{Write: 0, Read: 1, AtomicWrite: 3, AtomicRead: 5}

// slotSet has a bit for each slot.
type slotSet uint8

const (
	writes       slotSet = 0b0000001
	reads        slotSet = 0b0000110
	atomicWrites slotSet = 0b0011000
	atomicReads  slotSet = 0b1100000
)

// conflicts has the slots that each kind of access must come after.
var conflicts = [...]slotSet{
	Write:       writes | reads | atomicWrites | atomicReads,
	Read:        writes | atomicWrites,
	AtomicWrite: writes | reads,
	AtomicRead:  writes,
}

func (s slotSet) first() int        { return bits.TrailingZeros8(uint8(s)) }
func (s slotSet) rest() slotSet     { return s & (s - 1) }
func (s slotSet) has(slot int) bool { return s&(1<<slot) != 0 }

// NewHistory returns the history of size bytes that nothing has used.
func NewHistory(size int) *History { return &History{size: size} }

// Reset forgets every access, and keeps the room that they took.
func (h *History) Reset() {
	clear(h.released)
	for _, p := range h.pages {
		if p == nil {
			continue
		}
		for _, accesses := range p.slots {
			clear(accesses)
		}
	}
}

func (h *History) release(offset int, by eventID) {
	if h.released == nil {
		h.released = map[int]eventID{}
	}
	h.released[offset] = by
}

// pageAt returns the page of an offset, with cells of at most the given size.
func (h *History) pageAt(offset, cellSize int) *page {
	if h.pages == nil {
		h.pages = make([]*page, (h.size+pageSize-1)/pageSize)
	}
	index, shift := offset/pageSize, uint8(bits.TrailingZeros(uint(cellSize)))
	p := h.pages[index]
	if p == nil {
		p = &page{size: min(pageSize, h.size-index*pageSize), shift: shift}
		h.pages[index] = p
	}
	if p.shift > shift {
		p.split(shift)
	}
	return p
}

func (p *page) newSlot() []Access { return make([]Access, (p.size-1)>>p.shift+1) }

// split makes the cells smaller. Each part has the accesses of the whole.
func (p *page) split(shift uint8) {
	by := p.shift - shift
	p.shift = shift
	for slots := p.used; slots != 0; slots = slots.rest() {
		coarse, fine := p.slots[slots.first()], p.newSlot()
		for cell := range fine {
			fine[cell] = coarse[cell>>by]
		}
		p.slots[slots.first()] = fine
	}
}

// record keeps an access that races with none before it.
func (p *page) record(cell int, kind Kind, now Access, by *Item) {
	slot := firstSlot[kind]
	if kind == Write {
		// Whatever comes after this access comes after the earlier ones too.
		for slots := p.used &^ writes; slots != 0; slots = slots.rest() {
			p.slots[slots.first()][cell] = Access{}
		}
	} else if p.used.has(slot) {
		if first := p.slots[slot][cell]; first.time != 0 && !by.follows(first) {
			slot++
		}
	}
	if !p.used.has(slot) {
		p.used |= 1 << slot
		p.slots[slot] = p.newSlot()
	}
	p.slots[slot][cell] = now
}
