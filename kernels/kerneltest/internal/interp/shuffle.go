package interp

import "slices"

// firstShuffling returns the first of the items that is at a Shuffle, or nil.
func firstShuffling(lanes []item) *item {
	for i := range lanes {
		if lanes[i].state == shuffling {
			return &lanes[i]
		}
	}
	return nil
}

// shuffle completes the Shuffle that waiter is at, once no item of its sub-group is
// ready. The race detector is not told, since a shuffle orders no memory. It reports
// false if it has made a finding.
func (m *machine) shuffle(lanes []item, waiter *item) bool {
	for i := range lanes {
		it := &lanes[i]
		if it.state != shuffling || it.next != waiter.next {
			m.finding = m.partialShuffle(waiter, it)
			return false
		}
		if it.lane >= uint64(len(lanes)) {
			m.finding = m.missingLane(it, len(lanes))
			return false
		}
	}
	// The result is not among the saved registers if nothing reads it.
	result := slices.Index(m.Kernel.Live[waiter.next], m.Kernel.Code[waiter.next-1].Dst)
	for i := range lanes {
		it := &lanes[i]
		if result >= 0 {
			it.saved[result] = lanes[it.lane].offer
		}
		it.state = ready
	}
	return true
}
