package stream

import "slices"

// WaitList has pools hand sealed leases back once their commands have finished.
// Leases of one batch finish together, so they wait as one. The zero WaitList is empty.
type WaitList struct {
	last *Lease
	// watches reports that the device's poller is to look out for last.
	watches bool
}

// Add does not block, and l may be handed back at any time from then on. Unless
// watch is set, somebody must find out that it has finished, through Poll or Watch.
func (w *WaitList) Add(l *Lease, watch bool) {
	if w.last != nil && l.followsInBatch(w.last) {
		l.before = w.last
	} else {
		w.Flush()
	}
	w.last = l
	w.watches = w.watches || watch
}

func (l *Lease) followsInBatch(other *Lease) bool {
	return l.pooled == other.pooled && l.batch != 0 && l.batch == other.batch && l.last > other.last
}

// Flush must follow the last Add.
func (w *WaitList) Flush() {
	l, watches := w.last, w.watches
	*w = WaitList{}
	if l == nil {
		return
	}
	if !l.pooled.stream.addWaiter(waiter{seq: l.last, Waiter: l}) {
		l.Wake()
	} else if watches {
		l.Watch()
	}
}

// Wake hands l back on its own. A stream hands back all that finish together in one call.
func (l *Lease) Wake() { l.pooled.pool.finish(l.appendChain(nil)) }

// appendChain appends the leases that wait as one with l, oldest first, and unlinks them.
func (l *Lease) appendChain(leases []*Lease) []*Lease {
	start := len(leases)
	for l != nil {
		leases = append(leases, l)
		before := l.before
		l.before = nil
		l = before
	}
	slices.Reverse(leases[start:])
	return leases
}
