package stream

import (
	"math/bits"
	"sync"
	"time"
)

const (
	// Work that takes longer than longestInPlace has little to gain from leaving out its copies,
	// unless the driver is so slow that sending them takes a sendingShare-th of its time.
	longestInPlace = 100 * time.Microsecond
	sendingShare   = 8
	// Work runs with copies for its first trialRuns runs, and again after 4, 8, 16 and so on, and then every refreshEvery.
	trialRuns    = 3
	refreshEvery = 256
	// A run in place counts as taking at most worstLoss times as long as one with
	// copies, since the process may have been interrupted. The balance holds enough for two such.
	worstLoss = 8
	// Each run with copies adds a repayShare-th of its time, so that work which was slower in place is tried again at little cost.
	repayShare = 64
)

// loneTimes decides whether a device's lone leases run in place. A kernel that goes
// back to the same memory again and again is far slower there, and nothing in a launch
// shows that. So work first runs with copies, and runs in place only while that saves time.
type loneTimes struct {
	mu sync.Mutex // guards known
	// known has one place for all work with the same leading bits.
	known [256]loneTime
}

type loneTime struct {
	work uint64
	// copied is about the least that runs with copies have lately taken, and sending the least that sending one has.
	copied, sending time.Duration
	runs            uint64
	// balance is the time that runs in place may still lose.
	balance time.Duration
}

func (t *loneTimes) placeLocked(work uint64) *loneTime { return &t.known[work>>56] }

func (t *loneTimes) favoursInPlace(work uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.placeLocked(work)
	isTrial := known.runs < trialRuns || bits.OnesCount64(known.runs) == 1 || known.runs%refreshEvery == 0
	return known.work == work && !isTrial && known.balance >= 0 && known.copied <= max(longestInPlace, sendingShare*known.sending)
}

// note takes the time from sending a run until it was seen to have finished.
func (t *loneTimes) note(run loneRun, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known := t.placeLocked(run.work)
	if known.work != run.work {
		if run.inPlace {
			return
		}
		*known = loneTime{work: run.work, copied: took, sending: run.sending}
	}
	if run.inPlace {
		known.balance += known.copied - min(took, worstLoss*known.copied)
	} else {
		known.copied = min(took, known.copied+known.copied/8)
		known.sending = min(known.sending, run.sending)
		known.balance += known.copied / repayShare
	}
	most := 2 * worstLoss * known.copied
	known.runs++
	if known.runs <= trialRuns {
		known.balance = most
	}
	known.balance = min(known.balance, most)
}
