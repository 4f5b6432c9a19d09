// Package hostrange describes ranges of the process's own memory: whether they
// can be written, and whether they have been claimed.
package hostrange

import (
	"errors"
	"unsafe"
)

// Range is the addresses from Start up to End.
type Range struct{ Start, End uintptr }

// Of returns the range of data, which is not empty and does not move.
func Of(data []byte) Range {
	start := uintptr(unsafe.Pointer(&data[0]))
	return Range{start, start + uintptr(len(data))}
}

// RoundedOut returns the whole units that r touches.
func (r Range) RoundedOut(unit int) Range {
	u := uintptr(unit)
	return Range{r.Start / u * u, (r.End + u - 1) / u * u}
}

// ErrUnreadable is the error for a range that the process may not read.
var ErrUnreadable = errors.New("some of the memory is not mapped, or may not be read")

// mapping is a range that the system has mapped for the process.
type mapping struct {
	Range
	readable, writable bool
}

// Writable reports whether the process may write all of r. It fails if it may not even read it.
func (r Range) Writable() (bool, error) {
	mappings, err := mappingsOver(r)
	if err != nil {
		return false, err
	}
	writable := true
	for _, m := range mappings {
		if m.Start > r.Start || !m.readable {
			break
		}
		writable = writable && m.writable
		if m.End >= r.End {
			return writable, nil
		}
		r.Start = m.End
	}
	return false, ErrUnreadable
}
