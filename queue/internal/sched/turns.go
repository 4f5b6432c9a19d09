package sched

import "math/bits"

// turn names one of the groups of lanes that take turns to start a task.
type turn uint8

// Where two are due at once, the first of them here goes first.
const (
	urgentNeededTurn turn = iota
	neededTurn
	highTurn
	normalTurn
	lowTurn
	turnCount
)

var (
	// lanesOfTurn gives each turn's lanes. A turn goes to its last lane only if the first cannot use it.
	lanesOfTurn = [turnCount]struct{ first, last lane }{
		{urgentLeadLane, urgentNeededLane}, {leadLane, neededLane}, {highLane, highLane}, {normalLane, normalLane}, {lowLane, lowLane},
	}
	turnOfLane = [laneCount]turn{urgentNeededTurn, urgentNeededTurn, neededTurn, neededTurn, highTurn, normalTurn, lowTurn}
	// strides makes 16 tasks of high priority start for every 4 normal ones and 1 low one.
	strides = [turnCount]uint64{1, 1, 1, 4, 16}
)

func turnOf(p Priority) turn      { return highTurn + turn(p) }
func (t turn) priority() Priority { return Priority(t - highTurn) }

// turnSet has a bit for each turn.
type turnSet uint8

func (t turn) bit() turnSet { return 1 << t }

// turns is stride scheduling. Taking a turn moves its virtual time on by its
// stride, and the turn whose time is earliest goes next, so none starves.
type turns struct {
	now  uint64
	next [turnCount]uint64
	// passedOver has the turns that were due, and whose task could not start. Each stays
	// due as of then, so that it is the first to get what it lacked.
	passedOver turnSet
}

// due returns the virtual time of t. A turn that has had no task is due now, and has not saved up for a burst.
func (ts *turns) due(t turn) uint64 {
	if ts.passedOver&t.bit() != 0 {
		return ts.next[t]
	}
	return max(ts.next[t], ts.now)
}

// earliest returns the turn that goes next, out of a set that is not empty.
func (ts *turns) earliest(among turnSet) turn {
	best := turn(bits.TrailingZeros8(uint8(among)))
	for t := best + 1; among>>t != 0; t++ {
		if among&t.bit() != 0 && ts.due(t) < ts.due(best) {
			best = t
		}
	}
	return best
}

// take gives t its turn. The skipped turns came before it, and could not be used.
func (ts *turns) take(t turn, skipped turnSet) {
	for earlier := turn(0); skipped>>earlier != 0; earlier++ {
		if skipped&earlier.bit() != 0 {
			ts.next[earlier] = ts.due(earlier)
		}
	}
	ts.now = max(ts.now, ts.due(t))
	ts.passedOver = (ts.passedOver | skipped) &^ t.bit()
	ts.next[t] = ts.now + strides[t]
}
