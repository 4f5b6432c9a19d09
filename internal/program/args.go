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
	"github.com/hoist-gpu/hoist/internal/manifest"
	"github.com/hoist-gpu/hoist/internal/pool"
)

// Local is a kernels.LocalMemory: a number of bytes, negative if it was invalid.
type Local struct{ bytes int }

// LocalOf returns a Local of that many bytes.
func LocalOf(bytes int) Local { return Local{bytes} }

// param is a parameter, and the Go types that were found to fit it.
type param struct {
	last atomic.Pointer[fit]
	slot driver.Slot
	// lengthAt, if not zero, is where a compiled Go kernel takes a slice's length.
	lengthAt, elemSize int
	images.Param
	all sync.Map // reflect.Type to *fit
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
	byValue4
	byValue8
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

// BufferArg is a buffer among a launch's arguments.
type BufferArg struct {
	driver.Span
	// Offset is where Args has its address, and Index is its place in Spans, or -1.
	Offset, Index int
}

// Packer describes one launch after another, reusing its memory.
type Packer struct {
	driver.Launch
	// Buffers gets the launch's buffers if ListsBuffers is set. Unlike Spans, it has those that are passed as numbers.
	Buffers      []BufferArg
	ListsBuffers bool
	// shapes remembers recent geometry, by kernel. A driver's launch empties
	// the processor's caches, so every line of code that is skipped counts.
	shapes [8]shape
}

// Pack checks a launch of b, and describes it in l. It reserves the buffers
// for a's command, which its stream has accepted. An empty grid leaves l.Groups zero.
func (l *Packer) Pack(b *Bound, grid *Grid, args []any, a *pool.Access) error {
	if b.program.closed.Load() || len(args) != b.arity || cap(l.Args) < b.size {
		if b.flat != nil {
			return l.packParts(b, grid, args, a)
		}
		if err := l.prepare(b, len(args), a); err != nil {
			return err
		}
	}
	l.Kernel, l.Args, l.Spans, l.Seq = b.native, l.Args[:b.size], l.Spans[:0], a.Point.Seq
	local := 0
	for i := range args {
		arg, p := (*eface)(unsafe.Pointer(&args[i])), &b.params[i]
		f := p.last.Load()
		if f == nil || f.typ != arg.typ {
			var err error
			if f, err = b.fit(i, reflect.TypeOf(args[i]), arg.typ); err != nil {
				return err
			}
		}
		to := l.Args[p.slot.Offset:]
		switch f.class {
		case byValue4:
			*(*[4]byte)(to) = *(*[4]byte)(arg.data)
		case byValue8:
			*(*[8]byte)(to) = *(*[8]byte)(arg.data)
		case byValue:
			copy(to, unsafe.Slice((*byte)(arg.data), p.slot.Size))
		case asBuffer:
			var span driver.Span
			if arg.typ != 0 {
				buffer := (*pool.Ref)(arg.data)
				var err error
				span, err = buffer.Use(a)
				if err != nil || span.Addr&f.misaligned != 0 {
					return b.wrongBuffer(i, f, err)
				}
				if buffer.ReadOnly() && b.writes(i) {
					return b.wrongArgument(i, fmt.Errorf("%w, and the kernel may write to it: pass a copy", buffer.WhyReadOnly()))
				}
				if b.atomic != nil {
					if err := b.checkAtomics(i, buffer.Kind()); err != nil {
						return err
					}
				}
			}
			binary.LittleEndian.PutUint64(to, uint64(span.Addr))
			if l.ListsBuffers {
				l.list(span, &p.slot)
			}
			if p.slot.Kind == driver.PointerSlot {
				l.Spans = append(l.Spans, span)
			}
			p.putLength(l.Args, span.Size)
		case asLocal:
			bytes, err := b.localBytes(i, (*Local)(arg.data).bytes, &local)
			if err != nil {
				return err
			}
			binary.LittleEndian.PutUint64(to, uint64(bytes))
			p.putLength(l.Args, (*Local)(arg.data).bytes)
		}
	}
	s := &l.shapes[b.id%uint64(len(l.shapes))]
	if s.kernel != b.id || s.local != local || !s.spec.equals(&grid.spec) || s.limits != b.dev.Engine.Limits.Changes.Load() {
		if err := s.find(b, &grid.spec, local); err != nil {
			return err
		}
	}
	l.Groups, l.Size, l.Cooperative = s.groups, s.size, s.spec.Cooperative
	l.Checked, l.Prints = b.checked, b.prints
	return nil
}

// list adds to Buffers, which the caller of Pack has emptied.
func (l *Packer) list(span driver.Span, slot *driver.Slot) {
	index := -1
	if slot.Kind == driver.PointerSlot {
		index = len(l.Spans)
	}
	l.Buffers = append(l.Buffers, BufferArg{span, slot.Offset, index})
}

func (p *param) putLength(args []byte, bytes int) {
	if p.lengthAt != 0 {
		binary.LittleEndian.PutUint64(args[p.lengthAt:], uint64(bytes/p.elemSize))
	}
}

// prepare is the rare part of Pack.
func (l *Packer) prepare(b *Bound, args int, a *pool.Access) error {
	// A graph that is being updated holds its kernel, and one that is being recorded tries to.
	if b.program.closed.Load() && !a.Holds {
		return fmt.Errorf("kernel %s: %w", b.Name, errClosed)
	}
	if !b.takes(args) {
		return b.wrongCount(args)
	}
	if cap(l.Args) < b.size {
		l.Args = make([]byte, b.size)
	}
	clear(l.Args[:b.size]) // which sizes local memory that was left out
	return nil
}

// takes reports whether that many arguments suit the parameters.
func (b *Bound) takes(args int) bool {
	return args == len(b.params) || b.extern == images.MaybeUsed && args == len(b.params)-1
}

// localBytes checks argument i, and adds it to total.
func (b *Bound) localBytes(i, bytes int, total *int) (int, error) {
	if bytes < 0 || bytes > b.Limits.MaxLocal {
		return 0, b.wrongArgument(i, fmt.Errorf("%w: %w", devices.ErrBadArgument, b.tooMuchLocal(bytes)))
	}
	if b.build != nil && b.params[i].slot.Kind == driver.LocalSlot {
		bytes = max(bytes, 4) // Level Zero refuses none at all
		if b.params[i].lengthAt != 0 {
			// A compiled kernel's pointers are to bytes, so Intel's driver starts the next argument right after this one.
			bytes = roundUp(bytes, manifest.PassedAlign)
		}
	}
	if *total += roundUp(bytes, driver.LocalAlign); *total > b.Limits.MaxLocal {
		return 0, b.refuse(b.tooMuchLocal(*total))
	}
	return bytes, nil
}

func (b *Bound) wrongBuffer(i int, f *fit, err error) error {
	if err == nil {
		err = fmt.Errorf("%w: the view is not aligned to the %d bytes that %s needs", devices.ErrBadArgument, f.misaligned+1, b.params[i].Type)
	}
	return b.wrongArgument(i, err)
}

// fit checks an argument's type, which is nil for a null pointer.
func (b *Bound) fit(i int, t reflect.Type, word uintptr) (*fit, error) {
	p := &b.params[i]
	if known, ok := p.all.Load(t); ok {
		p.last.Store(known.(*fit))
		return known.(*fit), nil
	}
	f, err := fitOf(t, p.Type)
	if err != nil {
		text := fmt.Sprintf("got %s, want %s", typeName(t), p.Type)
		if errors.Is(err, layout.ErrDiffers) {
			text += b.hint(i, t)
		} else {
			text += ": " + err.Error()
		}
		return nil, b.wrongArgument(i, fmt.Errorf("%w: %s", devices.ErrBadArgument, text))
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
	return fit{class: map[int]class{4: byValue4, 8: byValue8}[got.Size]}, layout.Match(got, want)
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

func (b *Bound) hint(i int, t reflect.Type) string {
	switch want := b.params[i].Type; {
	case want.Kind == images.Local:
		return ": pass kernels.Local"
	case want.Kind != images.Pointer:
		return ""
	case pool.Elem(t) != nil:
		return ": if that is meant, use memory.Cast"
	case t.Kind() == reflect.Pointer && pool.Elem(t.Elem()) != nil:
		return ": pass the Buffer, not its address"
	case b.signature != nil && b.signature.parts[i].Field != "":
		return ": make the field a memory.Buffer"
	}
	return ": pass a memory.Buffer, or nil"
}

func (b *Bound) wrongArgument(i int, err error) error {
	if b.signature != nil {
		return fmt.Errorf("kernel %s: %s: %w", b.Name, b.signature.parts[i], err)
	}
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
