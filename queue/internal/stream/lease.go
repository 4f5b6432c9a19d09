package stream

import (
	"cmp"
	"math"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Borrower is whoever has a Lease.
type Borrower interface {
	// Name labels the borrower's commands in the timeline.
	Name() string
	// Allocated is told of each buffer that Alloc returns for the lease's handle.
	Allocated(pool.Ref)
}

// Lease is one borrower's use of a pool's stream. Its life is Pool.Take, commands
// on its Handle, Seal, Wait, and then Fault. A nil Lease has no commands and no fault.
type Lease struct {
	handle Handle
	scope  scope
	pool   *Pool
	pooled *pooled
	// The lease's commands are those after first, up to last.
	first, last uint64
	// keepsStream reports that nobody else gets the stream until the lease has finished.
	keepsStream bool
}

// Take borrows a stream. If that fails, the commands of the lease's handle say why.
// With merge set, small transfers and launches may go out together with those of other leases.
func (p *Pool) Take(b Borrower, merge bool) *Lease {
	l := &Lease{pool: p, scope: scope{dev: p.dev, whyClosed: ErrLeaseEnded, borrower: b}}
	l.handle.scope = &l.scope
	if merge && !watchesEach(p.dev) {
		l.scope.mover = sharedOf(p.dev).mover.get(p.dev)
	}
	if l.scope.mover != nil {
		l.scope.gathers = 1
	}
	m, err := p.take(l.scope.mover != nil)
	if err != nil {
		l.scope.whyClosed = err
		l.scope.closed.Store(true)
		return l
	}
	l.pooled = m
	l.handle.stream = m.stream
	l.first = m.stream.Accepted.Load()
	return l
}

// Ended returns a handle like that of a sealed lease, for a borrower that asks too late.
func Ended(d *device.Device) *Handle {
	sc := &scope{dev: d, whyClosed: ErrLeaseEnded}
	sc.closed.Store(true)
	return &Handle{scope: sc}
}

// Handle takes the borrower's commands, from Take until Seal.
func (l *Lease) Handle() *Handle { return &l.handle }

// Borrower returns what Take was given.
func (l *Lease) Borrower() Borrower { return l.scope.borrower }

// Seal ends the borrower's commands, and lets the next borrower have the stream.
// If there were commands, Wait must follow. merged reports that they all go out with other leases'.
func (l *Lease) Seal() (hasCommands, merged bool) {
	if l == nil || l.pooled == nil {
		return false, false
	}
	s := l.pooled.stream
	s.mu.Lock()
	l.scope.closed.Store(true)
	l.last = s.Accepted.Load()
	hasCommands = l.last > l.first
	// A host function may wait for the very borrower that would be queued behind it.
	l.keepsStream = hasCommands && l.scope.waitsForOthers
	s.draft.launch.Faults = nil // It would keep the borrower alive.
	if hasCommands {
		merged = l.markEndLocked(s)
	}
	s.mu.Unlock()
	if !l.keepsStream {
		l.pool.putBack(l.pooled)
	}
	if !hasCommands {
		l.pool.leave(l.pooled)
	}
	return hasCommands, merged
}

// markEndLocked asks for a mark behind the lease's last command, ahead of the next lease's first.
func (l *Lease) markEndLocked(s *Stream) (merged bool) {
	s.marks.want(l.last)
	b := &s.batch
	if b.empty() {
		if s.marks.counter != nil && s.backlog.len() == 0 && s.markDueLocked(l.last) {
			s.signalLocked()
		}
		return false
	}
	// A lease that has already sent some of its commands is too large to count as merged.
	merged = b.first <= l.first+1
	b.merged.leases++
	if b.merged.leases >= maxMergedLeases || len(b.steps) >= longestBurst {
		b.send()
	}
	return merged
}

// WaitsForOthers reports whether a sealed lease has a host function, or a command that follows another stream's.
func (l *Lease) WaitsForOthers() bool { return l.keepsStream }

// Wait has the pool hand l back once its commands have finished. It does not
// block. Somebody must then find out that they have, through Poll or Watch.
func (l *Lease) Wait() {
	if !l.pooled.stream.addWaiter(waiter{seq: l.last, Waiter: l}) {
		l.Wake()
	}
}

// Wake hands l back on its own. A stream hands back all that finish together in one call.
func (l *Lease) Wake() { l.pool.finish([]*Lease{l}) }

// Poll looks once whether a sealed lease's commands have finished.
func (l *Lease) Poll() {
	s := l.pooled.stream
	s.poll(s.mustAsk())
}

// Watch has the device's poller look until a sealed lease's commands have finished.
func (l *Lease) Watch() { l.pooled.stream.watch(l.last) }

// Fault returns the loss of the device, or else the first fault among the
// finished lease's commands that no Sync has returned.
func (l *Lease) Fault() error {
	if l == nil || l.pooled == nil {
		return nil
	}
	return cmp.Or(l.scope.dev.Lost(), l.scope.first(math.MaxUint64))
}
