package pool

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/list"
)

// Block is one allocation of the driver.
type Block struct {
	Kind driver.MemoryKind
	// Ptr is for whoever Get gave the block to, until Put. A Ref may outlive the
	// memory, and so goes through ptr.
	Ptr      driver.Ptr
	dev      *device.Device
	readOnly bool

	// mu guards gen and freed. It guards the rest of this group while a buffer has
	// the block. At other times that belongs to the pool, or to the caller of Get.
	mu sync.Mutex
	// gen is the generation of the buffer that has the block. Close moves it on.
	gen     uint64
	uses    uses
	history history
	// inherited, unless zero, is a use by an earlier buffer, for which other streams must wait.
	inherited use
	// holds counts those who may use the block even after Close, which sets closed.
	holds  int
	closed bool
	freed  bool
	// owner is kept here between buffers, which holds off its cleanup, and for
	// a buffer that must outlive its handles.
	owner   *owner
	cleanup runtime.Cleanup

	pool *Pool
	size int
	// Memory that is not the pool's has one of these: release for a program's, and external for a user's.
	release  func()
	external *External

	// The pool's mutex guards what follows.
	state state
	class *class
	// poolNode is on Pool.blocks, and classNode on its class's free or pending
	// list. idleNode is on heap.byAge if the block is free, and may be on
	// Pool.unhurried if it is pending.
	poolNode, classNode, idleNode list.Node[Block]
}

type state uint8

const (
	live state = iota
	pending
	free
	gone
)

// isPooled reports that the pool allocated the memory, and so counts and caches it.
func (b *Block) isPooled() bool { return b.release == nil && b.external == nil }

// ptr returns Ptr, whose Host is nil once the memory is gone. It takes no lock.
func (b *Block) ptr() driver.Ptr {
	return driver.Ptr{Addr: b.Ptr.Addr, Host: atomic.LoadPointer(&b.Ptr.Host)}
}

// forgetMemory returns the block's memory, and keeps no pointer to it. On the CPU
// that is Go memory, which every stale handle would otherwise keep from the collector.
func (b *Block) forgetMemory() driver.Ptr {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.freed = true
	b.cleanup.Stop()
	return driver.Ptr{Addr: b.Ptr.Addr, Host: atomic.SwapPointer(&b.Ptr.Host, nil)}
}

// free gives the block's memory to the driver.
func (b *Block) free() error { return b.dev.Driver.Free(b.Kind, b.forgetMemory(), b.size) }
