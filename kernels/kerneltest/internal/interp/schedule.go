package interp

import (
	"slices"

	"github.com/hoist-gpu/hoist/kernels/kerneltest/internal/decode"
)

const (
	// fullTank is the number of backward jumps after which an item gives way.
	fullTank = 1 << 14
	// maxPolls is the number of atomics that change nothing, after which an item
	// seems to wait for another, and gives way sooner.
	maxPolls = 16

	// While groups wait, more are started than must be resident, up to about twice
	// the items that the largest GPUs hold, or else up to a bound on memory.
	maxStartedItems = 1 << 19
	maxStartedBytes = 1 << 30
	// historyFactor is about how much a history and the rest add to a byte of a group's memory.
	historyFactor = 12
)

func (it *item) refuel() {
	it.fuel = fullTank
	it.polls = 0
}

// poll notes an atomic that changed nothing.
func (it *item) poll() {
	it.polls++
	if it.polls >= maxPolls {
		it.fuel = 0
	}
}

// schedule runs every group. Most end in their first turn. The others take
// turns, and new ones are started while there is room for them.
func (m *machine) schedule() {
	var unfinished []*group
	var started uint64
	total, room, mostRoom := volume(m.Groups), m.Resident, max(m.Resident, m.mostGroups())
	for m.finding == nil && (started < total || len(unfinished) > 0) {
		var g *group
		if started < total && len(unfinished) < max(room, 1) {
			g = m.startGroup(started)
			started++
		} else {
			g = unfinished[0]
			unfinished = unfinished[1:]
		}
		room = m.Resident
		if m.turn(g) {
			m.spareGroups = append(m.spareGroups, g)
			continue
		}
		unfinished = append(unfinished, g)
		if g.polled {
			room = mostRoom
		}
	}
}

// mostGroups returns how many groups may have started and not finished.
func (m *machine) mostGroups() int {
	items := int(volume(m.Size))
	bytes := items * m.Kernel.ItemBytes
	for i := range m.objects {
		if o := &m.objects[i]; isOfGroup(o) {
			bytes += historyFactor * o.Size
		}
	}
	return min(maxStartedItems/items, maxStartedBytes/max(bytes, 1))
}

// turn runs a group until an item gives way, or the launch ends. It reports whether the group has finished.
func (m *machine) turn(g *group) bool {
	for axis, id := range g.id {
		m.registers[decode.GroupID+decode.Reg(axis)] = uint64(id)
	}
	g.polled = false
	for m.finding = m.Stopped(); m.finding == nil; {
		if !m.round(g) {
			return false
		}
		m.meet(g)
		if g.items[0].state == finished {
			return true
		}
	}
	return false
}

// round runs each of a group's sub-groups. It reports whether all items have then finished or wait for the group.
func (m *machine) round(g *group) (settled bool) {
	settled = true
	for lanes := range slices.Chunk(g.items, m.Kernel.SubgroupSize) {
		if !m.runSubgroup(g, lanes) {
			settled = false
		}
		if m.finding != nil {
			return false
		}
	}
	return settled
}

// runSubgroup takes a sub-group through its shuffles. It reports as round does.
func (m *machine) runSubgroup(g *group, lanes []item) (settled bool) {
	for m.runReady(g, lanes) {
		waiter := firstShuffling(lanes)
		if waiter == nil {
			return true
		}
		if !m.shuffle(lanes, waiter) {
			break
		}
	}
	return false
}

// runReady runs each of the items that is ready. It reports whether all have then finished or wait.
func (m *machine) runReady(g *group, items []item) (settled bool) {
	settled = true
	for i := range items {
		it := &items[i]
		if it.state != ready {
			continue
		}
		m.resume(it)
		if it.state == ready {
			settled = false
		}
		if m.finding == nil && it.fuel < 0 {
			g.polled = g.polled || it.polls >= maxPolls
			it.refuel()
			m.finding = m.Stopped()
		}
		if m.finding != nil {
			return false
		}
	}
	return settled
}
