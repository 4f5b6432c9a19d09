package pool

import (
	"fmt"
	"math"
	"reflect"
	"runtime"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/internal/device"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/layout"
)

// Ref is a range of a block, for as long as the block's generation is gen. It
// is a value, so that making and closing a buffer allocates nothing.
type Ref struct {
	// With no more than four fields, the compiler keeps a Ref in registers.
	owner *owner
	gen   uint64
	size  int
	// at is twice the offset, plus borrowed.
	at uint
}

// borrowed marks a range whose Close is someone else's business.
const borrowed = 1

func (r Ref) offset() int { return int(r.at >> 1) }

// owner is what a Ref keeps alive: when the collector finds it unreachable,
// the buffer has leaked and is closed.
type owner struct {
	block *Block
	keep  any
	// ended is set once the Share that has this owner has ended. The block's mutex guards it.
	ended bool
}

const (
	// held is the generation of a Ref from Hold, which is valid until its Drop.
	held = math.MaxUint64
	// cut is that of a Ref from a Slab, which is valid until its Share ends.
	cut = held - 1
)

// isOpenLocked reports whether r, whose block is b, may be used.
func (r Ref) isOpenLocked(b *Block) bool {
	return r.gen == b.gen || r.gen == held || r.gen == cut && !r.owner.ended
}

// Typed is the underlying type of a memory.Buffer.
type Typed[T any] struct {
	_   [0]*T // keeps buffers of different elements from being converted
	ref Ref
}

// As gives r, whose elements are known to be valid Ts, a type.
func As[T any](r Ref) Typed[T] { return Typed[T]{ref: r} }

// A Ref with no owner has one of these for its generation, unless it is the zero Ref.
const (
	placeholder = iota + 1
	impossible
)

// Placeholder returns a Ref that has only a size. If that cannot be, it is empty, and [Ref.Impossible] says so.
func Placeholder(size int, possible bool) Ref {
	if !possible {
		return Ref{gen: impossible}
	}
	return Ref{gen: placeholder, size: size}
}

// Impossible reports whether r is a placeholder for a size that no buffer can have.
func (r Ref) Impossible() bool { return r.owner == nil && r.gen == impossible }

// Ref returns the bytes of t.
func (t Typed[T]) Ref() Ref { return t.ref }

// Elem returns the element type of t, or nil if that is no buffer. A buffer's
// memory is that of its Ref.
func Elem(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Struct || t.NumField() != 2 || t.Field(1).Type != reflect.TypeFor[Ref]() {
		return nil
	}
	return t.Field(0).Type.Elem().Elem()
}

var (
	errZero           = fmt.Errorf("%w: the buffer is the zero Buffer, which was never allocated", devices.ErrBadArgument)
	errPlaceholder    = fmt.Errorf("%w: the buffer is a placeholder, which only algorithms take, inside algo.Memory", devices.ErrBadArgument)
	errClosed         = fmt.Errorf("the buffer is %w", devices.ErrClosed)
	errConstant       = fmt.Errorf("%w: the buffer is a constant of its program", devices.ErrBadArgument)
	errMappedReadOnly = fmt.Errorf("%w: the buffer is memory that is mapped read-only", devices.ErrBadArgument)
)

// Alloc returns a buffer of n Ts. stream is as for Get.
func Alloc[T any](d *device.Device, kind driver.MemoryKind, n int, stream *device.Timeline) (Typed[T], error) {
	size, err := SizeOf[T](n)
	if err != nil {
		return Typed[T]{}, err
	}
	r, err := alloc(d, kind, size, stream)
	return As[T](r), err
}

func alloc(d *device.Device, kind driver.MemoryKind, size int, stream *device.Timeline) (Ref, error) {
	p := Of(d)
	var b *Block
	// A cached block takes no driver call, and so no entering, unless a watcher must hear of it.
	if p.watcher == nil && d.Err() == nil && int64(size) <= d.Props.MaxAlloc {
		b, _ = p.take(kind, classSize(size), stream)
	}
	if b == nil {
		err := d.Enter()
		if err != nil {
			return Ref{}, err
		}
		defer d.Leave()
		b, err = p.Get(kind, size, stream)
		if err != nil {
			return Ref{}, err
		}
	}
	return b.newBuffer(size), nil
}

// newBuffer gives a block that has just left the pool to a buffer.
func (b *Block) newBuffer(size int) Ref {
	o := b.owner
	b.owner = nil
	if o == nil {
		o = b.newOwner()
	}
	return Ref{owner: o, gen: b.gen, size: size}
}

// newOwner returns an owner whose loss closes the block's buffer.
func (b *Block) newOwner() *owner {
	o := &owner{block: b}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The device may have closed since the block was taken. Nothing would then
	// stop the cleanup, which keeps the block and its device reachable.
	if !b.freed {
		b.cleanup = runtime.AddCleanup(o, (*Block).leaked, b)
	}
	return o
}

// SizeOf returns the bytes of n Ts, or why a buffer cannot hold them.
func SizeOf[T any](n int) (int, error) {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); kind > reflect.Complex128 {
		if _, err := layout.Of(t); err != nil {
			return 0, fmt.Errorf("%w: element type %w", devices.ErrBadArgument, err)
		}
	}
	if n < 0 {
		return 0, fmt.Errorf("%w: the length %d is negative", devices.ErrBadArgument, n)
	}
	if n > math.MaxInt/layout.Size[T]() {
		return 0, fmt.Errorf("%w: the size of %d elements of %s overflows", devices.ErrBadArgument, n, t)
	}
	return n * layout.Size[T](), nil
}

// Wrap makes a buffer of device memory that is not the pool's. release is
// called once it is closed and idle, unless the device has closed by then.
// The caller has entered the device.
func Wrap(d *device.Device, span driver.Span, readOnly bool, release func()) Ref {
	b := Of(d).addUnpooled(span, readOnly)
	b.release = release
	return Ref{owner: &owner{block: b}, gen: b.gen, size: span.Size}
}

// addUnpooled lists a block of memory that is not the pool's. The caller has entered the device.
func (p *Pool) addUnpooled(span driver.Span, readOnly bool) *Block {
	b := &Block{pool: p, dev: p.dev, Ptr: span.Ptr, size: span.Size, gen: 1, readOnly: readOnly}
	b.history.reachable = true
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocks.PushBack(b, &b.poolNode)
	return b
}

// Keeping returns a borrowed r that keeps v reachable. r came from Wrap.
func (r Ref) Keeping(v any) Ref {
	r.owner, r.at = &owner{block: r.owner.block, keep: v}, r.at|borrowed
	return r
}

func (b *Block) leaked() {
	b.mu.Lock()
	b.closeAndUnlock(nil)
}

func (b *Block) closeAndUnlock(o *owner) {
	b.gen++
	b.owner, b.closed = o, b.holds > 0
	idle := !b.closed
	b.mu.Unlock()
	if idle {
		b.Put()
	}
}

// Close ends the buffer. Its memory is reused once its commands have finished.
func (r Ref) Close() error {
	if r.owner == nil {
		return nil
	}
	if r.at&borrowed != 0 {
		return fmt.Errorf("%w: a view, a global, scratch or resident data cannot be closed: its owner releases it", devices.ErrBadArgument)
	}
	b := r.owner.block
	b.mu.Lock()
	if b.gen != r.gen {
		b.mu.Unlock()
		return nil
	}
	b.closeAndUnlock(r.owner)
	if b.external != nil && b.isBeingGivenBack() {
		<-b.external.released
	}
	return nil
}

func (r Ref) whyNoOwner() error {
	if r.gen != 0 {
		return errPlaceholder
	}
	return errZero
}

// lock returns r's block, locked, if r is open.
func (r Ref) lock() (*Block, error) {
	if r.owner == nil {
		return nil, r.whyNoOwner()
	}
	b := r.owner.block
	b.mu.Lock()
	if !r.isOpenLocked(b) {
		b.mu.Unlock()
		return nil, errClosed
	}
	return b, nil
}

// Err says why r cannot be used, if it cannot.
func (r Ref) Err() error {
	b, err := r.lock()
	if err != nil {
		return err
	}
	b.mu.Unlock()
	return b.pool.dev.Err()
}

// Foreign is the error for using r, which is not zero, on another device.
func (r Ref) Foreign(d *device.Device) error {
	if r.Device().Engine != d.Engine {
		return fmt.Errorf("%w: the buffer belongs to %s of another engine", devices.ErrBadArgument, r.Device().Props.ID)
	}
	return fmt.Errorf("%w: the buffer belongs to %s, not to %s", devices.ErrBadArgument, r.Device().Props.ID, d.Props.ID)
}

// Span returns the memory of r, which is not zero, without reserving it. Its Host
// is valid only while r is held or reserved, and the device is open.
func (r Ref) Span() driver.Span {
	return driver.Span{Ptr: r.owner.block.ptr().Add(r.offset()), Size: r.size}
}

// Hold returns a Ref that stays usable until its Drop, even if r is closed.
func (r Ref) Hold() (Ref, error) {
	b, err := r.lock()
	if err != nil {
		return Ref{}, err
	}
	b.holds++
	b.mu.Unlock()
	r.gen, r.at = held, r.at|borrowed
	return r, nil
}

// Drop ends a Hold.
func (r Ref) Drop() {
	b := r.owner.block
	b.mu.Lock()
	b.dropAndUnlock()
}

func (b *Block) dropAndUnlock() {
	b.holds--
	last := b.closed && b.holds == 0
	if last {
		b.closed = false
	}
	b.mu.Unlock()
	if last {
		b.Put()
	}
}

// Expose returns the memory of r, and keeps the buffer open until Close, however
// unreachable it becomes.
func (r Ref) Expose() (driver.Span, error) {
	b, err := r.lock()
	if err != nil {
		return driver.Span{}, err
	}
	b.history.reachable = true
	// A slab's block stays with the slab's owner.
	if r.gen != cut {
		b.owner = r.owner
	}
	span := r.Span()
	b.mu.Unlock()
	// A device refuses work before it frees anything, so a span that is gone comes with an error.
	return span, b.dev.Err()
}

// Slice returns a view of size bytes from offset, which lie within r.
func (r Ref) Slice(offset, size int) Ref {
	if size == 0 {
		offset = 0 // a driver refuses the address past a block's end
	}
	r.at, r.size = uint(r.offset()+offset)<<1|borrowed, size
	return r
}

// Overlaps reports whether r and other, which are not zero, share a byte.
func (r Ref) Overlaps(other Ref) bool {
	return r.owner.block == other.owner.block && r.offset() < other.offset()+other.size && other.offset() < r.offset()+r.size
}

// Size is in bytes.
func (r Ref) Size() int { return r.size }

// IsZero reports whether r was never allocated.
func (r Ref) IsZero() bool { return r.owner == nil }

// ReadOnly reports that r, which is not zero, must not be written.
func (r Ref) ReadOnly() bool { return r.owner.block.readOnly }

// WhyReadOnly is the error for writing to r, which is ReadOnly.
func (r Ref) WhyReadOnly() error {
	if r.owner.block.external != nil {
		return errMappedReadOnly
	}
	return errConstant
}

// Kind is that of r, which is not zero.
func (r Ref) Kind() driver.MemoryKind { return r.owner.block.Kind }

// Device is that of r, which is not zero.
func (r Ref) Device() *device.Device { return r.owner.block.dev }
