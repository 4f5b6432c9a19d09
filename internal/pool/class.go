package pool

import (
	"math"
	"math/bits"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/list"
)

// class holds a heap's blocks of one size. It lasts as long as it has any.
type class struct {
	size int
	// blocks counts them in every state.
	blocks int
	// The newest block of each list is its last.
	free, pending list.List[Block]
}

const (
	minBlock = 256
	page     = 2 << 20
)

// classSize rounds size up by at most a quarter, and a large one by less.
func classSize(size int) int {
	if size <= minBlock {
		return minBlock
	}
	if size > math.MaxInt-page {
		return size // rounding would overflow
	}
	step := min(1<<(bits.Len(uint(size-1))-3), page)
	return (size + step - 1) &^ (step - 1)
}

// findClass returns the class of that size, or nil if the heap has no such block.
func (h *heap) findClass(size int) *class {
	if h.recent == nil || h.recent.size != size {
		h.recent = h.classes[size]
	}
	return h.recent
}

// joinClass gives a new block its class.
func (h *heap) joinClass(b *Block) {
	c := h.findClass(b.size)
	if c == nil {
		c = &class{size: b.size}
		h.classes[b.size] = c
	}
	c.blocks++
	b.class = c
}

// leaveClass undoes joinClass.
func (h *heap) leaveClass(b *Block) {
	c := b.class
	b.class = nil
	c.blocks--
	if c.blocks == 0 {
		delete(h.classes, c.size)
		h.recent = nil
	}
}

// pendingSearch bounds the pending blocks that one allocation looks at.
const pendingSearch = 16

// pendingOn returns a pending block that no other stream is using, or nil, and
// the stream's last use of it.
func (c *class) pendingOn(stream *device.Timeline) (*Block, use) {
	b := c.pending.Back()
	for looked := 0; b != nil && looked < pendingSearch; looked++ {
		if last, only := b.uses.onlyBy(stream); only {
			return b, last
		}
		b = b.classNode.Prev()
	}
	return nil, use{}
}

// blocker returns a stream that holds up the oldest pending block, or nil.
func (c *class) blocker() *device.Timeline {
	oldest := c.pending.Front()
	if oldest == nil {
		return nil
	}
	command, _ := oldest.uses.anyUnfinished()
	return command.Timeline
}
