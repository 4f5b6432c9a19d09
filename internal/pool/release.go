package pool

import (
	"errors"

	"github.com/hoist-gpu/hoist/internal/device"
)

// Put takes back a live block that nobody can use any more.
func (b *Block) Put() {
	p := b.pool
	h := &p.kinds[b.Kind]
	var busy []device.Point
	p.mu.Lock()
	if b.state != live || p.blocks == nil {
		p.mu.Unlock()
		return
	}
	if b.release == nil {
		h.Live -= int64(b.size)
	}
	if b.firstUse().Done() {
		p.settleAndUnlock(b)
		return
	}
	// Once the lock is gone, the block may be taken again.
	var room [4]device.Point
	busy = append(room[:0], b.uses...)
	b.state = pending
	urgent := b.release != nil || p.settled != nil
	if b.release == nil {
		b.class.pending.push(b)
		h.Pending += int64(b.size)
		// Below the limit, it costs nothing to find out late.
		urgent = urgent || h.Pending+h.Free > h.limit || int64(b.size) > h.maxBlock
	}
	p.mu.Unlock()
	b.watch(busy, urgent)
}

func (b *Block) watch(uses []device.Point, urgent bool) {
	for _, use := range uses {
		if !use.Timeline.Stream.After(use.Seq, b, urgent) {
			b.Wake()
		}
	}
}

// Wake frees the block if it is pending and its commands have finished.
func (b *Block) Wake() {
	p := b.pool
	p.mu.Lock()
	if b.state != pending || !b.firstUse().Done() || p.blocks == nil {
		p.mu.Unlock()
		return
	}
	if b.release == nil {
		p.kinds[b.Kind].unlinkLocked(b)
	}
	if p.settled != nil {
		close(p.settled)
		p.settled = nil
	}
	p.settleAndUnlock(b)
}

// settleAndUnlock caches an idle block, and gives the driver what is over the limit.
func (p *Pool) settleAndUnlock(b *Block) {
	if b.release != nil {
		b.state = gone
		p.mu.Unlock()
		b.release()
		return
	}
	h := &p.kinds[b.Kind]
	var evicted []*Block
	clear(b.uses)
	b.uses, b.inherited = b.uses[:0], device.Point{}
	if size := int64(b.size); size > h.maxBlock || size > h.limit {
		evicted = append(evicted, p.dropLocked(b))
	} else {
		b.state = free
		b.class.free.push(b)
		h.byAge.push(b)
		h.Free += size
		evicted = p.evictLocked(h, h.limit, evicted)
	}
	p.disposeAndUnlock(evicted)
}

func (p *Pool) evictLocked(h *heap, keep int64, evicted []*Block) []*Block {
	for h.Free > max(keep, 0) {
		b := h.byAge.first
		h.unlinkLocked(b)
		evicted = append(evicted, p.dropLocked(b))
	}
	return evicted
}

func (p *Pool) dropLocked(b *Block) *Block {
	b.state = gone
	delete(p.blocks, b)
	return b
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

func (b *Block) free() error {
	b.mu.Lock()
	b.cleanup.Stop()
	b.mu.Unlock()
	return b.pool.dev.Driver.Free(b.Kind, b.Ptr, b.size)
}

// unlinkLocked takes a free or pending block off its lists.
func (h *heap) unlinkLocked(b *Block) {
	if b.state == pending {
		b.class.pending.remove(b)
		h.Pending -= int64(b.size)
		return
	}
	b.class.free.remove(b)
	h.byAge.remove(b)
	h.Free -= int64(b.size)
}

// whenSettled returns a channel that is closed when a pending block becomes
// free, or nil if none is pending.
func (p *Pool) whenSettled() <-chan struct{} {
	waits := map[*Block][]device.Point{}
	p.mu.Lock()
	for b := range p.blocks {
		if b.state == pending {
			waits[b] = append(waits[b], b.uses...)
		}
	}
	if len(waits) > 0 && p.settled == nil {
		p.settled = make(chan struct{})
	}
	settled := p.settled
	p.mu.Unlock()
	if len(waits) == 0 {
		return nil
	}
	for b, uses := range waits {
		b.watch(uses, true)
	}
	return settled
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
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	blocks := p.blocks
	p.blocks = nil
	for kind := range p.kinds {
		p.kinds[kind] = heap{}
	}
	p.mu.Unlock()
	p.freeing.Wait()
	for b := range blocks {
		err = errors.Join(err, b.free())
	}
	return err
}
