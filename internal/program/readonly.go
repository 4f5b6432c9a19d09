package program

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// checkApart refuses a buffer for a kernels.ReadOnly that overlaps one for a plain
// slice. It takes an argument for each part, all of which Pack has accepted.
func (b *Bound) checkApart(parts []any) error {
	s := b.signature
	for _, r := range s.readOnly {
		read := b.spanOf(r, parts[r])
		for _, w := range s.writable {
			if read.Overlaps(b.spanOf(w, parts[w])) {
				return b.wrongArgument(r, fmt.Errorf("%w: it is a kernels.ReadOnly, and its buffer overlaps that of %s, which is not: pass a copy",
					devices.ErrBadArgument, s.parts[w]))
			}
		}
	}
	return nil
}

// spanOf returns the memory of argument i, which is none unless it is a buffer.
// A foreign kernel may have been given nil or a bare address.
func (b *Bound) spanOf(i int, value any) driver.Span {
	arg := (*eface)(unsafe.Pointer(&value))
	f := b.params[i].last.Load()
	if f.typ != arg.typ {
		// Another launch has passed another type since.
		f, _ = b.fit(i, reflect.TypeOf(value), arg.typ) // It has fitted before.
	}
	if f.class != asBuffer || arg.typ == 0 {
		return driver.Span{}
	}
	return (*pool.Ref)(arg.data).Span()
}
