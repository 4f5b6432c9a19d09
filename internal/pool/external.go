package pool

import (
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/guard"
)

// External is memory of a user's, which Hoist has imported or registered.
type External struct {
	Span     driver.Span
	Kind     driver.MemoryKind
	ReadOnly bool
	// OutlivesHandles keeps the buffer open when it becomes unreachable.
	OutlivesHandles bool
	// Undo makes the driver forget the memory. Release, which is the user's, follows it. Either may be nil.
	Undo    func() error
	Release func()

	// block is nil until Adopt.
	block atomic.Pointer[Block]
	// These are closed once Undo and Release have returned.
	undone, released chan struct{}
}

// Adopt makes a buffer of e, which is given back once the buffer is closed and
// idle, or else when the device closes. The caller has entered the device.
func Adopt(d *device.Device, e *External) Ref {
	e.undone = make(chan struct{})
	e.released = make(chan struct{})
	b := Of(d).addUnpooled(e.Span, e.ReadOnly)
	b.Kind = e.Kind
	b.external = e
	r := b.newBuffer(e.Span.Size)
	if e.OutlivesHandles {
		b.owner = r.owner
	}
	e.block.Store(b)
	return r
}

// AwaitUndo waits for Undo if e's buffer is closed and its commands are known to have finished. It reports whether they are.
func (e *External) AwaitUndo() bool {
	b := e.block.Load()
	if b == nil {
		return false
	}
	// Whoever saw the last command finish may not yet have told the block.
	b.Wake()
	if !b.isBeingGivenBack() {
		return false
	}
	<-e.undone
	return true
}

// isBeingGivenBack reports that a worker has been started for the block. A pool that closes starts none:
// it gives back one block after another, and the caller may be the Release of an earlier one.
func (b *Block) isBeingGivenBack() bool {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	return b.state == gone && !p.closed
}

// giveBackAndUnlock has a worker give back the memory of a block that is gone. The
// caller may be polling a stream, where neither a slow driver nor a user's code may run.
func (p *Pool) giveBackAndUnlock(b *Block) {
	p.freeing.Add(1)
	p.mu.Unlock()
	p.dev.Go(func() {
		defer p.freeing.Done()
		b.giveBack()
	})
}

func (b *Block) giveBack() {
	e := b.external
	defer close(e.released)
	b.forgetMemory()
	if e.Undo != nil {
		b.dev.Freed(e.Undo())
	}
	close(e.undone)
	if e.Release != nil {
		if err := guard.Call(e.Release); err != nil {
			b.dev.Logger().Error("hoist: a buffer's release function failed", "device", b.dev.Props.ID, "error", err)
		}
	}
	// A handle that is kept must not keep the user's memory from the collector.
	e.Span = driver.Span{}
	e.Undo = nil
	e.Release = nil
}

// SharesWith reports whether r, which is held, is registered memory that has a byte in common with the host's
// memory at p. Safe Go has no other way to give a copy both a buffer and a slice of that buffer's memory.
func (r Ref) SharesWith(p driver.Span) bool {
	return r.owner.block.external != nil && r.Span().OnHost().Overlaps(p.OnHost())
}
