// Package pool caches a device's allocations, and keeps each one until the
// last command that uses it has finished.
//
// A block is live while a buffer has it, pending from its Close until its
// commands have finished, and then free. A block's mutex guards its generation
// and its uses. The pool's mutex guards the lists. Neither is held with the
// other, nor during a driver call.
package pool

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/hot"
	"github.com/hoist-gpu/hoist/internal/list"
)

// Pool is the memory of one device.
type Pool struct {
	dev *device.Device
	// watcher is the driver, if that must hear of each block's new user.
	watcher driver.MemoryWatcher

	mu     hot.Mutex // guards what follows, and each block's state, class and nodes
	kinds  [driver.MemoryKinds]heap
	closed bool
	// blocks holds every block that is not gone, for Close.
	blocks list.List[Block]
	// unhurried holds the pending blocks whose streams nobody was asked to poll.
	unhurried list.List[Block]
	// settled is closed, if set, when a block stops being pending.
	settled chan struct{}
	// freeing counts the goroutines that have taken blocks to give to the driver.
	freeing sync.WaitGroup
}

// heap is the memory of one kind.
type heap struct {
	limit, maxBlock int64
	classes         map[int]*class
	// recent is the class that was last asked for, which spares most lookups.
	recent *class
	// byAge links the free blocks, least recently used first.
	byAge list.List[Block]
	Stats
}

// Stats counts the bytes of one kind in each state, and how requests were met.
type Stats struct {
	Live, Pending, Free int64
	Hits, Misses        int64
}

// Of returns the pool of d.
func Of(d *device.Device) *Pool { return device.PartOf(d, device.PoolPart, newPool) }

func newPool(d *device.Device) *Pool {
	p := &Pool{dev: d}
	p.watcher, _ = d.Driver.(driver.MemoryWatcher)
	defaults := [driver.MemoryKinds]int64{256 << 20, 256 << 20, 256 << 20}
	if d.Props.Type == devices.Discrete {
		defaults[driver.DeviceMemory] = max(256<<20, d.Props.Memory/8)
		defaults[driver.PinnedMemory] = 1 << 30
	}
	for kind, config := range d.Config.Pools {
		h := &p.kinds[kind]
		h.classes = map[int]*class{}
		h.limit = cmp.Or(config.Limit, defaults[kind])
		h.maxBlock = cmp.Or(config.MaxBlock, h.limit)
	}
	return p
}

// Get returns a block of at least size bytes, for Put. If stream is not nil,
// the block may be one that its earlier commands still use. The caller has
// entered the device. If memory has run out, Get waits for up to pendingWait.
func (p *Pool) Get(kind driver.MemoryKind, size int, stream *device.Timeline) (*Block, error) {
	return p.get(kind, size, stream, true)
}

// TryGet is Get for a caller that can do without the block. If memory has run out, it fails at once.
func (p *Pool) TryGet(kind driver.MemoryKind, size int) (*Block, error) {
	return p.get(kind, size, nil, false)
}

func (p *Pool) get(kind driver.MemoryKind, size int, stream *device.Timeline, reclaims bool) (*Block, error) {
	b, err := p.find(kind, size, stream, reclaims)
	if err == nil && p.watcher != nil {
		p.watcher.Renew(b.ptr(), size)
	}
	return b, err
}

// find is get without telling a watcher.
func (p *Pool) find(kind driver.MemoryKind, size int, stream *device.Timeline, reclaims bool) (*Block, error) {
	d := p.dev
	if int64(size) > d.Props.MaxAlloc {
		return nil, fmt.Errorf("%w: %d bytes are more than the %d that %s allows in one buffer",
			devices.ErrOutOfMemory, size, d.Props.MaxAlloc, d.Props.ID)
	}
	size = int(min(int64(classSize(size)), d.Props.MaxAlloc))
	b, busy := p.take(kind, size, stream)
	if b == nil && busy != nil {
		busy.Stream.Poll()
		b, _ = p.take(kind, size, stream)
	}
	if b != nil {
		return b, nil
	}
	b, err := p.allocate(kind, size)
	if reclaims && errors.Is(err, devices.ErrOutOfMemory) {
		return p.reclaim(kind, size, stream)
	}
	return b, err
}

// reclaim is Get once the driver has refused. It gives back what is cached, and
// tries again each time that a closed buffer leaves the device.
func (p *Pool) reclaim(kind driver.MemoryKind, size int, stream *device.Timeline) (*Block, error) {
	deadline := time.Now().Add(pendingWait)
	for {
		p.dev.Poll()
		if b, _ := p.take(kind, size, stream); b != nil {
			return b, nil
		}
		settled := p.whenSettled()
		p.Trim()
		b, err := p.allocate(kind, size)
		if !errors.Is(err, devices.ErrOutOfMemory) {
			return b, err
		}
		if !waitUntil(settled, deadline) {
			s := p.Stats()[kind]
			return nil, fmt.Errorf("allocating %d bytes of %s memory on %s, with %d in buffers and %d in closed ones that commands still use: %w",
				size, kind, p.dev.Props.ID, s.Live, s.Pending, err)
		}
	}
}

// pendingWait bounds how long an allocation that would fail waits for closed
// buffers to leave the device.
const pendingWait = 2 * time.Second

func waitUntil(settled <-chan struct{}, deadline time.Time) bool {
	if settled == nil {
		return false
	}
	select {
	case <-settled:
		return true
	case <-time.After(time.Until(deadline)):
		return false
	}
}

// take returns a cached block, or else a stream that holds up a pending one.
func (p *Pool) take(kind driver.MemoryKind, size int, stream *device.Timeline) (*Block, *device.Timeline) {
	h := &p.kinds[kind]
	p.mu.Lock()
	defer p.mu.Unlock()
	c := h.findClass(size)
	if c == nil {
		return nil, nil
	}
	b := c.free.Back()
	var inherited use
	// A watcher could not tell an earlier buffer's commands from those of the new one.
	if b == nil && stream != nil && p.watcher == nil {
		b, inherited = c.pendingOn(stream)
	}
	if b == nil {
		return nil, c.blocker()
	}
	p.unlinkLocked(b)
	b.state = live
	b.inherited = inherited
	b.history = history{}
	h.Live += int64(size)
	h.Hits++
	return b, nil
}

func (p *Pool) allocate(kind driver.MemoryKind, size int) (*Block, error) {
	d := p.dev
	if err := d.Lost(); err != nil {
		return nil, err
	}
	ptr, err := d.Driver.Alloc(kind, size)
	if err != nil {
		return nil, d.Check(err)
	}
	b := &Block{pool: p, dev: d, Kind: kind, Ptr: ptr, size: size, gen: 1}
	h := &p.kinds[kind]
	p.mu.Lock()
	defer p.mu.Unlock()
	h.joinClass(b)
	p.blocks.PushBack(b, &b.poolNode)
	h.Live += int64(size)
	h.Misses++
	return b, nil
}

// IsWatched reports whether the driver follows what each buffer does to its block.
func (p *Pool) IsWatched() bool { return p.watcher != nil }

// Stats returns the figures of each kind.
func (p *Pool) Stats() (stats [driver.MemoryKinds]Stats) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for kind := range stats {
		stats[kind] = p.kinds[kind].Stats
	}
	return stats
}
