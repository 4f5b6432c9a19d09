package program

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hoist-gpu/hoist/devices"
	"github.com/hoist-gpu/hoist/images"
	"github.com/hoist-gpu/hoist/internal/driver"
	"github.com/hoist-gpu/hoist/internal/program/internal/writes"
)

var errWritesConstant = fmt.Errorf("%w: the buffer is a constant of its program, and the kernel may write to it: pass a copy", devices.ErrBadArgument)

// writes reports whether parameter i must not be given a constant.
func (b *Bound) writes(i int) bool { return b.written != nil && b.written()[i] }

// setWritten prepares b.written for a kernel that the device runs from img.
//
// A compiled Go kernel must be safe, so it counts as writing wherever its SPIR-V
// does not prove that it only reads. A foreign kernel is its author's to get
// right, so it counts as writing only where its SPIR-V shows that it does.
func (b *Bound) setWritten(c *code, img *image, compiled bool) {
	// The function keeps these images, and not all of the program's code.
	candidates := []*image{img}
	if img.Format != images.SPIRV {
		candidates = c.images
	}
	b.written = sync.OnceValue(func() []bool {
		bySlot := writtenSlots(candidates, b.Name, compiled)
		written := make([]bool, len(b.params))
		for i := range written {
			// A compiled kernel's image has several slots for one Go value.
			offset := b.params[i].slot.Offset
			slot := slices.IndexFunc(b.slots, func(s driver.Slot) bool { return s.Offset == offset })
			if slot < len(bySlot) {
				written[i] = bySlot[slot]
			} else {
				written[i] = compiled
			}
		}
		return written
	})
}

// writtenSlots reads the first SPIR-V that has the kernel. It returns nil if there is none.
func writtenSlots(candidates []*image, kernel string, compiled bool) []bool {
	find := writes.Shown
	if compiled {
		find = writes.Possible
	}
	for _, img := range candidates {
		if img.Format != images.SPIRV {
			continue
		}
		if written, ok := find(img.Data, kernel); ok {
			return written
		}
	}
	return nil
}
