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
	// ScratchOf returns the buffer that r is a part of, if nobody reads that once the
	// lease has finished. Otherwise it returns the zero Ref.
	ScratchOf(r pool.Ref) pool.Ref
}

// Company says whom a lease shares its device with.
type Company uint8

const (
	// Some is a few others. The lease's commands are sent as they come.
	Some Company = iota
	// Alone lets its small transfers wait for its launches, which may make them needless.
	Alone
	// Crowd lets its small transfers and launches go out together with those of other leases.
	Crowd
)

// Lease is one borrower's use of a pool's stream. Its life is Take, commands on its Handle,
// Seal, a place in a WaitList, and then Fault. A Lease that was never taken has no commands and no fault.
type Lease struct {
	handle Handle
	scope  scope
	pooled *pooled
	// The lease's commands are those after first, up to last.
	first, last uint64
	// keepsStream reports that nobody else gets the stream until the lease has finished.
	keepsStream bool
	// batch is the first command of the batch that its last command was left in, or zero.
	batch uint64
	// before links the leases that wait for the end of this one, which follows their commands.
	before  *Lease
	loneRun loneRun
}

// Take borrows a stream of p, which is k's if that has one. If that fails, the commands of the lease's handle say why.
func (l *Lease) Take(p *Pool, k *Keeper, b Borrower, company Company) {
	sc := &l.scope
	sc.dev = p.dev
	sc.whyClosed = ErrLeaseEnded
	sc.borrower = b
	l.handle.scope = sc
	switch {
	case watchesEach(p.dev):
	case company == Crowd:
		sc.mover = p.shared.mover.get(p.dev)
	case company == Alone && !p.dev.Traits.GoMemory:
		sc.alone.Store(true)
	}
	if sc.mover != nil {
		sc.gathers = 1
	}
	m, err := k.take(p, sc.mover != nil)
	if err != nil {
		sc.whyClosed = err
		sc.closed.Store(true)
		return
	}
	l.pooled = m
	l.handle.stream = m.stream
	l.first = m.stream.Accepted.Load()
}

// Taken reports whether Take has been called.
func (l *Lease) Taken() bool { return l.handle.scope != nil }

// Hurry sends what a lease that is alone has gathered, and has it gather no more.
func (l *Lease) Hurry() {
	if l.pooled == nil || !l.scope.alone.Load() {
		return
	}
	s := l.pooled.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	l.scope.alone.Store(false)
	if s.batch.lone.scope == &l.scope {
		s.flushLocked()
	}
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

// Seal ends the borrower's commands. The next borrower may then have the stream,
// through k if the commands were merged. If there were commands, the lease must be added to a
// WaitList. merged reports that they all go out with other leases'.
func (l *Lease) Seal(k *Keeper) (hasCommands, merged bool) {
	if l.pooled == nil {
		return false, false
	}
	m, s := l.pooled, l.pooled.stream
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
	switch {
	case l.keepsStream:
	case merged:
		// The keeper counts as a lease, so that an extra stream is not closed under it.
		m.enter()
		k.held = m
	case hasCommands:
		m.pool.putBack(m)
	default:
		k.held = m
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
	if b.lone.scope == &l.scope {
		b.sendLone(l)
		return false
	}
	l.batch = b.first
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

// Fused reports whether a launch of a finished lease was fused with those of others.
func (l *Lease) Fused() bool { return l.scope.fused }

// Poll looks once whether a sealed lease's commands have finished, and reports whether they have.
func (l *Lease) Poll() bool {
	s := l.pooled.stream
	s.poll(s.mustAsk())
	return s.Completed.Load() >= l.last
}

// Watch has the device's poller look until a sealed lease's commands have finished.
func (l *Lease) Watch() { l.pooled.stream.watch(l.last) }

// Fault returns the loss of the device, or else the first fault among the
// finished lease's commands that no Sync has returned.
func (l *Lease) Fault() error {
	if l.pooled == nil {
		return nil
	}
	return cmp.Or(l.scope.dev.Lost(), l.scope.first(math.MaxUint64))
}
