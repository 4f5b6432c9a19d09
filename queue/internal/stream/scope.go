package stream

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/program"
)

// scope is one user's share of a stream. The faults of that user's commands go
// to nobody else, and closing the scope refuses only that user's commands.
type scope struct {
	closed atomic.Bool
	// alone is set for as long as the scope may gather as a lone lease does.
	alone atomic.Bool
	// The stream's mutex guards these three. fused does not change once the scope's commands have been sent.
	// fused reports that one of its launches was fused with those of other scopes.
	fused bool
	// waitsForOthers reports a command that may wait for anything at all: a host
	// function, or one that follows another stream's.
	waitsForOthers bool
	// gathers counts the reasons to gather launches.
	gathers int

	// These never change.
	dev *device.Device
	// whyClosed, if set, is the error for commands once the scope is closed.
	whyClosed error
	// mover is set if small transfers are merged with those of other scopes.
	mover *program.Bound
	// borrower is set for the scope of a lease.
	borrower Borrower

	mu     sync.Mutex // guards what follows
	faults []fault    // They are in the order of their commands.
	// A Sync has begun for the commands up to asked, and has returned for those up to cleared.
	asked, cleared uint64
	// syncs counts the calls of Sync that are under way.
	syncs int
	// seen is the last command whose fault went to an event or a host function.
	seen uint64
}

// sendsAtOnce reports that the scope takes commands, and gathers none. The stream's mutex is held.
func (sc *scope) sendsAtOnce() bool {
	return sc.gathers == 0 && !sc.closed.Load() && sc.dev.Err() == nil
}

// fault is the failure of a command that had been accepted.
type fault struct {
	seq uint64
	err error
}

// Fault records the failure of a command that has not yet been published as finished.
func (sc *scope) Fault(seq uint64, err error) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	i := len(sc.faults)
	for i > 0 && sc.faults[i-1].seq > seq {
		i--
	}
	// Any Sync that covers this fault would report the one before it instead.
	if i > 0 && sc.faults[i-1].seq > sc.asked {
		return
	}
	sc.faults = slices.Insert(sc.faults, i, fault{seq, err})
}

// first returns the first fault up to seq that no Sync has returned.
func (sc *scope) first(seq uint64) error {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	f := sc.findLocked(sc.cleared, seq)
	sc.seen = max(sc.seen, f.seq)
	return f.err
}

// unseen returns a fault that has gone to nobody.
func (sc *scope) unseen() error {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.syncs > 0 {
		return nil
	}
	return sc.findLocked(max(sc.cleared, sc.seen), math.MaxUint64).err
}

func (sc *scope) findLocked(after, upTo uint64) fault {
	for _, f := range sc.faults {
		if after < f.seq && f.seq <= upTo {
			return f
		}
	}
	return fault{}
}

// beginSync returns the commands that a Sync answers for. Syncs that overlap
// all report a fault, so that none of their callers trusts a bad result.
func (sc *scope) beginSync(t *device.Timeline) (after, upTo uint64) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.syncs++
	sc.asked = t.Accepted.Load()
	return sc.cleared, sc.asked
}

// endSync returns the fault for a Sync. If its commands have finished, no later Sync gets that fault.
func (sc *scope) endSync(after, upTo uint64, finished bool) error {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	err := sc.findLocked(after, upTo).err
	if finished {
		sc.cleared = max(sc.cleared, upTo)
	}
	sc.syncs--
	if sc.syncs == 0 && len(sc.faults) > 0 {
		sc.faults = slices.DeleteFunc(sc.faults, func(f fault) bool { return f.seq <= sc.cleared })
	}
	return err
}
