package fakedriver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hoist-gpu/hoist/internal/driver"
)

const (
	alignment = 256
	// New memory starts with junk, as on a GPU. Only its first junkBytes do, so
	// that a large allocation costs the host no pages until it is used.
	junk      = 0xa5
	junkBytes = 64 << 10
)

// allocation is Go memory. Its address on the device is the one that it has in
// this process, which is stable because the heap does not move.
type allocation struct {
	dev   *device
	kind  driver.MemoryKind
	addr  uintptr
	data  []byte
	freed bool
}

func (d *device) newAllocation(kind driver.MemoryKind, size int) *allocation {
	padded := make([]byte, size+alignment)
	skip := int(-driver.GoPtr(padded).Addr % alignment)
	data := padded[skip:][:size:size]
	return &allocation{dev: d, kind: kind, addr: driver.GoPtr(padded[skip:]).Addr, data: data}
}

func (a *allocation) ptr() driver.Ptr {
	if a.kind == driver.DeviceMemory {
		return driver.Ptr{Addr: a.addr}
	}
	return driver.GoPtr(a.data)
}

func (d *device) Alloc(kind driver.MemoryKind, size int) (driver.Ptr, error) {
	var p driver.Ptr
	err := d.call(Alloc, func() error {
		g := d.gpu
		if size <= 0 {
			return d.refuseLocked(Alloc, "the size is not positive")
		}
		if kind == driver.DeviceMemory {
			if g.used+int64(size) > g.options.Memory {
				return outOfMemory.of(Alloc)
			}
			g.used += int64(size)
		}
		a := d.newAllocation(kind, size)
		repeat(a.data[:min(size, junkBytes)], []byte{junk})
		g.driver.mapLocked(a)
		d.open["allocation"]++
		p = a.ptr()
		return nil
	})
	return p, err
}

func (d *device) Free(kind driver.MemoryKind, p driver.Ptr, size int) error {
	return d.closingCall(Free, func() {
		g := d.gpu
		a := g.driver.findLocked(p.Addr)
		if a == nil || a.dev != d || a.kind != kind || a.ptr() != p || len(a.data) != size {
			g.driver.violateLocked("%s: the memory is not what Alloc returned, or is already freed", Free)
			return
		}
		g.driver.unmapLocked(a)
		d.open["allocation"]--
		if kind == driver.DeviceMemory {
			g.used -= int64(size)
		}
	})
}

func (d *device) FreeMemory() (int64, error) {
	var free int64
	err := d.call(FreeMemory, func() error {
		free = d.gpu.options.Memory - d.gpu.used
		return nil
	})
	return free, err
}

func (d *Driver) searchLocked(addr uintptr) (index int, found bool) {
	return slices.BinarySearchFunc(d.allocations, addr, func(a *allocation, addr uintptr) int { return cmp.Compare(a.addr, addr) })
}

func (d *Driver) mapLocked(a *allocation) {
	i, _ := d.searchLocked(a.addr)
	d.allocations = slices.Insert(d.allocations, i, a)
}

func (d *Driver) unmapLocked(a *allocation) {
	i, _ := d.searchLocked(a.addr)
	d.allocations = slices.Delete(d.allocations, i, i+1)
	a.freed = true
}

// findLocked returns the allocation that addr is in or just past, or nil. An
// empty view at the end of a buffer has the latter kind of address.
func (d *Driver) findLocked(addr uintptr) *allocation {
	i, found := d.searchLocked(addr)
	if !found {
		i--
	}
	if i < 0 || addr-d.allocations[i].addr > uintptr(len(d.allocations[i].data)) {
		return nil
	}
	return d.allocations[i]
}

// Memory is what a running command can reach. See [Driver.Learn].
type Memory struct {
	dev *device
	// module is that of a kernel, and nil for another command.
	module *module
	// touched lists what the command has used, none of which may be freed before it ends.
	touched []*allocation
}

// badAccess is the panic that ends a command which reaches for memory that it must not.
type badAccess string

// At returns the n bytes at an address. If they are not all in one allocation
// that the GPU can reach, that is a violation, and the GPU is lost.
func (m *Memory) At(addr uint64, n int) []byte {
	rest := m.from(uintptr(addr))
	if n > len(rest) {
		panic(badAccess(fmt.Sprintf("%d bytes where the allocation has %d left", n, len(rest))))
	}
	return rest[:n:n]
}

// from returns the bytes from addr to the end of its allocation.
func (m *Memory) from(addr uintptr) []byte {
	d := m.dev.gpu.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.findLocked(addr)
	if a == nil {
		panic(badAccess("memory that is freed, or was never allocated"))
	}
	// Only a copy may cross to a peer.
	if a.dev != m.dev && (m.module != nil || !m.dev.CanReach(a.dev)) {
		panic(badAccess("the memory of another device"))
	}
	m.touched = append(m.touched, a)
	return a.data[addr-a.addr:]
}

// Global returns the memory of a variable of the kernel's module.
func (m *Memory) Global(name string) []byte {
	a := m.module.globals[name]
	if a == nil {
		panic(badAccess("the global " + name + ", which its module lacks"))
	}
	return a.data
}

// repeat fills dst with pattern.
func repeat(dst, pattern []byte) {
	done := copy(dst, pattern)
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}
