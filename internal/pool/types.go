package pool

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
)

// BufferTypes finds the buffers in interface values. It remembers the last few of their types, since
// reflection on one takes as long as a call of the driver. One goroutine uses it at a time.
type BufferTypes struct {
	known [4]uintptr
	next  int
}

// boxedRef is the layout of an interface that holds a buffer, whose memory is that of its Ref.
type boxedRef struct {
	typ uintptr
	ref *Ref
}

// RefOf returns the bytes of v, which is not nil, or an error unless it is a buffer. v does not escape.
func (b *BufferTypes) RefOf(v any) (Ref, error) {
	boxed := (*boxedRef)(unsafe.Pointer(&v))
	if !slices.Contains(b.known[:], boxed.typ) {
		if t := reflect.TypeOf(v); Elem(t) == nil {
			return Ref{}, fmt.Errorf("%w: it is a %s, not a memory.Buffer", devices.ErrBadArgument, t)
		}
		b.known[b.next] = boxed.typ
		b.next = (b.next + 1) % len(b.known)
	}
	return *boxed.ref, nil
}
