package pool

import (
	"runtime"
	"sync"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Block is one allocation of the driver.
type Block struct {
	Kind driver.MemoryKind
	Ptr  driver.Ptr
	pool *Pool
	dev  *device.Device
	size int
	// release, if set, gives back memory that is not the pool's.
	release  func()
	readOnly bool

	// These are the pool's.
	state state
	class *class
	links [2]struct{ prev, next *Block }

	// mu guards what follows while a buffer has the block. At other times it
	// belongs to the pool, or to whoever Get gave it to, except for gen.
	mu sync.Mutex
	// gen is that of the buffer which has the block. Close moves it on.
	gen uint64
	// holds counts those who may use the block even after Close, which sets closed.
	holds  int
	closed bool
	// uses holds the last command of each stream that used the block.
	uses []device.Point
	// inherited is a use by an earlier buffer, for which other streams must wait.
	inherited device.Point
	// owner is kept here between buffers, which holds off its cleanup, and for
	// a buffer that must outlive its handles.
	owner   *owner
	cleanup runtime.Cleanup
}

type state uint8

const (
	live state = iota
	pending
	free
	gone
)

// firstUse returns a command that is using the block, or the zero Point.
func (b *Block) firstUse() device.Point {
	for _, use := range b.uses {
		if !use.Done() {
			return use
		}
	}
	return device.Point{}
}

// onlyUser reports whether no stream but t is using the block, and t's last use.
func (b *Block) onlyUser(t *device.Timeline) (last device.Point, only bool) {
	for _, use := range b.uses {
		if use.Timeline == t {
			last = use
		} else if !use.Done() {
			return last, false
		}
	}
	return last, true
}

// useLocked records a command, in the place of its stream's last one or of one that has finished.
func (b *Block) useLocked(p device.Point) {
	spare := -1
	for i, use := range b.uses {
		if use.Timeline == p.Timeline {
			b.uses[i].Seq = max(use.Seq, p.Seq)
			return
		}
		if spare < 0 && use.Done() {
			spare = i
		}
	}
	if spare < 0 {
		b.uses = append(b.uses, p)
	} else {
		b.uses[spare] = p
	}
}

// The two lists that a block can be on at once.
const (
	classLink = iota
	ageLink
)

// list is a doubly linked list of blocks, through one of their links.
type list struct {
	link        int
	first, last *Block
}

func (l *list) push(b *Block) {
	b.links[l.link].prev, b.links[l.link].next = l.last, nil
	if l.last == nil {
		l.first = b
	} else {
		l.last.links[l.link].next = b
	}
	l.last = b
}

func (l *list) remove(b *Block) {
	prev, next := b.links[l.link].prev, b.links[l.link].next
	b.links[l.link].prev, b.links[l.link].next = nil, nil
	if prev == nil {
		l.first = next
	} else {
		prev.links[l.link].next = next
	}
	if next == nil {
		l.last = prev
	} else {
		next.links[l.link].prev = prev
	}
}
