package host

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/hoist-gpu/hoist/internal/driver"
)

// A mapper hands out memory that lies outside Go's heap. Its user does the locking.
type mapper struct {
	// byBuffer has the mapping of each buffer, by the buffer's address.
	byBuffer map[uintptr]*mapping
	// open is the mapping that small buffers are being cut from, or nil.
	open *mapping
	// total counts the bytes of all mappings.
	total int64
}

// A mapping goes back to the system with the last of its buffers.
type mapping struct {
	bytes []byte
	// used counts the bytes that were ever handed out, and buffers those that are not freed yet.
	used, buffers int
}

// Small buffers share a mapping, since a process may have only so many.
const (
	sharedMapping = 256 << 10
	maxSharing    = sharedMapping / 4
)

func (m *mapper) alloc(size int) (driver.Ptr, error) {
	size = (size + alignment - 1) &^ (alignment - 1)
	from, err := m.withRoom(size)
	if err != nil {
		return driver.Ptr{}, err
	}
	p := driver.GoPtr(from.bytes[from.used:])
	from.used += size
	from.buffers++
	if m.byBuffer == nil {
		m.byBuffer = map[uintptr]*mapping{}
	}
	m.byBuffer[p.Addr] = from
	return p, nil
}

func (m *mapper) withRoom(size int) (*mapping, error) {
	if size > maxSharing {
		return m.newMapping(size)
	}
	if m.open != nil && size <= len(m.open.bytes)-m.open.used {
		return m.open, nil
	}
	var err error
	m.open, err = m.newMapping(sharedMapping)
	return m.open, err
}

func (m *mapper) newMapping(size int) (*mapping, error) {
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	m.total += int64(size)
	return &mapping{bytes: bytes}, nil
}

func (m *mapper) has(p driver.Ptr) bool { return m.byBuffer[p.Addr] != nil }

func (m *mapper) free(p driver.Ptr) error {
	from := m.byBuffer[p.Addr]
	delete(m.byBuffer, p.Addr)
	from.buffers--
	if from.buffers > 0 {
		return nil
	}
	if from == m.open {
		m.open = nil
	}
	m.total -= int64(len(from.bytes))
	// This is sound because the layers above free only what no buffer or command
	// still uses, and a kernel may not keep its slices.
	return os.NewSyscallError("munmap", unix.Munmap(from.bytes))
}
