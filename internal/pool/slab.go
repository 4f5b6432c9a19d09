package pool

import (
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
)

// Slab is a buffer of device memory from which short-lived ones are cut, with no
// visit to the pool. No part is used twice: the block goes back whole, once the slab is
// closed and every Share of it has ended. One goroutine uses it at a time. The zero Slab is empty.
type Slab struct {
	whole Ref
	used  int
}

// Share is one user's buffers in a slab. It must not be copied. The zero Share has none.
type Share struct{ owner owner }

// NewSlab returns a slab of size bytes. It waits for no memory.
func NewSlab(d *device.Device, size int) (Slab, error) {
	if err := d.Enter(); err != nil {
		return Slab{}, err
	}
	defer d.Leave()
	b, err := Of(d).TryGet(driver.DeviceMemory, size)
	if err != nil {
		return Slab{}, err
	}
	return Slab{whole: b.newBuffer(size)}, nil
}

// CutSize returns what a buffer of size bytes takes of a slab. Each is aligned as the driver's allocations are.
func CutSize(size int) int { return max(minBlock, (size+minBlock-1)&^(minBlock-1)) }

// Cut adds a buffer to sh, and returns a view of it. It reports false if the slab is
// too full, or if sh belongs to another.
func (s *Slab) Cut(sh *Share, size int) (Ref, bool) {
	if CutSize(size) > s.whole.size-s.used {
		return Ref{}, false
	}
	b := s.whole.owner.block
	if sh.IsEmpty() {
		b.mu.Lock()
		b.holds++
		sh.owner.block = b
		b.mu.Unlock()
	}
	if sh.owner.block != b {
		return Ref{}, false
	}
	r := Ref{owner: &sh.owner, gen: cut, size: size, at: uint(s.used)<<1 | borrowed}
	s.used += CutSize(size)
	return r, true
}

// Close empties s. What was cut from it stays valid.
func (s *Slab) Close() {
	_ = s.whole.Close() // It fails only for a view.
	*s = Slab{}
}

// IsEmpty reports whether nothing was ever cut for sh.
func (sh *Share) IsEmpty() bool { return sh.owner.block == nil }

// End closes the buffers of sh. It is called once.
func (sh *Share) End() {
	if b := sh.owner.block; b != nil {
		b.mu.Lock()
		sh.owner.ended = true
		b.dropAndUnlock()
	}
}
