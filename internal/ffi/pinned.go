package ffi

import (
	"runtime"
	"unsafe"
)

// Pins gives native code the addresses of Go values. They stay valid, and may
// be stored in other Go values as numbers, until Unpin. The runtime ends the
// process if it collects Pins that were not unpinned.
type Pins struct{ runtime.Pinner }

// Pin moves *v to the heap, pins it and returns its address.
func Pin[T any](p *Pins, v *T) uintptr {
	p.Pin(v)
	return uintptr(unsafe.Pointer(v))
}

// Scratch is pinned memory that is reused from call to call, for arguments
// that a function reads through a table of pointers.
type Scratch struct {
	pins  Pins
	bytes []byte
	// Table has an entry for each argument, and TableAddr is its address.
	Table     []uintptr
	TableAddr uintptr
	// Addr is the address of the bytes of the last Set.
	Addr uintptr
}

// Set copies data to Addr and returns the copy. It makes room for that many
// entries in Table.
func (s *Scratch) Set(data []byte, entries int) []byte {
	if len(data) >= len(s.bytes) || entries >= len(s.Table) {
		s.pins.Unpin()
		s.bytes, s.Table = make([]byte, max(len(s.bytes), 2*len(data), 256)), make([]uintptr, max(len(s.Table), 2*entries, 16))
		s.Addr, s.TableAddr = Pin(&s.pins, &s.bytes[0]), Pin(&s.pins, &s.Table[0])
	}
	return s.bytes[:copy(s.bytes, data)]
}

// Overwrite is Set for data of the length that the last Set had, which is a multiple of 8.
// A loop is quicker than a call of copy, for the few words that arguments mostly are.
func (s *Scratch) Overwrite(data []byte) {
	for at := 0; at+8 <= len(data); at += 8 {
		*(*[8]byte)(s.bytes[at:]) = [8]byte(data[at:])
	}
}

// Close unpins the memory.
func (s *Scratch) Close() {
	s.pins.Unpin()
	s.bytes, s.Table = nil, nil
}
