package call

import (
	"fmt"
	"math"

	"github.com/hoist-gpu/hoist/internal/library"
	"github.com/hoist-gpu/hoist/memory"
)

// argument is a buffer that the call writes.
type argument struct {
	name  string
	bytes memory.Buffer[byte]
}

// Writes checks a buffer that the call writes. Name all of these before any that it only reads.
func Writes[T any](c *Call, name string, b memory.Buffer[T]) {
	if bytes, ok := usable(c, name, b); ok {
		c.checkApart(name, bytes, false)
		c.written = append(c.written, argument{name, bytes})
	}
}

// Reads checks a buffer that the call only reads, and which overlaps none that it writes.
func Reads[T any](c *Call, name string, b memory.Buffer[T]) {
	if bytes, ok := usable(c, name, b); ok {
		c.checkApart(name, bytes, false)
	}
}

// ReadsInPlace is [Reads] for a buffer that may also be the very elements of the first that is written.
func ReadsInPlace[T any](c *Call, name string, b memory.Buffer[T]) {
	if bytes, ok := usable(c, name, b); ok {
		c.checkApart(name, bytes, true)
	}
}

// Usable checks a buffer that may overlap any other.
func Usable[T any](c *Call, name string, b memory.Buffer[T]) { usable(c, name, b) }

// usable returns the bytes of b, if it is an open buffer of the stream's device.
func usable[T any](c *Call, name string, b memory.Buffer[T]) (memory.Buffer[byte], bool) {
	if library.Impossible(b) {
		c.Refuse("%s is a placeholder whose length is negative, or too large for any buffer", name)
	}
	if !c.runs() {
		return memory.Buffer[byte]{}, false
	}
	bytes, err := memory.Cast[byte](b)
	if err != nil {
		c.Fail(fmt.Errorf("%s: %w", name, err))
	} else if b.Device() != c.stream.Device() {
		c.Refuse("%s is a buffer of %s, and the stream runs on another device, %s", name, b.Device(), c.stream.Device())
	}
	return bytes, c.OK()
}

func (c *Call) checkApart(name string, bytes memory.Buffer[byte], inPlace bool) {
	for i, other := range c.written {
		switch {
		case !memory.Overlap(bytes, other.bytes):
		case !inPlace || i > 0:
			c.Refuse("%s overlaps %s", name, other.name)
		case !c.same(bytes, other.bytes):
			c.Refuse("%s overlaps %s, and is not the same elements", name, other.name)
		}
	}
}

// same reports whether two buffers that are not empty are the same bytes.
func (c *Call) same(a, b memory.Buffer[byte]) bool {
	return a.Len() == b.Len() && memory.Overlap(View(c, a, 0, 1), View(c, b, 0, 1))
}

// Length refuses a buffer of n elements that needs another number. The reason
// completes the message, as in "as many as src".
func (c *Call) Length(name string, n, needed int, reason string) {
	if n != needed {
		c.Refuse("%s has %d elements, and needs %d: %s", name, n, needed, reason)
	}
}

// Countable refuses n elements if an int32 cannot hold their number and positions.
func (c *Call) Countable(name string, n int) {
	if n > math.MaxInt32 {
		c.Refuse("%s has %d elements, and the limit is %d, since counts and positions are int32", name, n, math.MaxInt32)
	}
}
