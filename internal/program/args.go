package program

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Local is a kernels.LocalMemory: a number of bytes, negative if it was invalid.
type Local struct{ bytes int }

// LocalOf returns a Local of that many bytes.
func LocalOf(bytes int) Local { return Local{bytes} }

// param is a parameter, and the Go types that were found to fit it.
type param struct {
	images.Param
	last atomic.Pointer[fit]
	all  sync.Map // reflect.Type to *fit
}

// fit says how an argument of one Go type is passed.
type fit struct {
	typ   uintptr
	class class
	// misaligned has the bits that must be clear in a buffer's address.
	misaligned uintptr
}

type class uint8

const (
	byValue class = iota
	asBuffer
	asLocal
)

// eface is the layout of an empty interface. Reading arguments through it,
// and not through reflect, keeps them on the caller's stack. data points to
// the value, since no type that fits a parameter is a lone pointer.
type eface struct {
	typ  uintptr
	data unsafe.Pointer
}

// Pack checks a launch and describes it in l, whose memory it reuses. It
// reserves the buffers for a's command, which its stream has accepted. An empty
// grid leaves l.Groups zero.
func (b *Bound) Pack(l *driver.Launch, grid *Grid, args []any, a *pool.Access) error {
	if b.program.closed.Load() {
		return fmt.Errorf("kernel %s: %w", b.Name, errClosed)
	}
	if len(args) != len(b.params) && (b.extern != images.MaybeUsed || len(args) != len(b.params)-1) {
		return b.wrongCount(len(args))
	}
	if cap(l.Args) < b.size {
		l.Args = make([]byte, b.size)
	}
	l.Kernel, l.Args, l.Spans, l.Seq = b.native, l.Args[:b.size], l.Spans[:0], a.Point.Seq
	clear(l.Args)
	local := 0
	for i := range args {
		arg, p, slot := (*eface)(unsafe.Pointer(&args[i])), &b.params[i], &b.slots[i]
		to := l.Args[slot.Offset:][:slot.Size]
		f := p.last.Load()
		if f == nil || f.typ != arg.typ {
			var err error
			if f, err = p.fit(reflect.TypeOf(args[i]), arg.typ); err != nil {
				return b.wrongArgument(i, fmt.Errorf("%w: %w", devices.ErrBadArgument, err))
			}
		}
		switch f.class {
		case byValue:
			copy(to, unsafe.Slice((*byte)(arg.data), len(to)))
		case asBuffer:
			var span driver.Span
			if arg.typ != 0 {
				var err error
				if span, err = (*pool.Ref)(arg.data).Use(a); err != nil {
					return b.wrongArgument(i, err)
				}
			}
			if span.Addr&f.misaligned != 0 {
				return b.wrongArgument(i, fmt.Errorf("%w: the view is not aligned to the %d bytes that %s needs",
					devices.ErrBadArgument, f.misaligned+1, p.Type))
			}
			binary.LittleEndian.PutUint64(to, uint64(span.Addr))
			if slot.Kind == driver.PointerSlot {
				l.Spans = append(l.Spans, span)
			}
		case asLocal:
			bytes := (*Local)(arg.data).bytes
			if bytes < 0 || bytes > b.Limits.MaxLocal {
				return b.wrongArgument(i, fmt.Errorf("%w: %w", devices.ErrBadArgument, b.tooMuchLocal(bytes)))
			}
			if b.build != nil && slot.Kind == driver.LocalSlot {
				bytes = max(bytes, 4) // Level Zero refuses none at all
			}
			binary.LittleEndian.PutUint64(to, uint64(bytes))
			local += (bytes + driver.LocalAlign - 1) &^ (driver.LocalAlign - 1)
		}
	}
	if local > 0 && local > b.Limits.MaxLocal {
		return b.refuse(b.tooMuchLocal(local))
	}
	return b.shape(l, grid, local)
}

// fit checks an argument's type, which is nil for a null pointer.
func (p *param) fit(t reflect.Type, word uintptr) (*fit, error) {
	if known, ok := p.all.Load(t); ok {
		p.last.Store(known.(*fit))
		return known.(*fit), nil
	}
	f, err := fitOf(t, p.Type)
	if err != nil {
		text := fmt.Sprintf("got %s, want %s", typeName(t), p.Type)
		if errors.Is(err, layout.ErrDiffers) {
			return nil, errors.New(text + hint(t, p.Type))
		}
		return nil, fmt.Errorf("%s: %w", text, err)
	}
	f.typ = word
	p.all.Store(t, &f)
	p.last.Store(&f)
	return &f, nil
}

func fitOf(t reflect.Type, want *images.Type) (fit, error) {
	takesPointer := want.Kind == images.Pointer || want.Kind == images.Bits && want.Size == 8
	switch {
	case t == nil || pool.Elem(t) != nil:
		if !takesPointer {
			return fit{}, layout.ErrDiffers
		}
		if t == nil || want.Elem == nil {
			return fit{class: asBuffer}, nil
		}
		got, err := layout.Of(pool.Elem(t))
		if err != nil {
			return fit{}, err
		}
		return fit{class: asBuffer, misaligned: uintptr(max(1, want.Elem.Align) - 1)}, layout.MatchElem(got, want.Elem)
	case isLocal(t) != (want.Kind == images.Local), want.Kind == images.Pointer:
		return fit{}, layout.ErrDiffers
	case isLocal(t):
		return fit{class: asLocal}, nil
	}
	got, err := layout.Of(t)
	if err != nil {
		return fit{}, err
	}
	return fit{class: byValue}, layout.Match(got, want)
}

func isLocal(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[Local]())
}

func typeName(t reflect.Type) string {
	switch {
	case t == nil:
		return "nil"
	case pool.Elem(t) != nil:
		return fmt.Sprintf("Buffer[%s]", pool.Elem(t))
	case isLocal(t):
		return "local memory"
	}
	return t.String()
}

func hint(t reflect.Type, want *images.Type) string {
	switch {
	case want.Kind == images.Local:
		return ": pass kernels.Local"
	case want.Kind != images.Pointer:
		return ""
	case pool.Elem(t) != nil:
		return ": if that is meant, use memory.Cast"
	case t.Kind() == reflect.Pointer && pool.Elem(t.Elem()) != nil:
		return ": pass the Buffer, not its address"
	}
	return ": pass a memory.Buffer, or nil"
}

func (b *Bound) wrongArgument(i int, err error) error {
	name := ""
	if b.params[i].Name != "" {
		name = " (" + b.params[i].Name + ")"
	}
	return fmt.Errorf("kernel %s: argument %d%s: %w", b.Name, i+1, name, err)
}

func (b *Bound) wrongCount(got int) error {
	signature, note := images.Kernel{Name: b.Name}, ""
	for i := range b.params {
		signature.Params = append(signature.Params, b.params[i].Param)
	}
	switch b.extern {
	case images.Used:
		note = ", the last being its extern __shared__ memory"
	case images.MaybeUsed:
		signature.Params = signature.Params[:len(b.params)-1]
	}
	return b.refuse(fmt.Errorf("got %d arguments, want the %d of %s%s", got, len(signature.Params), signature, note))
}

func (b *Bound) tooMuchLocal(bytes int) error {
	if bytes < 0 {
		return errors.New("the size of local memory is negative, or overflows")
	}
	return fmt.Errorf("%d bytes of local memory are more than the %d that it has left on %s", bytes, b.Limits.MaxLocal, b.dev.Props.ID)
}
