// Package call is what every algorithm does around its kernels: it checks the
// arguments, takes temporaries, and finds and launches the kernels.
//
// A Call keeps its first error and does nothing after it, so an algorithm reads
// as a list of steps with one check at the end.
package call

import (
	"fmt"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/engine"
	"github.com/hoist-gpu/hoist/internal/library"
	"github.com/hoist-gpu/hoist/memory"
	"github.com/hoist-gpu/hoist/queue"
)

// Device is what algorithms need to know of a device.
type Device struct {
	// CPU reports that it is the CPU's back end, which runs Go functions.
	CPU bool
	// Units is the number of a GPU's compute units, or of the CPU's workers.
	Units int
}

// Call is one call of an algorithm, from [Begin] to [Call.End].
type Call struct {
	Device

	name    string
	stream  *queue.Stream
	err     error
	written []argument
	temps   []memory.Buffer[byte]
	// meter is set if the call enqueues nothing, and only counts the bytes of its temporaries.
	meter *meter
	bytes int64
}

// ended has Calls for reuse. The device is idle until a call's first launch, so that must come soon.
var ended = sync.Pool{New: func() any { return new(Call) }}

// Begin starts a call of the public function that has the given name.
func Begin(s *queue.Stream, name string) *Call {
	c := ended.Get().(*Call)
	c.name, c.stream, c.meter, c.Units = name, s, meterOf(s), 1
	dev := s.Device()
	if dev == nil {
		c.Refuse("the stream is nil, or not one from NewStream")
		return c
	}
	described, err := library.Load(dev, dev, func(*engine.Engine) (Device, error) {
		info := dev.Info()
		return Device{CPU: info.Backend == "host", Units: max(1, info.ComputeUnits)}, nil
	})
	c.Fail(err)
	if err == nil {
		c.Device = described
	}
	return c
}

// End gives the temporaries back, which enqueued commands still use, and returns the first error. c is not used again.
func (c *Call) End() error {
	defer c.recycle()
	for _, temp := range c.temps {
		_ = temp.Close() // It fails only for a view.
	}
	if c.err != nil {
		return fmt.Errorf("algo.%s: %w", c.name, c.err)
	}
	if c.meter != nil {
		c.meter.note(c.bytes)
	}
	return nil
}

func (c *Call) recycle() {
	clear(c.written)
	clear(c.temps)
	*c = Call{written: c.written[:0], temps: c.temps[:0]}
	ended.Put(c)
}

// OK reports whether nothing has failed. Sizes can be trusted only while it does.
func (c *Call) OK() bool { return c.err == nil }

// Fail keeps err, unless that is nil or the call has failed already.
func (c *Call) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Refuse fails the call for a bad argument.
func (c *Call) Refuse(format string, args ...any) {
	c.Fail(fmt.Errorf("%w: %s", devices.ErrBadArgument, fmt.Sprintf(format, args...)))
}

// runs reports whether commands are to be enqueued.
func (c *Call) runs() bool { return c.err == nil && c.meter == nil }

// Temp returns n unspecified elements that last until the call's commands have finished.
// Take every temporary before the first command that writes to an argument.
func Temp[T any](c *Call, n int) memory.Buffer[T] {
	sized := unallocated[T](c, n)
	size := sized.Len() * Size[T]()
	c.bytes += int64(size)
	if !c.runs() {
		return sized
	}
	bytes, err := queue.Alloc[byte](c.stream, size)
	if err != nil {
		c.Fail(fmt.Errorf("a temporary of %d bytes: %w", size, err))
		return sized
	}
	c.temps = append(c.temps, bytes)
	return Cast[T](c, bytes)
}

// unallocated stands in for a buffer in a call that enqueues nothing, so that its length is still right.
func unallocated[T any](c *Call, n int) memory.Buffer[T] {
	b, err := library.Unallocated[T](n)
	c.Fail(err)
	return b
}

// View returns b[from:to].
func View[T any](c *Call, b memory.Buffer[T], from, to int) memory.Buffer[T] {
	if !c.runs() {
		return unallocated[T](c, to-from)
	}
	view, err := b.View(from, to)
	c.Fail(err)
	return view
}

// Cast returns the bytes of b as elements of another type.
func Cast[To, From any](c *Call, b memory.Buffer[From]) memory.Buffer[To] {
	if !c.runs() {
		return unallocated[To](c, b.Len()*Size[From]()/Size[To]())
	}
	cast, err := memory.Cast[To](b)
	c.Fail(err)
	return cast
}

// Fill enqueues setting every element of dst to value. For a result, which may be pinned, use package zero.
func Fill[T any](c *Call, dst memory.Buffer[T], value T) {
	if c.runs() {
		c.Fail(queue.Fill(c.stream, dst, value))
	}
}

// Ceil returns the number of parts of the given size that hold n things.
func Ceil(n, size int) int { return n/size + min(1, n%size) }
