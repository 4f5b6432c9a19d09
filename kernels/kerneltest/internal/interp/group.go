package interp

import (
	"slices"

	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/race"
)

// group is a work-group that has started.
type group struct {
	id    [3]uint32
	items []item
	// objects has the kernel's, and then those that its items have reached by an address.
	objects []object
	// reached has the index of each of the latter, by the address of its region.
	reached map[uint64]int
	order   race.Group
	// polled reports that an item gave way in the last turn while it seemed to wait for another.
	polled bool
}

// item is a work-item.
type item struct {
	group *group
	rank  uint32
	local [3]uint32
	state state
	// next is the place in the code where it goes on.
	next uint32
	// saved has the registers that are live there.
	saved []uint64
	// own is the memory of its variables.
	own []byte
	// offer is its operand where it waits, and lane is the one that it reads at a Shuffle.
	offer, lane uint64
	// fuel is how many more backward jumps it makes before it gives way, and polls
	// counts its atomics that changed nothing since it last did.
	fuel, polls int
	order       race.Item
}

type state uint8

const (
	ready state = iota
	// waiting is at a Barrier or a Vote.
	waiting
	// shuffling is at a Shuffle.
	shuffling
	finished
)

func isOfGroup(o *object) bool {
	return o.Class == decode.GroupVariable || o.Class == decode.GroupArgument
}

// position returns the place along each axis of the one that has a number, in a block of that extent.
func position(number uint64, extent [3]uint32) [3]uint32 {
	x, y := uint64(extent[0]), uint64(extent[1])
	return [3]uint32{uint32(number % x), uint32(number / x % y), uint32(number / x / y)}
}

func volume(extent [3]uint32) uint64 {
	return uint64(extent[0]) * uint64(extent[1]) * uint64(extent[2])
}

func (m *machine) newGroup() *group {
	g := &group{items: make([]item, volume(m.Size)), objects: slices.Clone(m.objects)}
	for rank := range g.items {
		g.items[rank] = item{group: g, rank: uint32(rank), local: position(uint64(rank), m.Size)}
	}
	for i := range g.objects {
		o := &g.objects[i]
		if !isOfGroup(o) {
			continue
		}
		o.region = newWatchedRegion(o.Size)
		if !o.Hidden && !m.Trusted {
			o.history = race.NewHistory(o.Size)
		}
	}
	return g
}

// startGroup returns the group of that number, with its items at their start.
func (m *machine) startGroup(number uint64) *group {
	var g *group
	if last := len(m.spareGroups) - 1; last >= 0 {
		g = m.spareGroups[last]
		m.spareGroups = m.spareGroups[:last]
		g.forget()
	} else {
		g = m.newGroup()
	}
	g.id = position(number, m.Groups)
	m.races.Start(&g.order, uint32(number))
	for i := range g.items {
		it := &g.items[i]
		it.state = ready
		it.next = 0
		it.saved = it.saved[:0]
		it.refuel()
		it.order.Start(&g.order, it.rank)
	}
	return g
}

// forget makes the memory of a finished group as new.
func (g *group) forget() {
	for i := range g.objects {
		o := &g.objects[i]
		if !isOfGroup(o) {
			continue
		}
		o.region.Renew(o.Size)
		if o.history != nil {
			o.history.Reset()
		}
	}
}

// resume runs an item until it ends, waits or gives way.
func (m *machine) resume(it *item) {
	r := m.registers
	r[decode.Rank] = uint64(it.rank)
	for axis, local := range it.local {
		r[decode.LocalID+decode.Reg(axis)] = uint64(local)
		r[decode.GlobalID+decode.Reg(axis)] = uint64(it.group.id[axis])*uint64(m.Size[axis]) + uint64(local)
	}
	live := m.Kernel.Live[it.next]
	for i, value := range it.saved {
		r[live[i]] = value
	}
	if it.own == nil && m.Kernel.ItemBytes > 0 {
		it.own = m.takeItemMemory()
	}
	m.execute(it)
	if it.state != finished {
		m.save(it)
	} else if it.own != nil {
		m.spareMemory = append(m.spareMemory, it.own)
		it.own = nil
	}
}

func (m *machine) save(it *item) {
	it.saved = it.saved[:0]
	for _, reg := range m.Kernel.Live[it.next] {
		it.saved = append(it.saved, m.registers[reg])
	}
}

func (m *machine) takeItemMemory() []byte {
	last := len(m.spareMemory) - 1
	if last < 0 {
		return make([]byte, m.Kernel.ItemBytes)
	}
	own := m.spareMemory[last]
	m.spareMemory = m.spareMemory[:last]
	return own
}

// meet lets a group's items go on, once each has finished or waits.
func (m *machine) meet(g *group) {
	first := &g.items[0]
	var anyFor uint64
	for i := range g.items {
		it := &g.items[i]
		if it.state != first.state || it.state == waiting && it.next != first.next {
			m.finding = m.divergence(first, it)
			return
		}
		anyFor |= it.offer
	}
	if first.state == finished {
		return
	}
	if in := &m.Kernel.Code[first.next-1]; in.Op == decode.Vote {
		m.announce(g, in.Dst, anyFor)
	} else {
		for i := range g.items {
			m.races.Arrive(&g.items[i].order)
		}
		m.races.Depart(&g.order)
	}
	for i := range g.items {
		g.items[i].state = ready
	}
}

// announce sets one of the saved registers of all of a group's items, which wait at one place.
func (m *machine) announce(g *group, reg decode.Reg, value uint64) {
	at := slices.Index(m.Kernel.Live[g.items[0].next], reg)
	if at < 0 {
		return
	}
	for i := range g.items {
		g.items[i].saved[at] = value
	}
}
