package pool

import (
	"errors"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/list"
)

// Put takes back a live block that nobody can use any more.
func (b *Block) Put() {
	p := b.pool
	h := &p.kinds[b.Kind]
	p.mu.Lock()
	if b.state != live || p.closed {
		p.mu.Unlock()
		return
	}
	if b.isPooled() {
		h.Live -= int64(b.size)
	}
	if len(b.uses.list) == 0 {
		p.settleAndUnlock(b)
		return
	}
	// The commands are copied, since the block may be taken again once the lock is gone.
	commands := b.uses.appendUnfinished(make([]device.Point, 0, fewUses))
	if len(commands) == 0 {
		p.settleAndUnlock(b)
		return
	}
	urgent := p.makePendingLocked(b)
	p.mu.Unlock()
	b.watch(commands, urgent)
}

// makePendingLocked lists b as pending, and reports whether the pool must hear
// at once when it is idle. Below the limit, it costs nothing to find out late.
func (p *Pool) makePendingLocked(b *Block) (urgent bool) {
	b.state = pending
	if !b.isPooled() {
		return true
	}
	h := &p.kinds[b.Kind]
	b.class.pending.PushBack(b, &b.classNode)
	h.Pending += int64(b.size)
	if p.settled != nil || h.Pending+h.Free > h.limit || int64(b.size) > h.maxBlock {
		return true
	}
	p.unhurried.PushBack(b, &b.idleNode)
	return false
}

// watch has b woken as each of the commands finishes.
func (b *Block) watch(commands []device.Point, urgent bool) {
	for _, c := range commands {
		if !c.Timeline.Stream.After(c.Seq, b, urgent) {
			b.Wake()
		}
	}
}

// Wake frees the block if it is pending and its commands have finished.
func (b *Block) Wake() {
	p := b.pool
	p.mu.Lock()
	if b.state != pending {
		p.mu.Unlock()
		return
	}
	if _, busy := b.uses.anyUnfinished(); busy {
		p.mu.Unlock()
		return
	}
	if b.isPooled() {
		p.unlinkLocked(b)
	}
	if p.settled != nil {
		close(p.settled)
		p.settled = nil
	}
	p.settleAndUnlock(b)
}

// settleAndUnlock caches a block that has no uses left, and gives the driver what is over the limit.
func (p *Pool) settleAndUnlock(b *Block) {
	b.uses.shrink()
	b.inherited = use{}
	if b.external != nil {
		p.dropLocked(b)
		p.giveBackAndUnlock(b)
		return
	}
	if b.release != nil {
		p.dropLocked(b)
		p.mu.Unlock()
		b.forgetMemory()
		b.release()
		return
	}
	h := &p.kinds[b.Kind]
	size := int64(b.size)
	if size > h.maxBlock || size > h.limit {
		p.dropLocked(b)
		p.disposeAndUnlock([]*Block{b})
		return
	}
	b.state = free
	b.class.free.PushBack(b, &b.classNode)
	h.byAge.PushBack(b, &b.idleNode)
	h.Free += size
	p.disposeAndUnlock(p.evictLocked(h, h.limit, nil))
}

// evictLocked drops the least recently used blocks until h caches at most keep
// bytes, and appends them to evicted.
func (p *Pool) evictLocked(h *heap, keep int64, evicted []*Block) []*Block {
	for h.Free > max(keep, 0) {
		b := h.byAge.Front()
		p.unlinkLocked(b)
		p.dropLocked(b)
		evicted = append(evicted, b)
	}
	return evicted
}

// unlinkLocked takes a free or pending block off the lists of its state.
func (p *Pool) unlinkLocked(b *Block) {
	h := &p.kinds[b.Kind]
	if b.state == free {
		b.class.free.Remove(&b.classNode)
		h.byAge.Remove(&b.idleNode)
		h.Free -= int64(b.size)
		return
	}
	b.class.pending.Remove(&b.classNode)
	if b.idleNode.Listed() {
		p.unhurried.Remove(&b.idleNode)
	}
	h.Pending -= int64(b.size)
}

// dropLocked takes an unlinked block out of the pool for good.
func (p *Pool) dropLocked(b *Block) {
	b.state = gone
	p.blocks.Remove(&b.poolNode)
	if b.class != nil {
		p.kinds[b.Kind].leaveClass(b)
	}
}

func (p *Pool) disposeAndUnlock(evicted []*Block) {
	if len(evicted) == 0 {
		p.mu.Unlock()
		return
	}
	p.freeing.Add(1)
	defer p.freeing.Done()
	p.mu.Unlock()
	for _, b := range evicted {
		p.dev.Dispose(b.free)
	}
}

// whenSettled returns a channel that is closed when a pending block becomes
// free, or nil if none is pending.
func (p *Pool) whenSettled() <-chan struct{} {
	p.mu.Lock()
	if !p.anyPendingLocked() {
		p.mu.Unlock()
		return nil
	}
	if p.settled == nil {
		p.settled = make(chan struct{})
	}
	settled := p.settled
	hurried := make(map[*Block][]device.Point, p.unhurried.Len())
	for b := range p.unhurried.All {
		p.unhurried.Remove(&b.idleNode)
		hurried[b] = b.uses.appendUnfinished(nil)
	}
	p.mu.Unlock()
	for b, commands := range hurried {
		b.watch(commands, true)
	}
	return settled
}

func (p *Pool) anyPendingLocked() bool {
	for kind := range p.kinds {
		if p.kinds[kind].Pending > 0 {
			return true
		}
	}
	return false
}

// Trim gives every free block back to the driver. The caller has entered the device.
func (p *Pool) Trim() {
	var evicted []*Block
	p.mu.Lock()
	for kind := range p.kinds {
		evicted = p.evictLocked(&p.kinds[kind], 0, evicted)
	}
	p.disposeAndUnlock(evicted)
	p.dev.Reap()
}

// Close frees every block, live ones too.
func (p *Pool) Close() error {
	blocks := p.takeAll()
	p.freeing.Wait()
	var errs []error
	for _, b := range blocks {
		switch {
		case b.isPooled():
			errs = append(errs, b.free())
		case b.external != nil:
			b.giveBack()
		default:
			b.forgetMemory()
		}
	}
	return errors.Join(errs...)
}

// takeAll closes the pool and returns its blocks. None refers to another any
// more, so a handle that is kept holds only its own.
func (p *Pool) takeAll() []*Block {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	blocks := make([]*Block, 0, p.blocks.Len())
	for b := range p.blocks.All {
		b.classNode = list.Node[Block]{}
		b.idleNode = list.Node[Block]{}
		p.dropLocked(b)
		blocks = append(blocks, b)
	}
	p.unhurried = list.List[Block]{}
	clear(p.kinds[:])
	return blocks
}
