package pool

import (
	"cmp"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Access is a command that is about to use buffers.
type Access struct {
	Device *device.Device
	Point  device.Point
	// After collects the commands of other streams that it must wait for.
	After []device.Point
	// Reachable is set if kernels may reach a buffer without getting it as an argument.
	Reachable bool
	// Holds says that the command is only recorded. Its buffers are then not
	// reserved, but added to Held.
	Holds bool
	Held  []Ref
}

// Reset readies a for the command numbered seq.
func (a *Access) Reset(seq uint64) {
	a.Point.Seq = seq
	a.After = a.After[:0]
	a.Reachable = false
}

// Use returns the memory of r, which stays reserved until a's command has finished.
func (r Ref) Use(a *Access) (driver.Span, error) {
	if r.owner == nil {
		return driver.Span{}, errZero
	}
	b := r.owner.block
	if b.dev != a.Device {
		return driver.Span{}, r.Foreign(a.Device)
	}
	// Most often a buffer stays with one stream.
	b.mu.Lock()
	if !r.isOpenLocked(b) || len(b.uses.list) == 0 || !b.uses.list[0].stream.Is(a.Point.Timeline) || b.inherited.stream != nil {
		b.mu.Unlock()
		return r.UsePeer(a)
	}
	b.uses.list[0].seq = a.Point.Seq
	a.Reachable = a.Reachable || b.history.reachable
	b.mu.Unlock()
	return r.Span(), nil // which keeps r.owner alive until here
}

// UsePeer is Use for a buffer of any device of the engine.
func (r Ref) UsePeer(a *Access) (driver.Span, error) {
	if a.Holds {
		h, err := r.Hold()
		if err != nil {
			return driver.Span{}, err
		}
		a.Held = append(a.Held, h)
		return h.Span(), nil
	}
	b, err := r.lock()
	if err != nil {
		return driver.Span{}, err
	}
	if b.inherited.stream != nil {
		b.followInheritedLocked(a)
	}
	if added := b.uses.record(a.Point); added {
		b.history.first = cmp.Or(b.history.first, a.Point.Seq)
		b.history.streams++
	}
	a.Reachable = a.Reachable || b.history.reachable
	b.mu.Unlock()
	return r.Span(), nil // which keeps r.owner alive until here
}

// followInheritedLocked puts a's command behind the earlier buffer's last one.
func (b *Block) followInheritedLocked(a *Access) {
	earlier := b.inherited.point()
	if earlier.Done() {
		b.inherited = use{}
		return
	}
	if earlier.Timeline != a.Point.Timeline {
		a.After = append(a.After, earlier)
	}
}

// history is who has got at a block since it last left the pool.
type history struct {
	// reachable reports that kernels may reach it without getting it as an
	// argument, because it is a global or its address was given out.
	reachable bool
	// streams counts the times that a stream was added to its uses, and first is the command of the first time.
	streams int
	first   uint64
}

// IsPrivateAfter reports whether nothing has got at r's block but the commands
// that follow p on p's stream. The caller knows that one of those has used it.
func (r Ref) IsPrivateAfter(p device.Point) bool {
	b, err := r.lock()
	if err != nil {
		return false
	}
	defer b.mu.Unlock()
	return b.history.streams == 1 && b.history.first > p.Seq && !b.history.reachable && b.holds == 0
}
